import { assertEquals } from "@std/assert";
import { ClaudeTurns } from "../../lib/agent/clis/claude/turns.ts";
import { CodexRollouts } from "../../lib/agent/clis/codex/rollout.ts";
import { CopilotEvents } from "../../lib/agent/clis/copilot/evidence.ts";
import { GeminiTranscript } from "../../lib/agent/clis/gemini/transcript.ts";
import { HookSpool } from "../../lib/agent/evidence/hooks.ts";
import { OpenCodeEvents } from "../../lib/agent/clis/opencode/events.ts";

const SINCE = Date.parse("2026-01-02"), OLD = "2026-01-01", timestamp = "2026-01-03";
const JUNK = [undefined, null, 7, "text", [], { type: "new" }];

/** What `reader` makes of `records`, among which is junk, in short. */
function told(reader, records) {
  return [...JUNK, ...records, ...JUNK].flatMap((record) => [...reader.take(record)])
    .filter(({ type, text }) => text !== "" && type !== "answer")
    .map(({ type, text, status, result, error, joins }) =>
      [type, joins && "joins", text, status, result, error].filter(Boolean).join(" ")
    );
}

/** A reader of Claude Code's hooks and transcript, mixed. */
function claude() {
  const turns = new ClaudeTurns();
  return {
    take: (line) => line?.inTranscript ? turns.take([], [line], 0) : turns.take([line], [], 0),
  };
}

function codex() {
  const rollouts = new CodexRollouts(SINCE);
  return { take: (record) => rollouts.take("path", record) };
}

const hook = (name, more) => ({ hook_event_name: name, session_id: "s", prompt_id: "p", ...more });
const shown = (message_id, delta) => hook("MessageDisplay", { message_id, delta });

Deno.test("claude: a message after a user's hook is kept, and a late copy of the last is not", () => {
  const hooks = [
    hook("UserPromptSubmit", { prompt: "hi" }),
    hook("Stop", { last_assistant_message: "First." }),
    shown("1", "First."),
    shown("2", "Fixing."),
  ];
  assertEquals(told(claude(), hooks), ["prompt hi", "text First.", "stop", "text Fixing."]);
});

Deno.test("claude: a subagent that ends before the model stops is still waited for", () => {
  const record = (type, more) => ({ inTranscript: true, type, timestamp, ...more });
  const done = record("system", { subtype: "turn_duration" });
  const lines = [
    hook("UserPromptSubmit", { prompt: "hi" }),
    record("user", { promptId: "p", message: { content: "hi" } }),
    hook("SubagentStart", { agent_id: "sub1" }),
    hook("SubagentStop", { agent_id: "sub1" }),
    hook("Stop", { background_tasks: [{ id: "server", type: "shell", status: "running" }] }),
    done,
    hook("UserPromptSubmit", { prompt_id: "q", prompt: "<task-notification>sub1" }),
    record("user", { promptId: "q", message: { content: "" } }),
    hook("Stop", { prompt_id: "q" }),
    done,
  ];
  assertEquals(told(claude(), lines).filter((signal) => signal !== "messages"), [
    "prompt hi",
    "stop",
    "stop",
    "prompt joins <task-notification>sub1",
    "stop",
    "end finished",
  ]);
});

Deno.test("gemini: a history that is written again holds no prompt, however it is read", () => {
  const transcript = new GeminiTranscript("c", SINCE);
  const reader = {
    take: (record) => [...transcript.take(record), ...transcript.settle(Date.parse(timestamp))],
  };
  const message = (id, type, text) => ({ id, timestamp, type, content: [{ text }] });
  const records = [
    { $set: { sessionId: "c" } },
    message("1", "user", "a summary"),
    message("2", "gemini", "Got it."),
    message("3", "user", "an old prompt"),
    message("4", "gemini", "an old reply"),
    { $patch: {} },
    message("5", "user", "hi"),
  ];
  assertEquals(told(reader, records), ["prompt hi"]);
});

Deno.test("claude: pieces are put in order, and Stop completes a message whose end is late", () => {
  const piece = (index, delta) => hook("MessageDisplay", { message_id: "m", index, delta });
  const hooks = [
    hook("UserPromptSubmit", { prompt: "hi" }),
    piece(1, "b"),
    piece(0, "a"),
    hook("Stop", { last_assistant_message: "sub", agent_id: "subagent" }),
    hook("Stop", { last_assistant_message: "abc" }),
    hook("UserPromptSubmit", { prompt: "next", prompt_id: "q" }),
    piece(2, "c"),
  ];
  assertEquals(told(claude(), hooks), [
    "prompt hi",
    "text a",
    "text b",
    "text c",
    "stop",
    "prompt next",
  ]);
});

Deno.test("codex: an earlier run's records and a subagent's rollout say nothing", () => {
  const item = (type, text) => ({
    type: "item_completed",
    item: { type, id: "i", content: [{ text }] },
  });
  const rollout = (source) => [
    { type: "session_meta", payload: { id: "c", source } },
    { type: "event_msg", timestamp: OLD, payload: item("AgentMessage", "old") },
    ...[
      { type: "task_started" },
      item("UserMessage", "hi"),
      item("UserMessage", "and"),
      { type: "task_complete", error: { message: '{"error":{"message":"no \\"credit\\""}}' } },
    ].map((payload) => ({ type: "event_msg", timestamp, payload })),
  ];
  assertEquals(told(codex(), rollout("cli")), [
    "conversation",
    "prompt hi",
    "prompt joins and",
    'end failed no "credit"',
  ]);
  assertEquals(told(codex(), rollout({ subagent: {} })), []);
});

