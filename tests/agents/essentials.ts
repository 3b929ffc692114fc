/** The six cases that tell most about one CLI in little time. */
import { assert } from "@std/assert";
import { type CliName, CLIS } from "./clis.ts";
import { CASES } from "./conversation.ts";
import { realCli } from "./real_cli.ts";
import { nextWorks } from "./scenarios/play.ts";

const ESSENTIAL = /folder's trust|an approval|in mid-stream|provider's error/;

export function testEssentials(name: CliName): void {
  Deno.test(`${name} ${CLIS[name].version} passes the essential cases`, async (t) => {
    await using cli = await realCli(name, { trusted: false });
    cli.client = await cli.serve();
    for (const [behaviour, test] of Object.entries(CASES)) {
      if (ESSENTIAL.test(behaviour) && !await t.step(behaviour, () => test(cli))) return;
    }
    await t.step("a restart brings the conversation back", async () => {
      await cli.crash();
      cli.client = await cli.serve();
      await nextWorks(cli);
      assert(cli.model.requests.at(-1).json.includes("mock-say first"));
    });
  });
}
