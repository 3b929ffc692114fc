/** Every front end tells the same story of one log. */
import { assertEquals, assertMatch } from "@std/assert";
import { LocalSessions } from "../../lib/client/local/local_sessions.ts";
import { foldTurns } from "../../lib/turns/fold.ts";
import { AcpClient, textOf } from "../acp/client.ts";
import { AgentClient } from "../agent/client.ts";
import { fleetTest } from "../support/fleet.ts";
import { until } from "../support/until.ts";
import { Web } from "../web/server.ts";

const linesOf = (text) => text.trim().split("\n");
const brief = ({ number, prompt, result, requests }) =>
  [number, prompt, result, ...requests.map(({ verdict, by }) => `${verdict} ${by.kind}`)].join("|");

fleetTest("every front end finds the same turns, verdicts and needs", async ({ box }) => {
  assertEquals((await box.run(["new", "a", "--detach"], { cwd: box.path("shop") })).code, 0);
  const session = await new LocalSessions(box.dataDir, { kind: "person" }).open("a");
  for (const [prompt, option] of [["mock-run one", "1"], ["mock-run two", "3"]]) {
    const turn = await session.prompt(prompt);
    await session.answer((await until(async () => (await session.info()).request)).request, option);
    await turn.ended;
  }
  await (await session.prompt("mock-fail credit")).ended;
  const story = [
    "1|mock-run one|finished|allowed person",
    "2|mock-run two|cancelled|denied person",
    "3|mock-fail credit|failed",
  ];

  // Three need a person: that agent, a human step, and a step's agent that asks.
  const steps = [
    { id: "gate", type: "human", question: "Ship it?" },
    { id: "work", type: "agent", cli: "scripted-exact", instruction: "mock-run three" },
  ];
  const flow = box.write("f.json", JSON.stringify({ version: "0.1.0", steps }));
  box.spawn(["flows", "run", flow, "--run-id", "r"]);
  await until(async () => (await box.json("answer")).length === 2);
  const needy = ["a", "r/gate", "r/work"];

  assertEquals((await session.turns()).map(brief), story);
  const records = linesOf(await box.ok("log", "a", "--turns", "--json")).map(JSON.parse);
  assertEquals(records.map(brief), story);
  const verdicts = /allowed by a person: "Yes"[^]*denied by a person: "No"/;
  for (const command of [["log", "a"], ["log", "a", "--turns"], ["diff", "a"]]) {
    const text = await box.ok(...command);
    assertEquals(text.match(/(?<=> )mock-.*/g), records.map(({ prompt }) => prompt));
    assertMatch(text, verdicts);
    assertMatch(text, /failed: mock refuses credit/);
  }

  const editor = await AcpClient.start(box, ["--join", "a"]);
  const [{ sessionId }] = (await editor.call("session/list", {})).sessions;
  await editor.call("session/load", { sessionId, cwd: box.path("shop"), mcpServers: [] });
  const shown = (kind) =>
    editor.updates(sessionId).filter(({ sessionUpdate }) => sessionUpdate === kind);
  assertEquals(
    shown("user_message_chunk").map(({ content }) => content.text),
    records.map(({ prompt }) => prompt),
  );
  assertEquals(shown("tool_call_update").map(({ status }) => status), ["completed", "failed"]);
  assertEquals(textOf(shown("agent_message_chunk")), records.map(({ reply }) => reply).join(""));

  const web = await Web.start(box);
  const stream = await web.events("/sessions/a/events");
  await stream.find(({ type, result }) => type === "end" && result === "failed");
  assertEquals(foldTurns(stream.seen.map(({ data }) => data)).map(brief), story);
  const asking = (await web.ok("/requests")).map(({ name }) => name);
  const stuck = (await web.ok("/sessions")).filter((row) => row.needsPerson).map((row) => row.name);
  assertEquals([...new Set([...asking, ...stuck])].sort(), needy);

  const rows = (await box.json("ls")).filter(({ needsPerson }) => needsPerson);
  assertEquals(rows.map(({ name }) => name).sort(), needy);
  const listing = await box.ok("ls");
  assertEquals(listing.match(/^\S+(?= +(needs attention|failed) )/gm).sort(), needy);
  assertMatch(listing, /r\/work .*asks: run: touch three/);
  assertEquals((await box.json("flows", "status", "r")).needs_person, ["gate", "work"]);
  assertEquals(linesOf(await box.ok("wait", ...needy, "--for", "attention")).sort(), needy);
  await box.terminal(["top"]).waitFor("3 need you");
  await box.serve("other", "cat");
  const attached = await box.attach("other", "drive", { cols: 120 });
  await attached.until(() => attached.lastRow.includes("3 need you"));

  const answered = box.spawn(["wait", "r/gate", "--for", "end"]);
  await answered.waitFor("r/gate: ", "stderr");
  await box.ok("answer", "r/gate", "yes");
  assertEquals(await answered.exit(), 0);
});

fleetTest("a prompt that is cancelled in the queue is no turn, and hides none", async ({ box }) => {
  await box.ok("new", "a", "--detach", "--prompt", "mock-stream on");
  const client = box.use(await AgentClient.connect(box.sessionDir("a")));
  await box.screenShows("a", "streamed on 2");
  const queued = client.prompt("mock-say never");
  await client.first("turn", queued);
  client.ask({ type: "cancel", turn: queued });
  assertEquals((await client.first("end", queued)).result, "cancelled");
  assertMatch(await box.ok("log", "a", "--last"), /^--- .*\n> mock-stream on\nstreamed on 1/);
  assertEquals((await box.json("cancel", "a")).result, "cancelled");
  assertEquals(linesOf(await box.ok("log", "a", "--turns", "--json")).length, 1);
});

fleetTest("the text that was shown before a host was killed stays", async ({ box }) => {
  await box.ok("new", "a", "--detach", "--prompt", "mock-stream on");
  await until(async () => (await box.ok("log", "a")).includes("streamed on 2"));
  await box.killHost("a");
  await box.ok("inbox", "a", "hold");
  await box.ok("restart", "a");
  const [{ reply, result }] = await (await new LocalSessions(box.dataDir).open("a")).turns();
  assertMatch(reply, /^streamed on 1\nstreamed on 2\n/);
  assertEquals(result, "failed");
});