Deno.test("copilot: a user's hook that refuses the stop carries the same turn on", () => {
  const events = [
    ["user.message", { content: "hi" }],
    ["assistant.turn_end", {}],
    ["hook.end", { hookType: "agentStop", output: { decision: "block" } }],
    ["user.message", { content: "go on", delivery: "queued" }],
    ["assistant.message", { messageId: "m", content: "sub", parentToolCallId: "t" }],
    ["hook.end", { hookType: "agentStop" }],
  ].map(([type, data], id) => ({ type, id: `${id}`, timestamp, data }));
  assertEquals(told(new CopilotEvents("c", SINCE), [...events, ...events]), [
    "prompt hi",
    "prompt joins go on",
    "end finished",
  ]);
});

Deno.test("gemini: a message that is written again is told once, and context is no prompt", () => {
  const message = { id: "m", timestamp, type: "gemini", content: "a" };
  const records = [
    { id: "c", timestamp, type: "user", content: [{ text: "<session_context>" }] },
    { id: "u", timestamp, type: "user", content: [{ text: "hi" }, { text: "a file" }] },
    message,
    { ...message, toolCalls: [{ id: "t", name: "sh", args: {}, status: "success" }] },
    { id: "r", timestamp, type: "user", content: [{ functionResponse: {} }] },
  ];
  assertEquals(told(new GeminiTranscript("c", SINCE), records), [
    "prompt hi",
    "text a",
    "stop",
    "tool completed",
  ]);
});

Deno.test("gemini: a note for the model is no prompt, unless the model answers it", () => {
  const user = (id, text) => ({ id, timestamp, type: "user", content: [{ text }] });
  const answer = { id: "m", timestamp, type: "gemini", content: "a" };
  const notes = [
    "<hook_context>It is Monday.</hook_context>",
    "User has manually exited Plan Mode. Switching to Default mode (edits will require confirmation).",
    "I ran the following shell command:\n```sh\nls\n```\n\nThis produced the following result:",
    "- **Workspace Directories:**\n  - /shop",
    "Here is the user's editor context as a JSON object. This is for your information only.",
    "Here is a summary of changes in the user's editor context, in JSON format.",
  ];
  const tell = (...records) => {
    const transcript = new GeminiTranscript("c", SINCE);
    const take = (record) => [...transcript.take(record), ...transcript.settle(Infinity)];
    return told({ take }, records);
  };
  for (const text of notes) {
    const note = user("n", text);
    assertEquals(tell(note, { id: "i", timestamp, type: "info", content: "Added." }), []);
    assertEquals(tell(note, user("u", "hi"), answer), ["prompt hi", "text a", "stop"]);
    assertEquals(tell(note, answer), [`prompt ${text}`, "text a", "stop"]);
  }
});

Deno.test("opencode: a subagent's idle ends nothing, and a second idle is not another end", () => {
  const event = (type, more, sessionID = "s") => ({ type, properties: { sessionID, ...more } });
  const part = (id, text) =>
    event("message.part.updated", { part: { type: "text", id, messageID: id, text } });
  const events = [
    event("message.updated", { info: { id: "u", role: "user" } }),
    part("u", "hi"),
    event("message.updated", { info: { id: "a", role: "assistant" } }),
    part("a", ""),
    event("message.part.delta", { partID: "a", delta: "on" }),
    event("session.created", { info: { parentID: "s" } }, "sub"),
    event("session.idle", {}, "sub"),
    part("a", "one"),
    event("session.error", { error: { name: "MessageAbortedError", data: {} } }),
    event("session.idle"),
    event("session.idle"),
  ];
  assertEquals(told(new OpenCodeEvents(), events), [
    "prompt hi",
    "text on",
    "text e",
    "end cancelled",
  ]);
});

Deno.test("a hook wakes its listener, and ends although nobody listens any more", async () => {
  const dir = Deno.makeTempDirSync();
  const spool = new HookSpool(dir);
  const call = async (payload: string) => {
    const hook = new Deno.Command("sh", { args: ["-c", spool.command], stdin: "piped" }).spawn();
    await new Blob([JSON.stringify(payload)]).stream().pipeTo(hook.stdin);
    assertEquals((await hook.status).code, 0);
  };
  const heard = Promise.withResolvers<unknown[]>();
  const listening = spool.listen(() => heard.resolve([...spool.read()]))!;
  await call("first");
  assertEquals(await heard.promise, ["first"]);
  await listening[Symbol.asyncDispose]();

  // A host that is killed leaves the pipe behind.
  await new Deno.Command("mkfifo", { args: ["bell"], cwd: dir }).output();
  await call("second");
  assertEquals([...spool.read()], ["second"]);
  Deno.removeSync(dir, { recursive: true });
});

Deno.test("large hooks that run side by side all arrive whole, under any directory name", async () => {
  const dir = Deno.makeTempDirSync({ prefix: "it's $é " });
  const spool = new HookSpool(dir);
  const payloads = [..."abcdefgh"].map((letter) => letter.repeat(200_000));
  await Promise.all(payloads.map(async (payload) => {
    const hook = new Deno.Command("sh", { args: ["-c", spool.command], stdin: "piped" }).spawn();
    await new Blob([JSON.stringify(payload)]).stream().pipeTo(hook.stdin);
    await hook.status;
  }));
  assertEquals([...spool.read()].sort(), payloads);
  Deno.removeSync(dir, { recursive: true });
});
