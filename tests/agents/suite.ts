/** Everything that is tested of each real CLI. */
import { assertEquals, assertMatch } from "@std/assert";
import { join } from "node:path";
import { findProfile } from "../../lib/agent/profiles/lookup.ts";
import { until } from "../support/until.ts";
import { type CliName, CLIS, FULLY_TESTED, RESTARTED_CLIS } from "./clis.ts";
import { CASES } from "./conversation.ts";
import { testEditor } from "./editor_suite.ts";
import { testEssentials } from "./essentials.ts";
import { FEATURES } from "./features.ts";
import { replyTo, WITHOUT_TOOLS } from "./mock_model.ts";
import { processesIn, realCli } from "./real_cli.ts";
import { testScenarios } from "./scenarios/table.ts";

async function conversation(name, t) {
  await using cli = await realCli(name, { trusted: false });
  cli.client = await cli.serve();
  for (const [behaviour, test] of Object.entries(CASES)) {
    if (!await t.step(behaviour, () => test(cli))) break;
  }
}

async function flow(name) {
  await using cli = await realCli(name);
  const { box, model } = cli;
  const { otherModel } = CLIS[name];
  const secondStep = findProfile(name).headless
    ? { type: "llm", prompt: `${WITHOUT_TOOLS} mock-say call` }
    : { type: "agent", instruction: "mock-say call" };
  const file = box.write(
    "flow.json",
    JSON.stringify({
      version: "0.1.0",
      cli: name,
      steps: [
        { id: "tui", type: "agent", model: otherModel, instruction: "mock-say tui" },
        { id: "call", model: otherModel, dependsOn: ["tui"], ...secondStep },
        {
          id: "keep",
          type: "deterministic",
          command: 'printf %s "$FLOWS_INPUT" >replies.json',
          input: { tui: { step: "tui" }, call: { step: "call" } },
        },
      ],
    }),
  );
  const { code, stderr } = await box.run(["flows", "run", file], cli.options);
  assertEquals(code, 0, stderr);
  const { tui, call } = JSON.parse(Deno.readTextFileSync(join(cli.cwd, "replies.json")));
  assertEquals([tui, call.trim()], [replyTo("tui"), replyTo("call")]);
  assertEquals(model.requests.map(({ model }) => (otherModel ?? "mock-model").endsWith(model)), [
    true,
    true,
  ]);
  await until(() => processesIn(box.dir).length === 0, () => processesIn(box.dir).join("\n"));
}

async function byScreen(name) {
  await using cli = await realCli(name);
  const { box, model } = cli;
  box.write(`cli-home/.config/relaykit/profiles/${name}.jsonc`, '{"evidence": null}');
  // pi draws no frame in a turn that takes no time, and a repeated one then leaves the same screen.
  if (name === "pi") model.latencyMs = 500;
  const server = {
    name: "probe",
    command: "node",
    args: [join(import.meta.dirname, "mcp_server.cjs")],
    env: { TOOL: "probe_tool" },
  };
  const mcpServers = FEATURES[name].addServer ? [] : [server];
  const dir = box.sessionDir(name);
  const host = box.spawn(["sidechannel", "host"]);
  const agent = { profile: name, mcpServers };
  await host.write(`${JSON.stringify({ dir, name, command: [], cwd: cli.cwd, agent })}\n`);
  await host.waitFor("socket");
  const client = await cli.connect();
  for (const word of ["same", "same", "same", "same", "other"]) {
    const { result, reply, source, truncated } = await client.turn(`mock-say ${word}`);
    assertEquals([result, source, truncated], ["finished", "screen", undefined]);
    const rendered =
      `^(# )?Reply\\s+The word is ${word}, café\\.\\s+. one +two\\s+(1 |\`{3}sh\\s+)?echo  ${word}(\\s+\`{3})?$`;
    assertMatch(reply, new RegExp(rendered));
  }
  assertEquals(model.requests.at(-1).json.includes("probe_tool"), mcpServers.length > 0);
  const { reply } = await client.turn("mock-lines 60");
  const lines = Array.from({ length: 60 }, (_, n) => `streamed 60 ${n + 1}`);
  assertEquals(reply.split(/\n+/), lines);
  await box.ok("stop", name);
  assertEquals(await host.exit(), 0);
}

export function testCli(name: CliName): void {
  if (!FULLY_TESTED.includes(name)) return testEssentials(name);
  testScenarios(name);
  if (RESTARTED_CLIS.includes(name)) testEditor(name);
  Deno.test(`${name} holds a conversation`, (t) => conversation(name, t));
  Deno.test(`${name} runs each step of a flow with the step's model`, () => flow(name));
  Deno.test(`${name} is read from its screen alone, and takes MCP servers`, () => byScreen(name));
}
