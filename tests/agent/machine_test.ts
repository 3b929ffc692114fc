import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { next } from "../../lib/agent/machine/machine.ts";
import { initialState } from "../../lib/agent/machine/state.ts";
import { lookAgainIn } from "../../lib/agent/machine/status.ts";
import { MAX_REPLY_LENGTH } from "../../lib/agent/machine/transitions.ts";

const EMPTY = { kind: "input", draft: "", top: 0 };
const WORKING = { kind: "working" };
const UNKNOWN = { kind: "unknown", text: "?", asking: false };
const draft = (draft) => ({ ...EMPTY, draft });
const dialog = (text) => ({
  kind: "dialog",
  approval: true,
  dialog: { text, labels: ["Yes", "No"], selected: 0, layout: "numbered" },
});
const look = (reading, text = "") => ({
  type: "look",
  reading,
  quietMs: 60_000,
  blocked: false,
  gained: () => ({ text, fresh: text !== "", truncated: false }),
  typedPrompt: () => text || undefined,
});
const heard = (text) => ({ type: "prompt", text, conversation: "c" });

/** A machine whose child is up, and a clock that moves only when told. */
function machine({ evidence = true, line = false, streamScreen = false } = {}) {
  const self = {
    now: 0,
    effects: [],
    state: initialState({ line, showsWork: !line, evidence, streamScreen }, "id"),
    feed(input) {
      const { state, effects } = next(self.state, input, self.now);
      self.state = state;
      self.effects.push(...effects);
      return effects;
    },
    signal: (signal) => self.feed({ type: "signal", signal }),
    shows(reading, ms, text) {
      for (const end = self.now + ms; self.now <= end; self.now += 50) {
        self.feed(look(reading, text));
      }
    },
    send(turn, text) {
      self.feed({ type: "prompt", turn, text });
      self.shows(EMPTY, 700);
      self.feed({ type: "typed", job: "prompt", typed: "done" });
    },
    events: (type) => self.effects.flatMap(({ event }) => event?.type === type ? [event] : []),
    jobs: () => self.effects.flatMap(({ job }) => job ?? []),
  };
  self.feed({ type: "started", evidence, resumed: false });
  self.shows(EMPTY, 1000);
  return self;
}

Deno.test("a still screen ends no turn well: one that nothing confirms fails as uncertain", () => {
  const m = machine({ evidence: false });
  m.send("a", "hi");
  m.shows(EMPTY, 29_000);
  assertEquals(m.events("end"), []);
  m.shows(EMPTY, 2000);
  assertEquals(m.events("end")[0].result, "failed");
  assertEquals(m.effects.at(-1), { type: "settle", turn: "a", submission: "uncertain" });
});

Deno.test("a late account of a turn that the screen ended is not the next turn's reply", () => {
  const m = machine();
  m.send("a", "first");
  m.shows(WORKING, 100);
  m.shows(EMPTY, 2500, "one");
  m.send("b", "second");
  for (const word of ["first", "second"]) {
    m.signal(heard(word));
    m.signal({ type: "text", message: word, text: `re ${word}` });
    m.signal({ type: "end", result: "finished" });
  }
  assertEquals(m.events("end").map(({ turn, reply, source }) => [turn, reply, source]), [
    ["a", "one", "screen"],
    ["b", "re second", "exact"],
  ]);
});

Deno.test("a stop ends the turn only when the work does, since a user's hook may send it on", () => {
  const m = machine();
  m.send("a", "hi");
  for (const signal of [heard("hi"), { type: "stop" }]) m.signal(signal);
  m.shows(WORKING, 5000);
  m.signal({ type: "text", message: "2", text: "more" });
  m.signal({ type: "stop" });
  m.shows(EMPTY, 0);
  assertEquals(m.events("end").map(({ reply }) => reply), ["more"]);
});

Deno.test("an answer too quick to show as work ends the turn, unless a tool call follows", () => {
  for (const [more, ends] of [[[], 1], [[{ type: "tool", id: "t", status: "started" }], 0]]) {
    const m = machine();
    m.send("a", "hi");
    for (const signal of [heard("hi"), { type: "answered" }, ...more]) m.signal(signal);
    m.shows(EMPTY, 200);
    assertEquals(m.events("end").length, ends);
  }
});

