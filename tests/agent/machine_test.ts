import { assertEquals, assertMatch } from "@std/assert";
import { lookAgainIn, statusOf } from "../../lib/agent/machine/status.ts";
import { MAX_REPLY_LENGTH } from "../../lib/agent/machine/transitions.ts";
import {
  ANSWERED,
  dialog,
  draft,
  EMPTY,
  machine,
  reported,
  STOP,
  UNKNOWN,
  WORKING,
} from "./machine.ts";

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
    m.signal(reported(word));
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
  for (const signal of [reported("hi"), STOP]) m.signal(signal);
  m.shows(WORKING, 5000);
  m.signal({ type: "text", message: "2", text: "more" });
  m.signal(STOP);
  m.shows(EMPTY, 0);
  assertEquals(m.events("end").map(({ reply }) => reply), ["more"]);
});

Deno.test("an answer too quick to show as work ends the turn, unless a tool call follows", () => {
  for (const [more, ends] of [[[], 1], [[{ type: "tool", id: "t", status: "started" }], 0]]) {
    const m = machine();
    m.send("a", "hi");
    for (const signal of [reported("hi"), ANSWERED, ...more]) m.signal(signal);
    m.shows(EMPTY, 200);
    assertEquals(m.events("end").length, ends);
  }
});

Deno.test("a turn that the CLI starts by itself while a prompt is typed goes first", () => {
  const m = machine();
  m.feed({ type: "prompt", turn: "a", text: "hi" });
  m.shows(EMPTY, 0);
  m.signal(reported("a task has finished"));
  m.feed({ type: "typed", task: "prompt", typed: "abandoned" });
  m.signal({ type: "end", result: "finished" });
  m.shows(draft("hi"), 300);
  m.feed({ type: "typed", task: "clear", typed: "done" });
  m.shows(EMPTY, 300);
  assertEquals([m.tasks(), m.state.turn.id], [["prompt", "clear", "prompt"], "a"]);
});

Deno.test("the clear key is pressed once, and only on our own prompt", () => {
  for (const [left, tasks] of [["hi there", ["clear"]], ["theirs", []]]) {
    const m = machine();
    m.send("a", "hi there");
    for (const signal of [reported("hi there"), { type: "end", result: "cancelled" }]) {
      m.signal(signal);
    }
    m.shows(draft(left), 500);
    m.feed({ type: "typed", task: "clear", typed: "done" });
    m.shows(draft(left), 10_000);
    assertEquals(m.tasks().slice(1), tasks);
  }
});

Deno.test("a box that is not redrawn yet gets no clear key, which would quit an empty one", () => {
  for (const [later, tasks] of [[EMPTY, []], [draft("hi"), ["clear"]]]) {
    const m = machine();
    m.send("a", "hi");
    m.shows(draft("hi"), 500);
    m.signal(reported("hi"));
    m.signal({ type: "end", result: "failed", error: "no credit" });
    m.shows(draft("hi"), 3000);
    assertEquals(m.tasks(), ["prompt"]);
    m.shows(later, 10_000);
    assertEquals(m.tasks().slice(1), tasks);
  }
});

Deno.test("an agent that does not stop is asked again, and then the turn fails", () => {
  const m = machine();
  m.send("a", "hi");
  m.signal(reported("hi"));
  m.feed({ type: "cancel", turn: "a" });
  while (m.state.turn) {
    m.shows(WORKING, 100);
    m.feed({ type: "typed", task: "cancel", typed: "done" });
  }
  assertEquals(m.tasks().slice(1), ["cancel", "cancel", "cancel", "cancel"]);
  assertEquals(m.events("end")[0].error, "the agent did not stop when asked to");
});

Deno.test("a dialog outlasts a redraw, and one that changes is a new request", () => {
  const m = machine();
  for (const reading of [dialog("a?"), UNKNOWN, dialog("a?")]) m.shows(reading, 300);
  assertEquals([m.events("request").length, m.events("resolved").length], [1, 0]);
  m.shows(dialog("b?"), 600);
  m.feed({ type: "answer", request: m.events("request")[0].request, option: "1" });
  assertEquals([m.events("request").map(({ question }) => question), m.tasks()], [
    ["a?", "b?"],
    [],
  ]);
});

Deno.test("a reply past the limit is cut, and says so", () => {
  const m = machine();
  m.send("a", "hi");
  m.signal(reported("hi"));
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
    assertEquals(m.tasks(), []);
    m.shows(EMPTY, 4100);
    assertEquals(m.tasks(), ["prompt"]);
  }
});

Deno.test("an agent at rest is not looked at", () => {
  const m = machine();
  m.shows(EMPTY, 31_000);
  assertEquals(lookAgainIn(m.state), undefined);
});

