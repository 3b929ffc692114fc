import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { dispositionOf, nextMove } from "../../lib/flows/journal/schedule.ts";
import { apply, fold } from "../../lib/flows/journal/state.ts";

function spawned(steps) {
  const flow = { version: "0.1.0", steps };
  return { seq: 1, at_ms: 0, entry_type: "run.spawned", payload: { flow, file: "f", cwd: "/" } };
}

/** Plays a run in which `dice` choose which attempt ends next, and how. */
function simulate(steps, capacity, dice) {
  const entries = [spawned(steps)];
  const state = fold(entries);
  let now = 0;
  const record = (draft) => {
    entries.push({ ...draft, seq: entries.length + 1, at_ms: now });
    apply(state, entries.at(-1));
  };
  for (let move; (move = nextMove(state, now, capacity)).do !== "end" || record(move.entry);) {
    if (move.do === "start") {
      const { step, attempt } = move.step;
      for (const id of step.dependsOn) assertEquals(state.steps.get(id).phase.is, "succeeded");
      record({
        entry_type: "step.attempt.started",
        step_id: step.id,
        attempt: attempt + 1,
        payload: {},
      });
      assert(state.running.size <= capacity);
    } else if (state.running.size === 0) now = move.untilMs;
    else {
      const die = dice.next().value;
      const step = [...state.running][die % state.running.size];
      const completionReason = ["timeout", "unknown", "interrupted"][die % 7] ?? "success";
      const payload = { completionReason, ...dispositionOf(step, completionReason, now, 0.5) };
      record({
        entry_type: "step.completed",
        step_id: step.step.id,
        attempt: step.attempt,
        payload,
      });
    }
  }
  return { state, entries };
}

const graphs = fc.array(
  fc.tuple(fc.array(fc.nat(), { maxLength: 3 }), fc.integer({ min: 1, max: 3 })),
  { minLength: 1 },
)
  .map((rows) =>
    rows.map(([needs, maxIterations], i) => ({
      id: `s${i}`,
      dependsOn: i === 0 ? [] : needs.map((n) => `s${n % i}`),
      maxIterations,
    }))
  );

Deno.test("any run keeps order, capacity and attempt limits, and ends with nothing left to do", async () => {
  const dice = fc.array(fc.nat(1000), { minLength: 40, maxLength: 40 });
  await fc.assert(
    fc.property(graphs, fc.integer({ min: 1, max: 4 }), dice, (steps, capacity, dice) => {
      const { state, entries } = simulate(
        steps,
        capacity,
        [...dice, ...Array(99).fill(6)].values(),
      );
      const phase = (id) => state.steps.get(id).phase.is;
      for (const { id, dependsOn, maxIterations } of steps) {
        const ends = entries.filter((e) => e.step_id === id && e.entry_type === "step.completed")
          .map((e) => e.payload.completionReason).filter((reason) => reason !== "interrupted");
        assert(!ends.slice(0, -1).includes("success"));
        assertEquals(ends.length > 0, dependsOn.every((need) => phase(need) === "succeeded"));
        const expected =
          { success: "succeeded", timeout: "failed", unknown: "parked" }[ends.at(-1)];
        assertEquals(phase(id), expected ?? "pending");
        if (expected === "failed" || expected === "parked") {
          assertEquals(ends.length, maxIterations);
        } else assert(ends.length <= maxIterations);
      }
      const worst = ["parked", "failed"].find((is) => steps.some(({ id }) => phase(id) === is));
      assertEquals(state.status, worst ?? "succeeded");
    }),
    { seed: 1, numRuns: 300 },
  );
});

Deno.test("backoff starts at 100 ms and doubles to 60 s, with 20% jitter", () => {
  const wait = (failures, random) => {
    const step = { step: { maxIterations: 100 }, attemptsLeft: 100 - failures };
    return dispositionOf(step, "timeout", 0, random).next_attempt_at_ms;
  };
  assertEquals([0, 1, 2, 9, 10, 50].map((n) => wait(n, 0.5)), [
    100,
    200,
    400,
    51_200,
    60_000,
    60_000,
  ]);
  assertEquals([wait(0, 0), wait(0, 1)], [80, 120]);
});

Deno.test("a retry waits for its time, unless the clock was set back", () => {
  const payload = { completionReason: "timeout", disposition: "retry", next_attempt_at_ms: 1e6 };
  const state = fold([
    spawned([{ id: "a", maxIterations: 2 }]),
    { entry_type: "step.completed", step_id: "a", payload },
  ]);
  assertEquals(nextMove(state, 1e6 - 1, 1), { do: "wait", untilMs: 1e6 });
  assertEquals([nextMove(state, 1e6, 1).do, nextMove(state, 0, 1).do], ["start", "start"]);
});
