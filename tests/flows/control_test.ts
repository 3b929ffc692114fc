/** Plays random runs of loops, groups, fan-outs and questions against the fold and the scheduler. */
import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { controlEntry } from "../../lib/flows/steps/control.ts";
import { resumeEntries } from "../../lib/flows/runner/resume.ts";
import { dispositionOf, nextMove } from "../../lib/flows/journal/schedule.ts";
import { apply, fold } from "../../lib/flows/journal/state.ts";
import { childrenOf, isContainer, isDone, outwards } from "../../lib/flows/journal/step_state.ts";

const { list } = fc.letrec((tie) => ({
  list: fc.array(tie("shape"), { minLength: 1, maxLength: 3 }),
  shape: fc.record({
    needs: fc.array(fc.nat(), { maxLength: 2 }),
    items: fc.option(fc.nat(4), { freq: 2, nil: undefined }),
    maxParallel: fc.integer({ min: 1, max: 2 }),
    tests: fc.option(fc.boolean(), { freq: 2, nil: undefined }),
    kind: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom({ type: "deterministic" }, { type: "deterministic" }, { type: "human" }),
      fc.record({ type: fc.constantFrom("loop", "group"), steps: tie("list") }),
    ),
  }),
}));

/** Gives the shapes ids, and references to earlier steps of their list. */
function stepsOf(shapes, prefix = "s") {
  const steps = [];
  for (const [index, { needs, items, maxParallel, tests, kind }] of shapes.entries()) {
    const step = { id: `${prefix}_${index}`, type: kind.type };
    if (index > 0) step.dependsOn = needs.map((n) => steps[n % index].id);
    if (items !== undefined) Object.assign(step, { forEach: Array(items).fill(0), maxParallel });
    if (index > 0 && tests !== undefined) step.when = { step: steps.at(-1).id, passed: tests };
    if (kind.steps) step.steps = stepsOf(kind.steps, step.id);
    if (kind.type === "loop") {
      Object.assign(step, { until: { step: step.steps[0].id, passed: true }, maxIterations: 3 });
    }
    steps.push(step);
  }
  return steps;
}

/** A run in memory, in which `roll` chooses which attempt ends next, and how. */
class Simulation {
  constructor(steps, capacity, roll) {
    const payload = { flow: { version: "0.1.0", steps }, file: "f", cwd: "/" };
    this.entries = [{ seq: 1, at_ms: 0, entry_type: "run.spawned", payload }];
    this.state = fold(this.entries);
    this.attemptDir = () => "";
    this.capacity = capacity;
    this.roll = roll;
  }

  resultOf({ resultSeq }) {
    return this.entries[resultSeq - 1]?.payload;
  }

  record(draft) {
    this.entries.push({ ...draft, seq: this.entries.length + 1, at_ms: 0 });
    apply(this.state, this.entries.at(-1));
    this.assertWithinLimits();
  }

  assertWithinLimits() {
    const { running, asking } = this.state;
    assert(running.size <= this.capacity);
    const items = [...running, ...asking].flatMap((step) => [...outwards(step)])
      .filter(({ index }) => index !== undefined);
    for (const [fanOut, busy] of Map.groupBy(new Set(items), ({ parent }) => parent)) {
      assert(busy.length <= fanOut.step.maxParallel, `${fanOut.step.id} is over its limit`);
    }
  }

  playToEnd() {
    while (true) {
      const move = nextMove(this.state, 0, this.capacity);
      if (move.do === "end") return this.record(move.entry);
      if (move.do === "start") this.start(move.step);
      else this.finishOne();
    }
  }

  start(state) {
    const { step, attempt, declared, round, phase } = state;
    assert(phase.is === "pending" || phase.is === "open", `${step.id} is ${phase.is}`);
    for (const need of declared.needs.keys()) {
      const before = round.steps.get(need);
      const asksForNo = declared.step.when?.step === need.step.id && !declared.step.when.passed;
      assert(isDone(before) || (asksForNo && before.step.type === "human"), `${step.id} is early`);
    }
    const started = { entry_type: "step.attempt.started", step_id: step.id, payload: {} };
    this.record(controlEntry(this, state) ?? { ...started, attempt: attempt + 1 });
  }

  finishOne() {
    const open = [...this.state.running, ...this.state.asking];
    const state = open[this.roll() % open.length];
    const unlucky = state.step.type === "human" ? "declined" : "timeout";
    const completionReason = this.roll() % 5 === 0 ? unlucky : "success";
    const output = {
      exit_code: this.roll() % 2,
      choice: completionReason === "declined" ? "no" : "yes",
    };
    const payload = { completionReason, output, ...dispositionOf(state, completionReason, 0, 0.5) };
    const { step, attempt } = state;
    this.record({ entry_type: "step.completed", step_id: step.id, attempt, payload });
  }

  /** Decides about each step at the top that is stuck. */
  decide() {
    const stuck = [...this.state.top.steps.values()]
      .filter((step) => !isDone(step) && step.phase.is !== "pending");
    const decisions = Object.fromEntries(
      stuck.map(({ step }) => [step.id, this.roll() % 3 ? "rerun" : "skip"]),
    );
    assert(stuck.length > 0, `the run is ${this.state.status}, yet nothing can be decided`);
    for (const draft of resumeEntries(this, { decisions })) this.record(draft);
  }
}

const phases = (state) => [...state.steps].map(([id, { phase }]) => `${id} ${phase.is}`);

Deno.test("any nesting keeps order and limits, repeats nothing, and can be brought to an end", async () => {
  const reached = new Set();
  await fc.assert(
    fc.property(list, fc.integer({ min: 1, max: 4 }), fc.nat(), (shapes, capacity, seed) => {
      let last = seed % 2_147_483_646 + 1;
      const roll = () => last = last * 48_271 % 2_147_483_647;
      const run = new Simulation(stepsOf(shapes), capacity, roll);
      for (run.playToEnd(); run.state.status !== "succeeded"; run.playToEnd()) {
        reached.add(run.state.status);
        assertEquals(run.state.steps.values().filter(({ busy }) => busy !== 0).toArray(), []);
        run.decide();
      }
      const succeeded = new Set();
      for (const { entry_type, step_id, payload } of run.entries) {
        reached.add(entry_type);
        assert(!succeeded.has(step_id), `${step_id} went on after it had succeeded`);
        if (step_id && payload.completionReason === "success") succeeded.add(step_id);
      }
      for (const step of run.state.steps.values()) {
        if (step.step.id.split(".").length > 3) reached.add("three levels");
        if (!isContainer(step) || step.phase.is !== "succeeded") continue;
        assert(childrenOf(step).every((child) => isDone(child) || child.phase.is === "declined"));
      }
      assertEquals(phases(fold(run.entries)), phases(run.state));
    }),
    { seed: 1, numRuns: 400 },
  );
  const wanted = ["failed", "declined", "step.skipped", "step.fanned_out", "three levels"];
  assertEquals(wanted.filter((each) => !reached.has(each)), []);
});