Deno.test("a turn that the CLI starts by itself while a prompt is typed goes first", () => {
  const m = machine();
  m.feed({ type: "prompt", turn: "a", text: "hi" });
  m.shows(EMPTY, 0);
  m.signal(heard("a task has finished"));
  m.feed({ type: "typed", job: "prompt", typed: "abandoned" });
  m.signal({ type: "end", result: "finished" });
  m.shows(draft("hi"), 300);
  m.feed({ type: "typed", job: "clear", typed: "done" });
  m.shows(EMPTY, 300);
  assertEquals([m.jobs(), m.state.turn.id], [["prompt", "clear", "prompt"], "a"]);
});

Deno.test("the clear key is pressed once, and only on our own prompt", () => {
  for (const [left, jobs] of [["hi there", ["clear"]], ["theirs", []]]) {
    const m = machine();
    m.send("a", "hi there");
    for (const signal of [heard("hi there"), { type: "end", result: "cancelled" }]) {
      m.signal(signal);
    }
    m.shows(draft(left), 500);
    m.feed({ type: "typed", job: "clear", typed: "done" });
    m.shows(draft(left), 10_000);
    assertEquals(m.jobs().slice(1), jobs);
  }
});

Deno.test("an agent that does not stop is asked again, and then the turn fails", () => {
  const m = machine();
  m.send("a", "hi");
  m.signal(heard("hi"));
  m.feed({ type: "cancel", turn: "a" });
  while (m.state.turn) {
    m.shows(WORKING, 100);
    m.feed({ type: "typed", job: "cancel", typed: "done" });
  }
  assertEquals(m.jobs().slice(1), ["cancel", "cancel", "cancel", "cancel"]);
  assertEquals(m.events("end")[0].error, "the agent did not stop when asked to");
});

Deno.test("a dialog outlasts a redraw, and one that changes is a new request", () => {
  const m = machine();
  for (const reading of [dialog("a?"), UNKNOWN, dialog("a?")]) m.shows(reading, 300);
  assertEquals([m.events("request").length, m.events("resolved").length], [1, 0]);
  m.shows(dialog("b?"), 600);
  m.feed({ type: "answer", request: m.events("request")[0].request, option: "1" });
  assertEquals([m.events("request").map(({ question }) => question), m.jobs()], [["a?", "b?"], []]);
});

Deno.test("a reply past the limit is cut, and says so", () => {
  const m = machine();
  m.send("a", "hi");
  m.signal(heard("hi"));
  m.signal({ type: "text", message: "1", text: "x".repeat(MAX_REPLY_LENGTH + 1) });
  m.signal({ type: "end", result: "finished" });
  const [{ reply, truncated }] = m.events("end");
  assertEquals([reply.length, truncated], [MAX_REPLY_LENGTH, true]);
});

Deno.test("a screen's reply is streamed on request, and the pieces add up to it", () => {
  const m = machine({ evidence: false, streamScreen: true });
  m.send("a", "hi");
  m.shows(WORKING, 300, "one\ntw");
  m.shows(EMPTY, 300, "one\ntwo");
  assertEquals(m.events("text").map(({ text }) => text), ["one", "\ntwo"]);
});

Deno.test("a first box that a start-up dialog may yet cover gets no prompt", () => {
  for (
    const [blankMs, box, boxMs] of [[0, { ...EMPTY, early: true }, 10_000], [9000, EMPTY, 2500]]
  ) {
    const m = machine();
    m.feed({ type: "exited", description: "left", willRestart: true });
    m.feed({ type: "started", evidence: true, resumed: false });
    m.feed({ type: "prompt", turn: "a", text: "hi" });
    m.shows(UNKNOWN, blankMs);
    m.shows(box, boxMs);
    m.shows(dialog("Trust?"), 500);
    assertEquals(m.jobs(), []);
    m.shows(EMPTY, 4100);
    assertEquals(m.jobs(), ["prompt"]);
  }
});

