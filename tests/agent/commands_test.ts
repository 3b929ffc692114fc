/** A person's commands and keys in dialogs, and the order of Claude Code's words and calls. */
import { assertEquals } from "@std/assert";
import { ClaudeTurns } from "../../lib/agent/clis/claude/turns.ts";
import { limitIn } from "../../lib/agent/evidence/limits.ts";
import { directoryIn, withoutDirectory } from "../../lib/agent/launch/user_args.ts";
import { findProfile } from "../../lib/agent/profiles/lookup.ts";
import { dialog, draft, EMPTY, machine, reported, UNKNOWN } from "./machine.ts";

function personSends(m, text) {
  m.shows(draft(text), 100);
  m.feed({ type: "person", gesture: "enter" });
}

Deno.test("an Enter that only completes a command's name starts no turn", () => {
  const m = machine();
  personSends(m, "/comp");
  m.shows(draft("/compact"), 3000);
  assertEquals(m.events("prompt"), []);
});

Deno.test("a prompt that closely follows a command is a turn of its own", () => {
  const m = machine();
  personSends(m, "/clear");
  m.shows(EMPTY, 100);
  m.feed({ type: "person", gesture: "enter" });
  m.signal(reported("hello"));
  assertEquals(m.events("prompt").map(({ text }) => text), ["/clear", "hello"]);
  assertEquals(m.events("end").map(({ result }) => result), ["finished"]);
  assertEquals(m.events("conversation").map(({ id }) => id), ["", "c"]);
});

Deno.test("a person's /exit is no turn that a crash has cut short", () => {
  const m = machine();
  personSends(m, "/exit");
  m.shows(UNKNOWN, 100);
  m.feed({ type: "exited", description: "the agent exited", willRestart: false });
  const [{ result, interrupted }] = m.events("end");
  assertEquals(result, "finished");
  assertEquals(interrupted, undefined);
});

Deno.test("a key in a dialog has no verdict if the call fails for a reason that is not told", () => {
  const m = machine();
  m.send("t", "hi");
  m.signal(reported("hi"));
  m.signal({ type: "tool", id: "c", name: "Bash", status: "started", input: { command: "rm x" } });
  m.shows(dialog("rm x"), 400);
  assertEquals(m.events("request")[0].tool, "c");
  m.feed({ type: "person", gesture: "enter" });
  m.signal({ type: "tool", id: "c", status: "failed" });
  m.signal({ type: "end", result: "finished" });
  assertEquals(m.events("resolved")[0].verdict, undefined);
  assertEquals(m.events("verdict"), []);
});

Deno.test("claude: words whose hook comes after the next call's are told first, and once", () => {
  const hook = (hook_event_name, more) => (
    { hook_event_name, session_id: "s", prompt_id: "p", transcript_path: "/t.jsonl", ...more }
  );
  const content = [{ type: "text", text: "Look." }, { type: "tool_use", id: "c" }];
  const turns = new ClaudeTurns();
  const signals = [
    ...turns.take([hook("UserPromptSubmit"), hook("PreToolUse", { tool_use_id: "c" })], [], 0),
    ...turns.take([], [{ type: "assistant", message: { id: "m", content } }], 100),
    ...turns.take([hook("MessageDisplay", { message_id: "m", delta: "Look." })], [], 200),
  ];
  assertEquals(signals.map(({ type }) => type), ["prompt", "text", "tool"]);
  assertEquals(signals[1].text, "Look.");
});

Deno.test("a limit is told from an error that no waiting mends", () => {
  const gemini = "You have exhausted your capacity. Your quota will reset after 1h2m3s.";
  assertEquals(limitIn(gemini, 1000), { resetAt: 1000 + 3_723_000 });
  assertEquals(limitIn("exceeded retry limit, last status: 429 Too Many Requests", 0), {});
  assertEquals(
    limitIn("You exceeded your current quota, check your billing details", 0),
    undefined,
  );
  assertEquals(limitIn("Your credit balance is too low", 0), undefined);
});

Deno.test("a directory is found among the arguments in each of its spellings", () => {
  const { arguments: grammar } = findProfile("codex", undefined);
  for (const given of [["-C", "a b"], ["-Ca b"], ["--cd", "a b"], ["--cd=a b"]]) {
    const args = ["--search", ...given, "-m", "big"];
    assertEquals(directoryIn(args, grammar), "a b");
    assertEquals(withoutDirectory(args, grammar), ["--search", "-m", "big"]);
  }
});
