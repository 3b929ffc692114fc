/** What becomes of workers and their results when a lead is cancelled, restarted or killed. */
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { existsSync } from "node:fs";
import { AcpClient } from "../acp/client.ts";
import { McpClient, teamTest } from "../mcp/client.ts";
import { until } from "../support/until.ts";

const job = (message) => ({ agent: "exact", message });
const asksApproval = ({ request }) => request;

/** Every result that the lead has had, once it has taken all that was queued. */
async function resultsOfLead({ box, prompts }, count) {
  const results = () => prompts().filter((text) => text.startsWith("Your worker"));
  await until(() => results().length >= count, () => `${count} results in ${prompts()}`);
  await box.ok("send", "lead", "mock-say last", "--wait");
  return results().sort();
}

teamTest("delegation is off unless it is asked for", async ({ box, log }) => {
  await box.ok("new", "plain", "--agent", "exact", "--detach");
  assertEquals((await until(() => log()[0])).mcp, undefined);
  await box.ok("new", "lead", "--agent", "exact", "--detach", "--delegate");
  await until(() => log().some(({ mcp }) => mcp?.mcpServers.relaykit));

  const manual = await box.run(["new", "manual", "--agent", "screen", "--detach", "--delegate"]);
  assertStringIncludes(manual.stderr, "a stdio server named relaykit that runs 'relaykit mcp'");
  const mcp = await McpClient.start(box.spawn(["mcp"], { env: { RELAYKIT_SESSION: "manual" } }));
  assertStringIncludes(await mcp.call("assign", job("mock-say hi")), "manual.exact-1");
  const noAgent = await box.run(["sidechannel", "serve", "--delegate", "--", "sh"]);
  assertEquals(noAgent.code, 2);
});

teamTest("a handoff ends with whatever was waiting for it", async (team) => {
  const { box, ends, prompts, step } = team;
  const mcp = await team.lead();
  const handOff = async (word) => {
    const id = mcp.send("tools/call", { name: "handoff", arguments: job(`mock-stall ${word}`) });
    await until(() => prompts().includes(`mock-stall ${word}`));
    return id;
  };

  await step("the call", async () => {
    mcp.write({ method: "notifications/cancelled", params: { requestId: await handOff("a") } });
    await ends("lead.exact-1");
  });
  await step("the lead's turn, although its CLI does not cancel the call", async () => {
    await box.ok("send", "lead", "mock-stall leading");
    await until(() => prompts().includes("mock-stall leading"));
    await handOff("b");
    await box.ok("cancel", "lead");
    await ends("lead.exact-2");
  });
  await step("the server, when it is killed", async () => {
    await handOff("c");
    mcp.process.kill();
    await ends("lead.exact-3");
  });
});

teamTest("each result arrives once across a restart of the lead", async (team) => {
  const { box, reaches, prompts } = team;
  const mcp = await team.lead();
  await mcp.call("assign", job("mock-say before"));
  await until(() => prompts().some((text) => text.includes("**before**")));
  await reaches("lead", "be idle", ({ agent, lastSaid }) => agent.state === "idle" && lastSaid);
  await box.ok("inbox", "lead", "hold");
  await mcp.call("send_message", { to: "lead.exact-1", message: "mock-say queued" });
  await mcp.call("assign", job("mock-run during"));
  await reaches("lead", "have a result queued", ({ inbox }) => inbox.pending === 1);
  await reaches("lead.exact-2", "ask", asksApproval);

  mcp.process.kill();
  await box.killHost("lead");
  await Promise.all([box.ok("answer", "lead.exact-2", "allow"), box.ok("restart", "lead")]);
  await box.ok("inbox", "lead", "auto");
  const results = await resultsOfLead(team, 3);
  assertEquals(results.length, 3);
  ["**before**", "**queued**", "The tool has answered."]
    .forEach((reply, at) => assertStringIncludes(results[at], reply));

  const next = await team.serverOf("lead");
  assertStringIncludes(await next.call("list_workers"), "lead.exact-2 (exact) is idle");
});

teamTest("a lead that was stopped hears of its workers when it is taken up again", async (team) => {
  const { box, reaches, row } = team;
  const mcp = await team.lead();
  await box.ok("send", "lead", "mock-say hello", "--wait");
  await box.ok("inbox", "lead", "hold");
  await mcp.call("assign", job("mock-say done"));
  await mcp.call("assign", job("mock-stall long"));
  await reaches("lead", "have a result queued", ({ inbox }) => inbox.pending === 1);
  await box.ok("stop", "lead");
  assertEquals((await row("lead.exact-2")).state, "ended");

  await box.ok("restart", "lead");
  const results = await resultsOfLead(team, 2);
  assertEquals(results.length, 2);
  assertStringIncludes(results[0], "**done**");
  assertStringIncludes(results[1], "has failed: its session was stopped");
});

teamTest("workers end when their lead's host is killed and stays down", async (team) => {
  const mcp = await team.lead();
  await mcp.call("assign", job("mock-stall long"));
  mcp.process.kill();
  await team.box.killHost("lead");
  await team.ends("lead.exact-1");
});

teamTest("a worker's approval goes to its lead's editor, by name", async (team) => {
  const { box, serverOf } = team;
  const editor = await AcpClient.start(box, ["--agent", "exact", "--delegate"]);
  const lead = await editor.open();
  const mcp = await serverOf(lead);
  const worker = `${lead}.exact-1`;

  const reply = mcp.call("handoff", job("mock-twice made"));
  const first = await editor.permission();
  assertEquals(first.sessionId, lead);
  assert(first.toolCall.title.startsWith(`${worker}: `), first.toolCall.title);
  assertStringIncludes(JSON.stringify(first.toolCall), "touch made");
  await first.choose("allow_once");
  const second = await editor.permission();
  await box.ok("answer", worker, "allow");
  await second.withdrawn();
  assertStringIncludes(await reply, "The tool has answered.");
  assert(existsSync(box.path("made")));

  await mcp.call("assign", job("mock-stall long"));
  await editor.call("session/close", { sessionId: lead });
  assertEquals((await box.json("ls")).filter(({ state }) => state !== "ended"), []);
  await editor.quit();
});
