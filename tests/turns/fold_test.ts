import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { eventsAfter, readLogSpan, TurnLog } from "../../lib/store/turn_log.ts";
import { readTurns } from "../../lib/store/turn_records.ts";
import { foldTurns, TurnFold } from "../../lib/turns/fold.ts";
import { TurnRecord } from "../../lib/turns/record.ts";
import { summaryLines, turnLines } from "../../lib/turns/turn_text.ts";

const [SELF, PERSON, HOST] = [{ kind: "self" }, { kind: "person" }, { kind: "host" }];
const OPTIONS = [
  { id: "1", label: "Yes", kind: "allow_once" },
  { id: "2", label: "No", kind: "reject_once" },
];

/** The record of one turn, whose events between its prompt and its end are `middle`. */
function recordOf(middle, end = {}) {
  const events = [
    { type: "prompt", text: "go", by: "caller", from: PERSON },
    { type: "turn", state: "working" },
    ...middle,
    { type: "end", result: "finished", reply: "", source: "exact", ...end },
  ].map((event, seq) => ({ turn: "t", from: SELF, at: 0, seq, ...event }));
  return TurnRecord.parse(foldTurns(events)[0]);
}

/** A shell call that is asked about, resolved by `answer`, and then ends as `status`. */
function approval(id, answer, status) {
  const asked = { kind: "approval", question: "Proceed?", text: "", options: OPTIONS };
  return [
    { type: "tool", id, name: "Bash", status: "started", input: { command: id } },
    { type: "request", request: id, tool: id, ...asked },
    { type: "resolved", request: id, ...answer },
    { type: "tool", id, name: "Bash", status },
  ];
}

Deno.test("each request has its verdict and who gave it, and each command its result", () => {
  const turn = recordOf([
    ...approval("allowed", { option: "1", from: { kind: "editor" } }, "completed"),
    ...approval("broken", { from: PERSON, verdict: "allowed" }, "failed"),
    ...approval("refused", { from: PERSON }, "failed"),
    { type: "verdict", request: "refused", verdict: "denied" },
    ...approval("unclear", { from: PERSON }, "completed"),
    ...approval("crashed", { from: HOST }, "started"),
  ]);
  assertEquals(summaryLines(turn).slice(2), [
    "  $ allowed",
    '  ? run: allowed (allowed by an editor: "Yes")',
    "  $ broken  (failed)",
    "  ? run: broken (allowed by a person at the terminal)",
    "  ? run: refused (denied by a person at the terminal)",
    "  $ unclear",
    "  ? run: unclear (answered by a person at the terminal)",
    "  $ crashed  (not finished)",
    "  ? run: crashed (closed unanswered)",
  ]);
  assertEquals(turn.requests[3].verdict, "unknown");
});

Deno.test("what was said before a crash stays, from the screen too", () => {
  for (const source of ["exact", "screen"]) {
    const cut = { result: "failed", error: "gone", interrupted: true, source: "screen" };
    const turn = recordOf([{ type: "text", text: "Half a", source }], cut);
    assertEquals(turn.reply, "Half a");
    assertEquals(turnLines(turn).slice(2), ["Half a", "[failed: gone]"]);
  }
});

Deno.test("a model's call counts once, and dollars only if every call has them", () => {
  const call = (id, model, more) => ({ type: "tokens", id, model, input: 10, cached: 1, ...more });
  const { usage } = recordOf([
    call("a", "large", { output: 1, dollars: 1 }),
    call("a", "large", { output: 5, dollars: 2 }),
    call("b", "small", { output: 2, dollars: 1 }),
    call("c", "small", { output: 2 }),
  ]);
  assertEquals(usage, [
    { model: "large", input: 10, cached: 1, output: 5, dollars: 2 },
    { model: "small", input: 20, cached: 2, output: 4 },
  ]);
  assertEquals(recordOf([]).usage, undefined);
});

Deno.test("any range of turns is that part of the whole fold, in old logs and new", () => {
  const bound = fc.option(fc.nat(14), { nil: undefined });
  const range = fc.record({ after: bound, first: bound, last: bound });
  const sizes = fc.array(fc.nat(40_000), { maxLength: 12, size: "max" });
  let searched = 0;
  const property = fc.property(sizes, fc.nat(4), fc.array(range), (sizes, unnumbered, ranges) => {
    const dir = Deno.makeTempDirSync();
    const header = { session: "s", agent: {}, command: [], cwd: "/work" };
    new TurnLog(dir, header, false).append({ type: "prompt", turn: "0", text: "", by: "caller" });
    const log = new TurnLog(dir, header, false);
    sizes.forEach((size, index) => {
      const [turn, text] = [`${index % 5}`, '{"type":"prompt"\n'.repeat(size >> 4)];
      const stamp = index < unnumbered ? {} : { number: index + 1, directory: `/work/${index}` };
      log.append({ type: "prompt", turn, text: "go", by: "caller" }, stamp);
      log.append({ type: "turn", turn, state: "working" });
      log.append({ type: "text", turn, text, source: "exact" });
      log.append({ type: "end", turn, result: "finished", reply: text, source: "exact" });
      log.append({ type: "tokens", turn, id: "a", model: "m", input: size, cached: 0, output: 0 });
    });
    const fold = new TurnFold({ directory: "/work" });
    const all = foldTurns(eventsAfter(dir, readLogSpan(dir).start), fold);
    assertEquals(all.map(({ number }) => number), sizes.map((_, index) => index + 1));
    for (const { after = 0, first, last } of ranges) {
      const start = Math.max(after, last === undefined ? 0 : all.length - last);
      assertEquals(readTurns(dir, { after, first, last }), all.slice(start).slice(0, first));
      if (after > unnumbered && after < all.length) searched++;
    }
    Deno.removeSync(dir, { recursive: true });
  });
  fc.assert(property, { seed: 23, numRuns: 60 });
  assert(searched > 20, `${searched}`);
});
