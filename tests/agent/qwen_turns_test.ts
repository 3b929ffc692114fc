import { assert, assertEquals } from "@std/assert";
import { QwenTurns } from "../../lib/agent/clis/qwen/turns.ts";

/** A turn whose stream has said "Done." and closed, with `events` before its end. */
function streamed(...events) {
  const turns = new QwenTurns();
  turns.takeEntry({ type: "prompt", text: "hi", session: "s", automatic: false }).toArray();
  const signals = [
    { type: "submitted", session: "s", text: "hi" },
    { type: "opened" },
    { type: "text", text: "Done." },
    ...events,
    { type: "closed" },
  ].flatMap((event) => turns.takeEvent(event).toArray());
  return { last: signals.at(-1), take: (entry) => turns.takeEntry(entry).toArray().at(-1) };
}

const ANSWER = { type: "answer", text: "Done.", hasCalls: false, tokens: 15 };

Deno.test("qwen: a transcript that trails the stream is waited for", () => {
  const { last, take } = streamed();
  assert(last.brokenOff);
  assert(last.graceMs > 10_000);
  assertEquals(take(ANSWER), { type: "stop", graceMs: 0, mayBeCancel: false });
});

Deno.test("qwen: a goal holds the turn open until it is over", () => {
  const { last, take } = streamed({ type: "goal" });
  assertEquals(last.type, "delegated");
  assertEquals(take(ANSWER).type, "delegated");
  assertEquals(take({ type: "goalOver" }).type, "stop");
});