const says = (text, message = text) => ({ type: "text", message, text });
const FINISHED = { type: "end", result: "finished" };
const REPORT = { ...reported("a task has ended"), automatic: true };
const replies = (m) => Object.fromEntries(m.events("end").map(({ turn, reply }) => [turn, reply]));

Deno.test("a turn waits for its subagents however idle the screen is, and says so", () => {
  const m = machine();
  m.send("a", "hi");
  for (const signal of [reported("hi"), says("Waiting."), { type: "delegated" }]) m.signal(signal);
  m.shows(EMPTY, 120_000);
  assertEquals(m.events("end"), []);
  assertMatch(statusOf(m.state).waiting, /subagents/);
  for (const signal of [REPORT, says("Done."), FINISHED]) m.signal(signal);
  assertEquals(replies(m), { a: "Waiting.\n\nDone." });
});

Deno.test("a turn is a person's only if a person pressed Enter", () => {
  const m = machine();
  m.shows(EMPTY, 3000);
  for (const signal of [reported("a reminder"), FINISHED]) m.signal(signal);
  m.feed({ type: "person", gesture: "enter" });
  for (const signal of [REPORT, FINISHED, reported("mine"), FINISHED]) m.signal(signal);
  assertEquals(m.events("prompt").map(({ by }) => by), ["agent", "agent", "person"]);
});

Deno.test("a turn that the CLI starts just as a prompt is entered does not answer that prompt", () => {
  const m = machine();
  m.send("a", "hi");
  for (const signal of [REPORT, says("Noted."), FINISHED]) m.signal(signal);
  for (const signal of [reported("hi"), says("Hello."), FINISHED]) m.signal(signal);
  assertEquals(replies(m), { "id-1": "Noted.", a: "Hello." });
});

Deno.test("text that the CLI did not keep is taken back, and a change of spaces is not", () => {
  const m = machine();
  m.send("a", "hi");
  for (const signal of [reported("hi"), says("One.\n"), says("Two, cut"), says("Two.")]) {
    m.signal(signal);
  }
  m.signal({ type: "messages", texts: ["One.", "Two, cut", "Two."] });
  assertEquals(m.events("retract"), []);
  m.signal({ type: "messages", texts: ["One.", "Two."] });
  m.signal(FINISHED);
  assertEquals(m.events("retract").map(({ keep }) => keep), [6]);
  assertEquals(replies(m), { a: "One.\n\nTwo." });
});

Deno.test("when the CLI's record breaks off, the turn fails, and the screen is not its reply", () => {
  const m = machine();
  m.send("a", "hi");
  m.signal(reported("hi"));
  m.shows(WORKING, 100);
  m.shows(EMPTY, 5000, "╭──╮");
  const [{ result, reply }] = m.events("end");
  assertEquals({ result, reply }, { result: "failed", reply: "" });
});

Deno.test("each screen on which nothing can be typed is explained within five seconds", () => {
  for (const reading of [WORKING, UNKNOWN, { ...UNKNOWN, text: "" }, { kind: "login" }]) {
    const m = machine();
    m.shows(reading, 5000);
    const { waiting, reason } = statusOf(m.state);
    assertMatch(waiting ?? reason, /busy|no input|signed in/);
  }
});

Deno.test("a form that a person has touched is left to them", () => {
  const m = machine();
  const questions = [{ text: "Which?", choices: [{ label: "One" }] }];
  const form = { ...dialog("Which?"), approval: false, isForm: true };
  m.send("a", "hi");
  m.signal(reported("hi"));
  m.signal({ type: "tool", id: "t", name: "ask", status: "started", questions });
  m.shows(form, 300);
  const [{ request }] = m.events("request");
  for (const wrong of [{ option: "2" }, { option: "1", text: "a" }, { option: "1,2", text: "a" }]) {
    m.feed({ type: "answer", request, ...wrong });
  }
  m.feed({ type: "person", gesture: "move" });
  m.feed({ type: "answer", request, option: "1" });
  m.shows(form, 3000);
  assertEquals(m.tasks(), ["prompt"]);
  assertMatch(statusOf(m.state).reason, /half answered/);
});

Deno.test("a prompt that the CLI puts back in its box unreported is sent again, and gets no old text", () => {
  const m = machine();
  m.send("a", "first");
  for (const signal of [reported("first"), { type: "end", result: "cancelled" }]) m.signal(signal);
  m.send("b", "second");
  m.shows(WORKING, 2500);
  m.shows(draft("second"), 2500, "Operation cancelled by user");
  m.feed({ type: "typed", task: "clear", typed: "done" });
  m.shows(EMPTY, 300);
  m.feed({ type: "typed", task: "prompt", typed: "done" });
  for (const signal of [reported("second"), says("Two."), FINISHED]) m.signal(signal);
  assertEquals(m.tasks(), ["prompt", "prompt", "clear", "prompt"]);
  assertEquals(replies(m), { a: "", b: "Two." });
});
