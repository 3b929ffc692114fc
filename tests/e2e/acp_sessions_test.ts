import { assert, assertEquals, assertMatch } from "@std/assert";
import { existsSync } from "node:fs";
import { AcpClient, acpTest, text, textOf } from "../acp/client.ts";
import { isAlive, textOf as fileText, until } from "../support/until.ts";

const EXACT = ["--agent", "scripted-exact"];

/** A REPL that ignores every signal that it can, as does its child. Both write down their pids. */
const STUBBORN = [
  ...["--prompt-pattern", "ready> $", "--", "sh", "-c"],
  `trap '' HUP INT TERM; sleep 600 & echo $$ $! >pids; while :; do printf 'ready> '; sleep 600; done`,
];

async function stubbornPids(box, id) {
  const pids = await until(() => fileText(box.path("pids")).match(/\d+/g));
  return [...pids, box.hostPid(id)];
}

/** Who said what, in order. */
function dialogue(updates) {
  const messages = Map.groupBy(updates, (update) => update.messageId ?? update.toolCallId);
  return [...messages.values()].map((parts) =>
    parts[0].toolCallId
      ? `${parts[0].title}: ${parts.at(-1).status}`
      : `${parts[0].sessionUpdate.split("_")[0]}: ${
        parts.map((p) => p.content.text).join("").trim()
      }`
  );
}

const listed = async (client, params = {}) => (await client.call("session/list", params)).sessions;

acpTest(
  "session/close cancels the prompt; process and socket are gone, and it stays listed",
  async (t) => {
    const client = await t.start(...STUBBORN);
    const sessionId = await client.open();
    const pids = await stubbornPids(t.box, sessionId);
    const [{ socket }] = await t.box.json("ls");
    assert(existsSync(socket));
    const turn = client.prompt(sessionId, "work");
    assertEquals(await client.call("session/close", { sessionId }), {});
    assertEquals((await turn).result.stopReason, "cancelled");
    assertEquals([pids.filter(isAlive), existsSync(socket)], [[], false]);
    assertEquals(await t.box.json("ls"), []);
    assertEquals((await listed(client)).map((session) => session.sessionId), [sessionId]);
    assertEquals((await client.prompt(sessionId, "more")).error.code, -32002);
  },
);

for (const [how, leave] of [["closes stdin", "closeStdin"], ["kills relaykit", "kill"]]) {
  acpTest(`when the editor ${how}, an agent that ignores signals ends`, async (t) => {
    const client = await t.start(...STUBBORN);
    const id = await client.open();
    const pids = await stubbornPids(t.box, id);
    client.process[leave]();
    await until(() => !pids.some(isAlive));
    await client.process.exit();
    assertEquals((await t.box.json("ls"))[0].outcome.reason, "stopped");
  });
}

acpTest("list, load and resume bring back the turns and the agent's memory", async (t) => {
  const first = await t.start(...EXACT);
  assertEquals(await listed(first), []);
  const id = await first.open();
  await first.reply(id, "mock-say one");
  const turn = first.reply(id, "mock-run file");
  (await first.permission()).choose("allow_once");
  await turn;
  assertEquals(first.titles(id), ["mock-say one"]);
  await first.quit();

  const second = await t.start(...EXACT);
  const [{ updatedAt, ...info }, ...others] = await listed(second, { cwd: t.box.dir });
  assertEquals([info, others], [{ sessionId: id, cwd: t.box.dir, title: "mock-say one" }, []]);
  assert(Date.parse(updatedAt) <= Date.now());
  assertEquals(await listed(second, { cwd: "/" }), []);
  assertMatch((await second.reopen("load", id, { cwd: "/" })).error.message, /belongs to/);
  assertEquals(dialogue((await second.reopen("load", id)).updates), [
    "user: mock-say one",
    "agent: The word is **one**.",
    "user: mock-run file",
    "agent: I will make the file.",
    "touch file: completed",
    "agent: The tool has answered.",
  ]);
  assertEquals(await second.reply(id, "mock-say two"), "The word is **two**.");
  assertEquals(second.titles(id), ["mock-say one"]);
  await second.quit();

  const third = await t.start(...EXACT);
  assertEquals((await third.reopen("resume", id)).error, undefined);
  await third.reply(id, "mock-say three");
  assertEquals(dialogue(third.updates(id)), ["agent: The word is **three**."]);
  assertEquals([t.seen("resumed"), new Set(t.seen("started")).size], [[false, true, true], 1]);

  const other = await t.start("--agent", "scripted");
  assertEquals([await listed(other), (await other.reopen("load", id)).error.code], [[], -32002]);
});

