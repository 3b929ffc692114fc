import { assertEquals } from "@std/assert";
import { ANSWERED, draft, EMPTY, machine, reported, STOP } from "./machine.ts";

const ESC = { type: "person", gesture: "cancel" };
const endings = (m) => m.events("end").map(({ result, cancelledBy }) => [result, cancelledBy]);

const EVIDENCE = {
  "the CLI has reported the prompt": [reported("hi")],
  "the CLI's record is lost": [reported("hi"), { type: "lost" }],
  "the CLI has reported nothing": [],
};

for (const [when, signals] of Object.entries(EVIDENCE)) {
  Deno.test(`a person's cancel counts before any work has shown, when ${when}`, () => {
    for (const box of [draft("hi"), draft("something else"), EMPTY]) {
      const m = machine();
      m.send("a", "hi");
      signals.forEach(m.signal);
      m.feed(ESC);
      m.shows(box, 40_000);
      assertEquals(endings(m), [["cancelled", "person"]]);
      assertEquals(m.tasks(), ["prompt"]);
    }
  });
}

Deno.test("a caller's cancel counts in a CLI that has no sign of work", () => {
  const m = machine();
  m.state = { ...m.state, traits: { ...m.state.traits, showsWork: false } };
  m.send("a", "hi");
  m.signal(reported("hi"));
  m.feed({ type: "cancel", turn: "a" });
  m.shows(EMPTY, 100);
  m.feed({ type: "typed", task: "cancel", typed: "done" });
  m.shows(EMPTY, 40_000);
  assertEquals(endings(m), [["cancelled", "caller"]]);
});

Deno.test("a key that stopped nothing leaves a turn with no sign of work to finish", () => {
  for (const stop of [STOP, ANSWERED]) {
    const m = machine();
    m.send("a", "hi");
    m.signal(reported("hi"));
    m.feed(ESC);
    m.shows(EMPTY, 8000);
    m.signal(stop);
    m.shows(EMPTY, 2000);
    assertEquals(endings(m), [["finished", undefined]]);
  }
});

Deno.test("a prompt that a person stops at once, edits and sends does not answer the caller", () => {
  const m = machine();
  m.send("a", "hi");
  m.feed(ESC);
  m.shows(draft("hi"), 2000);
  m.shows(draft("something else"), 1000);
  m.feed({ type: "person", gesture: "enter" });
  for (const signal of [reported("something else"), STOP]) m.signal(signal);
  m.shows(EMPTY, 2000);
  assertEquals(endings(m), [["cancelled", "person"], ["finished", undefined]]);
  assertEquals(m.events("end")[0].turn, "a");
});
