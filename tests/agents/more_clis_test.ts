/** Kilo, pi and Kimi Code, in the cases that the others pass. The short form leaves them out. */
import { assertEquals, assertStringIncludes } from "@std/assert";
import { CASES } from "./conversation.ts";
import { MORE_CLIS } from "./more_clis.ts";
import { MORE_FEATURES } from "./more_features.ts";
import { realCli } from "./real_cli.ts";
import { callsOf, finishes, numbered, openRequest, start } from "./scenarios/play.ts";
import { probeServer, startSession } from "./scenarios/session.ts";
import { EVERYDAY, play } from "./scenarios/table.ts";

async function deniedCallIsToldToModel(cli) {
  const content = numbered(120, (n) => `line ${n}`);
  const turn = start(cli, { calls: [cli.features.write(cli.box.path("big.txt"), content)] }, {
    text: "I see.",
  });
  const request = await openRequest(cli, turn);
  assertStringIncludes(request.text.replace(/^\+/gm, ""), content);
  await cli.client.insist(request, "reject_once");
  await finishes(cli, turn, "I see.");
  assertEquals(callsOf(cli, turn)[0].status, "failed");
}

async function countsTokens(cli) {
  const turn = start(cli, { text: "Counted.", inputTokens: 1111, cachedTokens: 1000 });
  await finishes(cli, turn, "Counted.");
  const [{ input, cached, output }] = cli.client.all("tokens", turn);
  assertEquals({ input, cached, output }, { input: 111, cached: 1000, output: 5 });
}

for (const name of Deno.env.has("SHORT_AGENT_TESTS") ? [] : Object.keys(MORE_CLIS)) {
  const features = MORE_FEATURES[name];
  const applies = (behaviour) => !features.lacks.test(behaviour);

  Deno.test(`${name} holds a conversation`, async (t) => {
    await using cli = await realCli(name);
    Object.assign(cli, { features, client: await cli.serve() });
    const cases = Object.entries(CASES).filter(([behaviour]) => applies(behaviour));
    if (features.goesOnAfterDenial) {
      cases.splice(1, 0, [
        "a write is shown whole, and its denial is told to the model",
        deniedCallIsToldToModel,
      ]);
    }
    cases.splice(1, 0, ["its tokens are the mock's", countsTokens]);
    for (const [behaviour, test] of cases) if (!await t.step(behaviour, () => test(cli))) break;
  });

  if (name === "kimi") continue;
  Deno.test(`${name} is right in the everyday scenarios`, async (t) => {
    await using cli = await realCli(name);
    Object.assign(cli, { features, secret: crypto.randomUUID() });
    await startSession(cli, [], [probeServer(cli)]);
    for (const scenario of EVERYDAY.filter(({ name }) => applies(name))) {
      if (!await t.step(scenario.name, () => play(cli, scenario))) break;
    }
  });
}