acpTest("a closed session can be loaded by its id until it is deleted", async (t) => {
  const client = await t.start(...EXACT);
  const sessionId = await client.open();
  await client.reply(sessionId, "mock-say kept");
  const closed = client.call("session/close", { sessionId });
  assertEquals(textOf((await client.reopen("load", sessionId)).updates), "The word is **kept**.");
  await closed;
  assertEquals(await client.reply(sessionId, "mock-say again"), "The word is **again**.");
  for (const _ of ["once", "again"]) await client.call("session/delete", { sessionId });
  assertEquals((await client.reopen("load", sessionId)).error.code, -32002);
  for (const dir of ["sessions", "closed"]) {
    assertEquals([...Deno.readDirSync(t.box.path("data", dir))], []);
  }
});

acpTest("an agent whose memory cannot be restored is refused, with nothing replayed", async (t) => {
  const first = await t.start("--agent", "scripted");
  const [id, unused] = [await first.open(), await first.open()];
  await first.reply(id, "mock-say once");
  await first.quit();
  const second = await t.start("--agent", "scripted");
  for (const how of ["load", "resume"]) {
    const { error, updates } = await second.reopen(how, id);
    assertMatch(error.message, /cannot bring that conversation back/);
    assertEquals(updates, []);
  }
  assertEquals((await second.reopen("load", unused)).error, undefined);
  assertEquals(await second.reply(unused, "mock-say new"), "The word is new.");
});

acpTest("a second editor shares a running session, and leaves it running", async (t) => {
  const [owner, guest] = [await t.start(...EXACT), await t.start(...EXACT)];
  const sessionId = await owner.open();
  await guest.reopen("load", sessionId);
  assertEquals(await guest.reply(sessionId, "mock-say guest"), "The word is **guest**.");
  await owner.says(sessionId, "**guest**.");
  assertMatch((await guest.request("session/delete", { sessionId })).error.message, /is running/);
  await guest.quit();
  assertEquals(await owner.reply(sessionId, "mock-say owner"), "The word is **owner**.");
  assertEquals(t.seen("started").length, 1);
});

acpTest("a person attaches; their turn shows in the editor, apart from its own", async (t) => {
  const client = await t.start(...EXACT);
  const id = await client.open();
  const person = await t.box.attach(id);
  await client.reply(id, "mock-say first");
  await person.waitFor("The word is first.");

  person.type("mock-say theirs");
  await person.waitFor("> mock-say theirs");
  const turn = client.prompt(id, "mock-say mine");
  await client.says(id, "someone's unsent text");
  person.type("\r");
  const { updates } = await turn;
  const words = updates.filter(({ _meta }) => _meta.relaykit.source !== "relaykit");
  assertEquals(dialogue(words), ["agent: The word is **mine**."]);
  await client.says(id, "**theirs**.");
  assertEquals(dialogue(client.updates(id)).slice(-2), [
    "user: mock-say theirs",
    "agent: The word is **theirs**.",
  ]);
  assertEquals(t.seen("prompt"), ["mock-say first", "mock-say theirs", "mock-say mine"]);
});

