/** The cases that `range.ts` runs on one version of one CLI. */
import { assert } from "@std/assert";
import { CLIS } from "./clis.ts";
import { CASES } from "./conversation.ts";
import { MORE_FEATURES } from "./more_features.ts";
import { realCli } from "./real_cli.ts";
import { nextWorks } from "./scenarios/play.ts";

const SHORT_FORM = /folder's trust|an approval|in mid-stream|provider's error/;

const name = Deno.env.get("RANGE_CLI");
CLIS[name].version = Deno.env.get("RANGE_VERSION");

Deno.test(`${name} ${CLIS[name].version}`, async (t) => {
  await using cli = await realCli(name, { trusted: false });
  cli.client = await cli.serve();
  for (const [behaviour, test] of Object.entries(CASES)) {
    if (!SHORT_FORM.test(behaviour) || MORE_FEATURES[name]?.lacks.test(behaviour)) continue;
    if (!await t.step(behaviour, () => test(cli))) return;
  }
  await t.step("a restart brings the conversation back", async () => {
    await cli.box.killHost(name);
    cli.client = await cli.serve();
    await nextWorks(cli);
    assert(cli.model.requests.at(-1).json.includes("mock-say first"));
  });
});
