/** What an attempt is told: its inputs, and why the attempt before it failed. */
import { join } from "node:path";
import { Failure } from "../../failure.ts";
import type { Completion } from "../journal/entries.ts";
import type { StoredRun } from "../journal/stored_run.ts";
import { fitsArgument, MAX_ARGUMENT_BYTES } from "../file/spec_values.ts";
import type { StepState } from "../journal/step_state.ts";
import { inputsOf } from "./values.ts";

/** Holds the ends of both streams of a gate, and is small beside the limit on an argument. */
const MAX_FEEDBACK_CHARS = 16_000;

/** What an attempt is told beyond its step's own text. */
export interface Briefing {
  /** The step's inputs as JSON, and a file that holds the same. */
  input?: { json: string; file: string };
  feedback?: string;
}

/** Gathers the briefing of the step's current attempt. Throws if an input does not exist. */
export function brief(run: StoredRun, state: StepState): Briefing {
  const feedback = feedbackFrom(run.resultOf(state));
  const inputs = inputsOf(run, state);
  if (Object.keys(inputs).length === 0) return { feedback };
  const json = JSON.stringify(inputs);
  const file = join(run.attemptDir(state.step.id, state.attempt), "input.json");
  Deno.writeTextFileSync(file, json, { mode: 0o600 });
  return { input: { json, file }, feedback };
}

function feedbackFrom(previous: Completion | undefined): string | undefined {
  if (!previous) return undefined;
  const { detail = previous.completionReason, stderr_tail = "", stderr_bytes } = previous;
  const heading = stderr_bytes === undefined
    ? ""
    : `[the end of ${stderr_bytes} bytes of stderr]\n`;
  const text = `${detail}\n${heading}${stderr_tail}`;
  const cut = text.length > MAX_FEEDBACK_CHARS ? "\n[the rest is left out]" : "";
  return text.slice(0, MAX_FEEDBACK_CHARS).replaceAll("\0", "").trim().toWellFormed() + cut;
}

/** The variables that carry a briefing to a command. Those of an outer flow are removed. */
export function commandVariables(
  { input, feedback }: Briefing,
): Record<string, string | undefined> {
  return {
    FLOWS_INPUT: input && fitsArgument(input.json) ? input.json : undefined,
    FLOWS_INPUT_FILE: input?.file,
    FLOWS_FEEDBACK: feedback,
  };
}

/** Throws if `command` would look in `FLOWS_INPUT` for inputs that do not fit there. */
export function checkInputReaches(command: string, { input }: Briefing): void {
  if (!input || fitsArgument(input.json) || command.includes("FLOWS_INPUT_FILE")) return;
  throw new Failure(
    `the inputs are over ${MAX_ARGUMENT_BYTES} bytes, too large for FLOWS_INPUT; ` +
      'have the command read "$FLOWS_INPUT_FILE"',
  );
}

/** `text` with the briefing appended and, if there is one, the schema that the reply must match. */
export function promptFor(
  text: string,
  { input, feedback }: Briefing,
  schema?: object,
  { mayNameFile = true } = {},
): string {
  const compose = (inputs: string | undefined): string =>
    [
      text,
      inputs,
      schema && `Reply with only JSON that matches this JSON Schema:\n${JSON.stringify(schema)}`,
      feedback && `The previous attempt failed: ${feedback}`,
    ].filter(Boolean).join("\n\n");
  const whole = compose(input && `Inputs, as JSON:\n${input.json}`);
  if (!input || !mayNameFile || fitsArgument(whole)) return whole;
  return compose(`Inputs, as JSON, are in the file ${input.file}`);
}

/** `prompt` as an argument that no program takes for an option. Throws if it is too long. */
export function asArgument(prompt: string): string {
  if (fitsArgument(prompt)) return prompt.startsWith("-") ? ` ${prompt}` : prompt;
  throw new Failure(
    `the instruction is over ${MAX_ARGUMENT_BYTES} bytes, too long for an argument; ` +
      "put the text in a file and name that",
  );
}