acpTest("--join shares a terminal's session, which outlives the editor", async (t) => {
  const { box } = t;
  await box.serve("work", [], EXACT);
  await box.ok("send", "work", "mock-say before", "--wait");
  const client = await t.start("--join", "work");
  const [id, twin] = [await client.open(), await client.open()];
  assert(id !== twin);
  await client.call("session/close", { sessionId: twin });

  const person = await box.attach("work");
  person.type("mock-run typed");
  await person.waitFor("> mock-run typed");
  person.type("\r");
  (await client.permission()).choose("allow_once");
  await client.says(id, "The tool has answered.");
  assertEquals(textOf(client.updates(id), "user_message_chunk"), "mock-run typed");
  assertEquals(client.updates(id)[0]._meta.relaykit.by, "person");

  client.abandon("session/prompt", { sessionId: id, prompt: [text("mock-run later")] });
  await client.permission();
  await client.quit();

  const next = await t.start("--join", "work");
  const [{ sessionId }] = await listed(next);
  await next.reopen("load", sessionId);
  (await next.permission()).choose("allow_once");
  await until(() => existsSync(box.path("later")));
  const prompts = dialogue(next.updates(sessionId)).filter((line) => line.startsWith("user"));
  assertEquals(prompts, ["user: mock-say before", "user: mock-run typed", "user: mock-run later"]);
  assertMatch((await next.request("session/delete", { sessionId })).error.message, /relaykit stop/);
  assertEquals(t.seen("started").length, 1);
});

acpTest("a joined session is followed to its next host, but not to a namesake", async (t) => {
  const { box } = t;
  await box.serve("work", [], EXACT);
  const client = await t.start("--join", "work");
  const id = await client.open();
  await box.killHost("work");
  assertMatch((await client.prompt(id, "mock-say none")).error.message, /host/);
  await box.serve("work", [], EXACT);
  await box.ok("send", "work", "mock-stall on");
  await client.until("the sent turn", () => textOf(client.updates(id), "user_message_chunk"));

  await box.ok("stop", "work");
  assertMatch((await client.prompt(id, "mock-say none")).error.message, /was stopped/);
  await box.serve("work", [], EXACT);
  assertMatch((await client.prompt(id, "mock-say none")).error.message, /another session/);
  assertEquals((await client.reopen("load", id)).error.code, -32002);
});

acpTest("--join says why a session cannot be joined, or where it works", async ({ box, start }) => {
  await box.serve("shell", "cat");
  for (const [name, cause] of [["absent", /no session "absent"/], ["shell", /no turns/]]) {
    const client = await start("--join", name);
    const { error } = await client.request("session/new", { cwd: box.dir, mcpServers: [] });
    assertMatch(error.message, cause);
  }
  await box.serve("work", [], EXACT);
  const client = await AcpClient.start(box, ["--join", "work"], { cwd: "/" });
  const id = await client.open({ mcpServers: [{ name: "db", command: "db", args: [], env: [] }] });
  await client.says(id, `this agent works in ${box.dir}`);
  await client.says(id, '"db", since it was running already');
});

acpTest("a session that was pruned under the editor does not go on with no memory", async (t) => {
  const client = await t.start(...EXACT);
  const id = await client.open();
  await client.reply(id, "mock-say once");
  await t.box.ok("stop", id);
  await t.box.ok("prune");
  assertMatch((await client.prompt(id, "mock-say twice")).error.message, /has been pruned/);
  assertEquals(t.seen("started").length, 1);
});

acpTest("a connection holds 64 sessions, and refuses the next", async ({ box, start }) => {
  await box.serve("work", "cat", ["--prompt-pattern", "> $"]);
  const client = await start("--join", "work");
  for (let open = 0; open < 64; open++) await client.open();
  const { error } = await client.request("session/new", { cwd: box.dir, mcpServers: [] });
  assertMatch(error.message, /64 sessions are open/);
});

acpTest("an agent that exits as it starts gives an error that leads to its screen", async (t) => {
  const client = await t.start("--prompt-pattern", "> $", "--", "sh", "-c", "echo oops; exit 4");
  // It may be gone before the session is opened, or only before the prompt is typed.
  const opened = await client.request("session/new", { cwd: t.box.dir, mcpServers: [] });
  const { message } = opened.error ?? (await client.prompt(opened.result.sessionId, "hi")).error;
  assertMatch(message, /exited with status 4/);
  const [, command] = /`relaykit (screen .*)`/.exec(message);
  assertMatch(await t.box.ok(...command.split(" ")), /oops/);
});
