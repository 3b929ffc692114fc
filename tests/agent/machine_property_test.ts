import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import {
  ANSWERED,
  dialog,
  draft,
  EMPTY,
  look,
  machine,
  reported,
  STOP,
  UNKNOWN,
  WORKING,
} from "./machine.ts";

const anyInput = fc.oneof(
  { weight: 3, arbitrary: fc.constant({ type: "prompt", text: "hi" }) },
  {
    weight: 4,
    arbitrary: fc.constantFrom("done", "done", "abandoned").map((typed) => ({ typed })),
  },
  {
    weight: 12,
    arbitrary: fc.tuple(
      fc.constantFrom(
        EMPTY,
        EMPTY,
        EMPTY,
        WORKING,
        UNKNOWN,
        draft("hi"),
        draft("hi"),
        dialog("a?"),
        draft("x"),
        dialog("a?"),
      ),
      fc.constantFrom("", "reply"),
    ).map(([reading, text]) => look(reading, text)),
  },
  {
    weight: 4,
    arbitrary: fc.constantFrom(
      reported("hi"),
      reported("other"),
      { ...reported("a report"), automatic: true },
      { type: "complaint", text: "no" },
      { type: "delegated" },
      { type: "text", message: "1", text: "word" },
      { type: "messages", texts: ["kept"] },
      { type: "tool", id: "t", status: "started" },
      STOP,
      ANSWERED,
      { type: "end", result: "finished" },
    ).map((signal) => ({ type: "signal", signal })),
  },
  fc.constantFrom("enter", "cancel", "other").map((gesture) => ({ type: "person", gesture })),
  { weight: 3, arbitrary: fc.constantFrom({ type: "cancel" }, { type: "answer", option: "2" }) },
);

/** Gives `input` the ids that it needs, or drops it if the driver could not send it now. */
function made(m, input, count) {
  if (input.type === "prompt") return { ...input, turn: `t${count}` };
  if (input.type === "cancel") return { ...input, turn: m.state.turn?.id ?? `t${count - 1}` };
  if (input.type === "answer") return { ...input, request: m.state.dialog?.request.request ?? "" };
  if (!input.typed) return input;
  return m.state.isPressingKeys
    ? { type: "typed", task: m.tasks().at(-1), typed: input.typed }
    : undefined;
}

Deno.test("whatever happens, no key is pressed blind, and each turn and request ends once", async () => {
  const traits = fc.record({
    evidence: fc.boolean(),
    line: fc.boolean(),
    streamScreen: fc.boolean(),
  });
  const steps = fc.array(fc.tuple(anyInput, fc.constantFrom(10, 200, 3000), fc.boolean()), {
    minLength: 20,
    maxLength: 120,
  });
  const reached = new Map();
  const property = fc.property(traits, steps, (traits, steps) => {
    const m = machine(traits);
    // Chance alone seldom gets a prompt as far as Enter.
    m.send("first", "hi");
    for (const [count, [wanted, ms, twice]] of steps.entries()) {
      for (let times = wanted.type === "look" && twice ? 2 : 1; times > 0; times--) {
        const input = made(m, wanted, count);
        const before = m.state;
        const copy = structuredClone(before);
        m.now += ms;
        const tasks = input ? m.feed(input).flatMap(({ task }) => task ?? []) : [];
        assertEquals(before, copy, "the old state is left as it was");
        assert(tasks.length <= (before.isPressingKeys ? 0 : 1), "one task at a time");
        const { reading } = m.state;
        for (const task of tasks) reached.set(task, (reached.get(task) ?? 0) + 1);
        if (tasks[0] === "prompt") assertEquals(reading, EMPTY);
        if (tasks[0] === "clear" || tasks[0] === "enter") assertEquals(reading, draft("hi"));
        if (tasks[0] === "cancel" && !traits.line) assert(/working|dialog/.test(reading.kind));
      }
    }
    m.feed({ type: "exited", description: "left", willRestart: false });
    const ids = (type, field) => m.events(type).map((event) => event[field]).sort();
    assertEquals(ids("end", "turn"), ids("prompt", "turn"));
    assertEquals(ids("resolved", "request"), ids("request", "request"));
    const events = m.effects.flatMap(({ event }) => event ?? []);
    for (const end of m.events("end")) {
      assertEquals(events.findLast(({ turn }) => turn === end.turn), end);
      let said = "";
      for (const { type, turn, text, keep } of events) {
        if (turn === end.turn && type === "text") said += text;
        if (turn === end.turn && type === "retract") said = said.slice(0, keep);
      }
      if (end.source === "exact") assertEquals(said, end.reply);
    }
  });
  await fc.assert(property, { seed: 5, numRuns: 400 });
  for (const task of ["prompt", "enter", "clear", "cancel", "choose"]) {
    assert(reached.get(task) >= 10, `${task} was reached ${reached.get(task) ?? 0} times`);
  }
});
