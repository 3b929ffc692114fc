import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { NO_PREDICTION, predict, predictedText } from "../../lib/attach/prediction.ts";
import { needsSample, UNMEASURED, withSample } from "../../lib/attach/round_trip.ts";
import { runs } from "../terminal/streams.ts";

const ROUND_TRIP = 100;

/** Plays steps from the prompt `$ `, a millisecond apart, and gives what is shown after each. */
function shown(...steps) {
  let state = predict(NO_PREDICTION, { type: "output", line: "$ " }, ROUND_TRIP);
  let at = 0;
  return steps.map((step) => {
    const event = typeof step === "number" ? { type: "timer" } : step;
    at += typeof step === "number" ? step : 1;
    return predictedText(state = predict(state, { ...event, at }, ROUND_TRIP));
  });
}

const keys = (text) => ({ type: "typed", text });
const line = (line) => ({ type: "output", line });
const ECHOED = [keys("a"), line("$ a")];
const afterEcho = (...steps) => shown(...ECHOED, ...steps).slice(ECHOED.length);

Deno.test("characters show from a line's first echo on, each until its own", () => {
  assertEquals(
    shown(keys("ab"), line("$ a"), keys("c"), line("$ ab"), line("$ abc"), keys(" ")),
    ["", "b", "bc", "c", "", " "],
  );
});

Deno.test("what was shown before Enter stays, and what follows it is not shown", () => {
  assertEquals(afterEcho(keys("bc\rde"), line("$ ab"), line("$ abc"), keys("f")), [
    "bc",
    "c",
    "",
    "",
  ]);
});

Deno.test("a late echo does not vouch for a password that starts with the same letter", () => {
  assertEquals(shown(keys("s\r"), 200, keys("secret"), line("$ s"), keys("!")).join(""), "");
});

Deno.test("neither a completion nor a mask passes for an echo", () => {
  assertEquals(shown(keys("\t\r"), keys("secret"), line("$ s"), keys("!")).join(""), "");
  assertEquals(shown(keys("*secret"), line("$ *"), line("$ **"), keys("!")).join(""), "");
});

Deno.test("a prediction is rolled back by other output, by silence and by a lost link", () => {
  for (const upset of [line("$ aX"), line("Password: "), 700, { type: "doubt" }]) {
    assertEquals(afterEcho(keys("b"), upset, keys("c")), ["b", "", ""]);
  }
});

Deno.test("a redraw hides predictions, and keys typed without a cursor never show", () => {
  assertEquals(afterEcho(keys("bc"), line(undefined), line("$ ab")), ["bc", "", "c"]);
  assertEquals(afterEcho(line(undefined), keys("secret"), line("$ a"), keys("b")).join(""), "");
});

Deno.test("prediction returns after an edit, without a pause in the typing", () => {
  assertEquals(
    afterEcho(keys("\x7fx"), line("$ "), keys("yz"), line("$ x"), line("$ xy"), keys("!")),
    ["", "", "", "", "z", "z!"],
  );
});

/**
 * Types `lines` at a program that echoes some of them, with any gaps between keys and any delays.
 * Gives the events in the order that the client meets them.
 */
function conversation(lines, gaps, delays) {
  const events = [];
  let [at, arrival, count, text] = [0, 0, 0, "$ "];
  const output = (line) => {
    arrival = Math.max(arrival, at + delays[count % delays.length]);
    events.push({ type: "output", line: text = line, at: arrival });
  };
  for (const [i, { typed, echo }] of lines.entries()) {
    for (const char of `${typed}\r`) {
      at += gaps[count++ % gaps.length];
      events.push({ type: "typed", text: char, at, secret: echo !== "plain" });
      if (char === "\r") ["", lines[i + 1]?.prompt ?? ""].forEach(output);
      else if (echo !== "none") output(text + (echo === "mask" ? "*" : char));
    }
  }
  return events.sort((a, b) => a.at - b.at);
}

Deno.test("nothing typed at a prompt without echo is shown, however keys and output interleave", async () => {
  const lines = fc.array(
    fc.record({
      prompt: fc.constantFrom("$ ", "Password: ", ""),
      typed: fc.string({ unit: fc.constantFrom(..."abP *"), maxLength: 6 }),
      echo: fc.constantFrom("plain", "plain", "none", "mask"),
    }),
    { maxLength: 6 },
  );
  const times = (max) => fc.array(fc.integer({ min: 1, max }), { minLength: 1 });
  let predictions = 0;
  await fc.assert(
    fc.property(lines, times(200), times(900), (lines, gaps, delays) => {
      let state = predict(NO_PREDICTION, line("$ "), ROUND_TRIP);
      const secret = new Set();
      for (const event of conversation(lines, gaps, delays)) {
        if (event.secret) secret.add(event.at);
        state = predict(state, event, ROUND_TRIP);
        assertEquals(state.strokes.filter(({ at, shown }) => shown && secret.has(at)), []);
        predictions += predictedText(state).length;
      }
    }),
    runs(3000),
  );
  assert(predictions > 0);
});

Deno.test("a link is slow when every recent round trip passes 30 ms, and until one is under 20", () => {
  const judged = (...samples) => samples.reduce(withSample, UNMEASURED);
  assertEquals([judged(150).slow, needsSample(judged(150))], [false, true]);
  assertEquals([judged(31, 31, 31).slow, needsSample(judged(31, 31, 31))], [true, false]);
  assertEquals([judged(500, 1, 500, 500).slow, needsSample(judged(500, 1))], [false, false]);
  assertEquals([judged(40, 40, 40, 25).slow, judged(40, 40, 40, 19).slow], [true, false]);
});
