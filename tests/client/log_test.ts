import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { eventsAfter, eventsBackwards, readLogSpan, TurnLog } from "../../lib/store/turn_log.ts";
import { ConversationText } from "../../lib/turns/conversation_text.ts";
import { foldTurns } from "../../lib/turns/fold.ts";

const HEADER = { session: "s", agent: {}, command: [], cwd: "/" };
const textEvent = (text) => ({ type: "text", turn: "t", text, source: "exact" });

Deno.test("a log resumes after any seq, through torn lines, restarts and new conversations", () => {
  const long = fc.nat(90_000).map((length) => "é".repeat(length));
  const step = fc.oneof(fc.constantFrom("#torn", "#new"), fc.string({ unit: "grapheme" }), long);
  const reached = new Set();
  const property = fc.property(fc.array(step, { maxLength: 10 }), (steps) => {
    const dir = Deno.makeTempDirSync();
    let log = new TurnLog(dir, HEADER, false);
    const written = [];
    let seen = [];
    for (const step of steps) {
      if (step === "#torn") Deno.writeTextFileSync(`${dir}/turns.jsonl`, '{"ty', { append: true });
      if (step === "#torn" || step === "#new") {
        reached.add(step);
        log = new TurnLog(dir, HEADER, step === "#torn");
      } else {
        log.append(textEvent(step));
        written.push(step);
      }
      seen = [...seen, ...eventsAfter(dir, seen.at(-1)?.seq ?? 0)];
    }
    assertEquals(seen.map(({ text }) => text), written);
    assertEquals([...eventsAfter(dir, 0)], seen);
    seen.forEach(({ seq }, at) => assertEquals([...eventsAfter(dir, seq - 1)], seen.slice(at)));
    assertEquals([...eventsBackwards(dir)].reverse(), [
      ...eventsAfter(dir, readLogSpan(dir).start),
    ]);
    Deno.removeSync(dir, { recursive: true });
  });
  fc.assert(property, { seed: 12, numRuns: 40 });
  assertEquals(reached.size, 2);
});

Deno.test("folding retractions leaves the reply as the CLI keeps it", () => {
  let retractions = 0;
  const property = fc.property(fc.array(fc.oneof(fc.string(), fc.nat(20))), (steps) => {
    let reply = "";
    const events = steps.map((step) => {
      if (typeof step === "string") return (reply += step), textEvent(step);
      if (step < reply.length) retractions++;
      reply = reply.slice(0, step);
      return { type: "retract", turn: "t", keep: reply.length };
    });
    const [turn] = foldTurns([{ type: "prompt", turn: "t", text: "", by: "caller" }, ...events]);
    assertEquals(turn.reply, reply);
    assertEquals(turn.parts.map(({ text }) => text).join(""), reply);
  });
  fc.assert(property, { seed: 12 });
  assert(retractions > 20);
});

Deno.test("a conversation leaves dropped text out, or marks it if it was shown already", () => {
  const events = [
    { type: "prompt", turn: "t", text: "go\x1b[2J", by: "agent" },
    textEvent("lost"),
    { type: "retract", turn: "t", keep: 0 },
    textEvent("kept"),
    { type: "end", turn: "t", result: "finished", reply: "kept", source: "exact" },
  ].map((event) => ({ ...event, at: 0, from: { kind: "self" } }));
  const shown = (live) => {
    const text = new ConversationText();
    if (live) text.goLive();
    return events.map((event) => text.add(event)).join("").replace(/^.*?, /, "");
  };
  assertEquals(shown(false), "from the agent itself\n> go␛[2J\nkept\n");
  assert(shown(true).endsWith("lost\n[the agent dropped that last text]\nkept\n"));
});