Deno.test("an agent at rest is not looked at", () => {
  const m = machine();
  m.shows(EMPTY, 31_000);
  assertEquals(lookAgainIn(m.state), undefined);
});

const anyInput = fc.oneof(
  { weight: 3, arbitrary: fc.constant({ type: "prompt", text: "hi" }) },
  {
    weight: 4,
    arbitrary: fc.constantFrom("done", "done", "abandoned").map((typed) => ({ typed })),
  },
  {
    weight: 12,
    arbitrary: fc.tuple(
      fc.constantFrom(EMPTY, EMPTY, EMPTY, WORKING, UNKNOWN, draft("hi"), draft("x"), dialog("a?")),
      fc.constantFrom("", "reply"),
    ).map(([reading, text]) => look(reading, text)),
  },
  {
    weight: 4,
    arbitrary: fc.constantFrom(
      heard("hi"),
      heard("other"),
      { type: "text", message: "1", text: "word" },
      { type: "tool", id: "t", status: "started" },
      { type: "stop" },
      { type: "answered" },
      { type: "end", result: "finished" },
    ).map((signal) => ({ type: "signal", signal })),
  },
  fc.constantFrom("enter", "cancel", "other").map((gesture) => ({ type: "person", gesture })),
  fc.constantFrom({ type: "cancel" }, { type: "answer", option: "2" }),
);

/** Gives `input` the ids that it needs, or drops it if the driver could not send it now. */
function made(m, input, count) {
  if (input.type === "prompt") return { ...input, turn: `t${count}` };
  if (input.type === "cancel") return { ...input, turn: m.state.turn?.id ?? `t${count - 1}` };
  if (input.type === "answer") return { ...input, request: m.state.dialog?.request.request ?? "" };
  if (!input.typed) return input;
  return m.state.busy ? { type: "typed", job: m.jobs().at(-1), typed: input.typed } : undefined;
}

Deno.test("whatever happens, no key is pressed blind, and each turn and request ends once", () => {
  const traits = fc.record({
    evidence: fc.boolean(),
    line: fc.boolean(),
    streamScreen: fc.boolean(),
  });
  const steps = fc.array(fc.tuple(anyInput, fc.constantFrom(10, 200, 3000), fc.boolean()), {
    minLength: 20,
    maxLength: 120,
  });
  const property = fc.property(traits, steps, (traits, steps) => {
    const m = machine(traits);
    for (const [count, [wanted, ms, twice]] of steps.entries()) {
      for (let times = wanted.type === "look" && twice ? 2 : 1; times > 0; times--) {
        const input = made(m, wanted, count);
        const before = m.state;
        const copy = structuredClone(before);
        m.now += ms;
        const jobs = input ? m.feed(input).flatMap(({ job }) => job ?? []) : [];
        assertEquals(before, copy, "the old state is left as it was");
        assert(jobs.length <= (before.busy ? 0 : 1), "one job at a time");
        const { reading } = m.state;
        if (jobs[0] === "prompt") assertEquals(reading, EMPTY);
        if (jobs[0] === "clear" || jobs[0] === "enter") assertEquals(reading, draft("hi"));
        if (jobs[0] === "cancel" && !traits.line) assert(/working|dialog/.test(reading.kind));
      }
    }
    m.feed({ type: "exited", description: "left", willRestart: false });
    const ids = (type, field) => m.events(type).map((event) => event[field]).sort();
    assertEquals(ids("end", "turn"), ids("prompt", "turn"));
    assertEquals(ids("resolved", "request"), ids("request", "request"));
    const events = m.effects.flatMap(({ event }) => event ?? []);
    for (const end of m.events("end")) {
      assertEquals(events.findLast(({ turn }) => turn === end.turn), end);
      const said = m.events("text").filter(({ turn }) => turn === end.turn);
      if (end.source === "exact") assertEquals(said.map(({ text }) => text).join(""), end.reply);
    }
  });
  fc.assert(property, { seed: 5, numRuns: 300 });
});
