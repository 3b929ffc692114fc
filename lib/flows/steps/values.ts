/** Reads the values that a step names: other steps' outputs, the run's inputs, and its item. */
import { Failure } from "../../failure.ts";
import { meets } from "../file/comparison.ts";
import { parseExactJson } from "../file/exact_json.ts";
import { fieldName } from "../file/fault.ts";
import type { StoredRun } from "../journal/stored_run.ts";
import { lookUp } from "../journal/run_state.ts";
import { valueAt } from "../file/shape.ts";
import { MAX_ITEMS } from "../file/spec.ts";
import type { Binding, Condition } from "../file/spec_values.ts";
import {
  type Found,
  isContainer,
  nearestItem,
  type Round,
  type StepState,
} from "../journal/step_state.ts";
import { wholeOutput } from "./outputs.ts";
import { MAX_VALUE_BYTES } from "./text_file.ts";

/** Each item reads its fan-out's list, which must not be read from disk 10,000 times. */
const lists = new WeakMap<StepState, unknown[]>();

/** `value` as a variable holds it: text as it is, nothing for null, and anything else as JSON. */
export function asText(value: unknown): string {
  if (value === null) return "";
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** How a condition reads a value. */
interface ForTest {
  /** The round whose steps are meant. */
  round: Round;
  anyBytes: true;
}

/** All of the value that `binding` gives to `reader`. Throws if there is none, or only a part. */
export function readValue(
  run: StoredRun,
  reader: StepState,
  binding: Binding,
  { round = reader.round, anyBytes }: Partial<ForTest> = {},
): unknown {
  const { step, input, previous, path = [] } = binding;
  const pick = (whole: unknown, holder: string): unknown => {
    const value = valueAt(whole, path);
    if (value !== undefined) return value;
    throw new Failure(`${holder} has no ${fieldName(path)}`);
  };
  if (input !== undefined) {
    const { inputs, flow } = run.state;
    return pick(valueAt(inputs, [input]) ?? flow.inputs?.[input]?.default, `the input "${input}"`);
  }
  if (step === undefined) return pick(itemValue(run, reader), "the item");

  let gatheredChars = 0;
  function outputOf(found: Found): unknown {
    if (Array.isArray(found)) return found.map(outputOf);
    if (!found || !hasResult(found)) return null;
    const dir = run.attemptDir(found.step.id, found.attempt);
    const whole = isContainer(found)
      ? { rounds: found.attempt }
      : wholeOutput(found.step, dir, run.resultOf(found) ?? {}, { path, anyBytes });
    const value = valueAt(whole, path);
    if (value === undefined) {
      const missing = path.length > 0 ? `no ${fieldName(path)} in its output` : "no output on disk";
      throw new Failure(`step "${found.step.id}" has ${missing}`);
    }
    gatheredChars += asText(value).length;
    if (gatheredChars <= MAX_VALUE_BYTES) return value;
    throw new Failure(`the outputs of "${step}" come to over 64 MiB; take less with a "path"`);
  }
  return outputOf(lookUp(run.state, round, step, previous));
}

/** Runs `read`, and says in its failure which `field` of the step was being read. */
export function reading<T>(field: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof Failure ? new Failure(`${field}: ${error.message}`) : error;
  }
}

/** The values of the step's `input` by name and, inside a `forEach`, its `item`. */
export function inputsOf(run: StoredRun, state: StepState): Record<string, unknown> {
  const bindings = Object.entries("input" in state.step && state.step.input || {});
  const inputs = Object.fromEntries(
    bindings.map(([name, binding]) => [
      name,
      reading(`input "${name}"`, () => readValue(run, state, binding)),
    ]),
  );
  return nearestItem(state) ? { item: itemValue(run, state), ...inputs } : inputs;
}

/** The item of the nearest `forEach` around `step`, if there is one. */
export function itemValue(run: StoredRun, step: StepState): unknown {
  const item = nearestItem(step);
  return item && listOf(run, item.parent!)[item.index!];
}

/** The list that the step `fanOut` goes through. Throws if its value is no list. */
export function listOf(run: StoredRun, fanOut: StepState): unknown[] {
  const list = lists.get(fanOut) ?? reading("forEach", () => readList(run, fanOut));
  lists.set(fanOut, list);
  return list;
}

function readList(run: StoredRun, fanOut: StepState): unknown[] {
  const { forEach = [] } = fanOut.step;
  if (Array.isArray(forEach)) return forEach;
  const value = listValue(run, fanOut, forEach);
  const list = typeof value === "string" ? splitText(value) : value ?? [];
  if (!Array.isArray(list)) {
    throw new Failure('its value is neither a list nor text; give a "path" that leads to one');
  }
  if (list.length > MAX_ITEMS) {
    throw new Failure(`it has ${list.length} items, and the most is ${MAX_ITEMS}`);
  }
  if (fanOut.fanOut && fanOut.fanOut.items.length !== list.length) {
    throw new Failure("its list has changed on disk since the run began it");
  }
  return list;
}

/** A command with no `path` stands for the JSON that it was checked to print, or else its text. */
function listValue(run: StoredRun, fanOut: StepState, binding: Binding): unknown {
  const { step = "", previous, path } = binding;
  const source = lookUp(run.state, fanOut.round, step, previous);
  if (path || !source || Array.isArray(source) || source.step.type !== "deterministic") {
    return readValue(run, fanOut, binding);
  }
  const hasJson = valueAt(run.resultOf(source)?.output, ["json"]) !== undefined;
  return readValue(run, fanOut, { ...binding, path: [hasJson ? "json" : "stdout_tail"] });
}

/** The items of a JSON array, or else the lines that are not blank. */
function splitText(printed: string): unknown[] {
  const text = printed.replace(/^\ufeff/, "");
  try {
    const parsed = parseExactJson(text);
    if (Array.isArray(parsed)) return parsed;
  } catch {
    // It is plain text.
  }
  return text.split(/\r?\n/).filter((line) => line.trim() !== "");
}

/** Whether `condition` holds for `reader`. A loop's `until` gives the `round` that it tests. */
export function holds(
  run: StoredRun,
  reader: StepState,
  condition: Condition,
  round: Round = reader.round,
): boolean {
  const { step = "", previous, passed, path } = condition;
  if (passed !== undefined) {
    const found = stepsIn(lookUp(run.state, round, step, previous)).filter(hasResult);
    if (!passed) return found.some((each) => !hasPassed(run, each));
    return hasRun(lookUp(run.state, round, step, previous)) &&
      found.every((each) => hasPassed(run, each));
  }
  const isHuman = run.state.plan.byId.get(step)?.step.type === "human";
  const binding = isHuman && !path ? { ...condition, path: ["choice"] } : condition;
  return meets(condition, readValue(run, reader, binding, { round, anyBytes: true }));
}

/** The steps that were found, in one list. */
export function stepsIn(found: Found): StepState[] {
  if (Array.isArray(found)) return found.flatMap(stepsIn);
  return found ? [found] : [];
}

/** A fan-out has run even if its list was empty, or all its items were skipped. */
function hasRun(found: Found): boolean {
  return Array.isArray(found) || (found !== undefined && hasResult(found));
}

function hasResult({ phase }: StepState): boolean {
  return phase.is === "succeeded" || phase.is === "declined";
}

function hasPassed(run: StoredRun, step: StepState): boolean {
  if (step.step.type !== "deterministic") return step.phase.is === "succeeded";
  const code = valueAt(run.resultOf(step)?.output, ["exit_code"]);
  if (code === undefined) throw new Failure(`step "${step.step.id}" has no output on disk`);
  return code === 0;
}
