import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { attachCode } from "../../cli/exit_codes.ts";
import { begin, step } from "../../lib/attach/machine.ts";
import { decode, encode } from "../../lib/bytes.ts";
import { KeySplitter } from "../../lib/terminal/keys.ts";
import { runs } from "../terminal/streams.ts";

const POLICY = { mode: "drive", prefix: 0x1d, reconnectMs: 20_000, maxBackoffMs: 750 };

/** Runs the machine with a clock and its one timer, as the shell does. */
class Run {
  now = 0;
  effects = [];

  constructor(policy = POLICY, framed = true) {
    this.policy = policy;
    this.#apply(begin(0, framed));
  }

  dispatch(event) {
    if (event.type === "timer") this.now = Math.max(this.now, this.due);
    if (event.text) event = { ...event, keys: new KeySplitter().push(encode(event.text)) };
    return this.#apply(
      step(this.policy, this.state, { at: ++this.now, random: 0.5, cause: "test", ...event }),
    );
  }

  #apply([state, effects]) {
    this.state = state;
    this.effects.push(...effects);
    for (const { type, ms } of effects) if (type === "timer") this.due = this.now + ms;
    return effects;
  }
}

const endings = fc.oneof(
  fc.record({
    reason: fc.constant("exited"),
    code: fc.constantFrom(0, 1),
    signal: fc.constant(null),
  }),
  fc.record({
    reason: fc.constantFrom("exited", "stopped", "timeout"),
    code: fc.constant(null),
    signal: fc.constant(9),
  }),
);
const transport = fc.oneof(
  fc.record({ type: fc.constant("timer"), heard: fc.boolean(), blocked: fc.boolean() }),
  fc.record({ type: fc.constant("lost"), random: fc.double({ min: 0, max: 1, noNaN: true }) }),
  fc.record({ type: fc.constant("connected"), framed: fc.boolean() }),
  fc.record({ type: fc.constant("pong"), id: fc.nat(10_000) }),
);
const events = fc.oneof(
  { weight: 40, arbitrary: transport },
  {
    weight: 12,
    arbitrary: fc.record({
      type: fc.constant("keys"),
      text: fc.constantFrom("a", "d", "h", "\r", "\x1d", "\x03"),
    }),
  },
  { weight: 1, arbitrary: fc.record({ type: fc.constant("ended"), ending: endings }) },
  {
    weight: 1,
    arbitrary: fc.constantFrom({ type: "signal", signal: "SIGTERM" }, {
      type: "refused",
      message: "no",
    }),
  },
);
const policies = fc.record({
  mode: fc.constantFrom("view", "drive", "passthrough"),
  reconnectMs: fc.nat(5000),
})
  .map((chosen) => ({ ...POLICY, ...chosen }));

Deno.test("exit 0 needs a detach key or a clean end, whatever else happens", async () => {
  const codes = new Set();
  const property = fc.property(
    policies,
    fc.array(events, { maxLength: 80, size: "max" }),
    (policy, all) => {
      const run = new Run(policy);
      let lastKey;
      for (const event of all) {
        const wasUp = run.state.link.is === "up";
        run.dispatch(event);
        if (run.state.exit) {
          const intent = (lastKey === "\x1d" && event.text === "d") ||
            (event.text === "\x03" && (policy.mode === "view" || !wasUp));
          const cleanEnd = event.ending?.code === 0 || event.ending?.reason === "stopped";
          assertEquals(attachCode(run.state.exit) === 0, intent || cleanEnd);
          return void codes.add(attachCode(run.state.exit));
        }
        lastKey = event.text ?? lastKey;
      }
    },
  );
  await fc.assert(property, runs(2000));
  assertEquals([...codes].sort((a, b) => a - b), [0, 1, 75, 77, 143]);
});

Deno.test("input is sent only while connected and never from view, and a timer always runs", async () => {
  const property = fc.property(
    policies,
    fc.array(events, { maxLength: 80, size: "max" }),
    (policy, all) => {
      const run = new Run(policy);
      for (const event of all) {
        const [before, ended] = [run.state.link.is, run.state.exit];
        const types = run.dispatch(event).map(({ type }) => type);
        if (ended) assertEquals(types, []);
        if (before !== "up" || policy.mode === "view") assert(!types.includes("input"));
        if (types.includes("dial")) assertEquals(before, "waiting");
        if (!run.state.exit && (event.type === "timer" || before !== run.state.link.is)) {
          assert(types.includes("timer"));
        }
      }
    },
  );
  await fc.assert(property, runs(1000));
});

Deno.test("recovery starts at once, backs off with jitter to its bound, and ends at the timeout", () => {
  for (const [random, share] of [[0, 0.5], [1, 1]]) {
    const run = new Run();
    const waits = [];
    while (!run.state.exit) {
      waits.push(run.dispatch({ type: "lost", random }).at(-1).ms);
      run.dispatch({ type: "timer" });
    }
    assertEquals(waits.slice(0, 8), [0, 50, 100, 200, 400, 750, 750, 750].map((ms) => ms * share));
    assertEquals([run.state.exit.reason, Math.round(run.now / 100)], ["exhausted", 200]);
  }
});

Deno.test("a plain server that keeps hanging up is not dialled for ever", () => {
  const run = new Run(POLICY, false);
  for (let round = 0; round < 100 && !run.state.exit; round++) {
    for (const type of ["lost", "timer", "connected"]) run.dispatch({ type, framed: false });
  }
  assertEquals(run.state.exit?.reason, "exhausted");
});

Deno.test("missed heartbeats start recovery, unless the terminal is what holds reading up", () => {
  const beatsUntilLost = (timer) => {
    const run = new Run();
    for (let beats = 1; beats < 50; beats++) {
      run.dispatch({ type: "timer", ...timer });
      if (run.state.link.is !== "up") return beats;
    }
  };
  assertEquals([{}, { heard: true }, { blocked: true }].map(beatsUntilLost), [4, 8, undefined]);
});

Deno.test("keys are in doubt only if no later ping was answered", () => {
  const doubtful = (pongId) => {
    const run = new Run();
    run.dispatch({ type: "keys", text: "x", at: 100 });
    run.dispatch({ type: "pong", id: pongId });
    run.dispatch({ type: "lost" });
    return run.state.losses.doubtful;
  };
  assertEquals([99, undefined, 101].map(doubtful), [true, true, false]);
});

Deno.test("keys before a detach in the same read reach the child, and those after do not", () => {
  const run = new Run();
  const [{ bytes }] = run.dispatch({ type: "keys", text: "ls\r\x1dhé\x1ddexit\r" });
  assertEquals([decode(bytes), run.state.exit], ["ls\ré", { reason: "detached" }]);
});
