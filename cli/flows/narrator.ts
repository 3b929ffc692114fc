/** Puts journal entries into words, for a live run and for a replay. */
import { conditionText } from "../../lib/flows/file/drawing.ts";
import type { Completion, Entry, EntryOf } from "../../lib/flows/journal/entries.ts";
import type { StoredRun } from "../../lib/flows/journal/stored_run.ts";
import { stepOf } from "../../lib/flows/journal/run_state.ts";
import { textFileOf } from "../../lib/flows/steps/outputs.ts";
import { printable, printableLines } from "../../lib/terminal/printable.ts";
import { count, duration, paint } from "./wording.ts";

/** How much of a failure's evidence a live run shows. A replay shows all. */
const LIVE_LINES = 10;
const LIVE_CHARS = 2_000;

const RUN_ENDS = {
  success: "succeeded",
  step_failed: "failed",
  declined: "was declined",
  budget_exceeded: "exceeded its budget",
};

/** Tells the entries of one run, in order. */
export class Narrator {
  readonly #run: StoredRun;
  readonly #outputs: boolean;
  readonly #startedMs = new Map<string, number>();

  /** With `outputs`, every output is shown whole; without, only the end of a failed one. */
  constructor(run: StoredRun, { outputs }: { outputs: boolean }) {
    this.#run = run;
    this.#outputs = outputs;
    for (const { step, phase } of run.state.steps.values()) {
      if ("sinceMs" in phase) this.#startedMs.set(step.id, phase.sinceMs);
    }
  }

  /** A headline and, indented below it, any text that goes with it. All of it is printable. */
  tell(entry: Entry): string[] {
    const run = `run ${this.#run.id}`;
    switch (entry.entry_type) {
      case "run.spawned": {
        const { flow, file, reuse } = entry.payload;
        const steps = count(this.#run.state.plan.all.length, "step");
        const reusing = reuse ? `, reusing ${reuse}` : "";
        return [printable(`${run} started: ${flow.name ?? file}, ${steps}${reusing}`)];
      }
      case "run.resumed": {
        const allowed = entry.payload.allow_human_influenced?.join(", ");
        return [
          printable(`${run} resumed${allowed ? `, allowing human influence on ${allowed}` : ""}`),
        ];
      }
      case "run.interrupted":
        return [`${run} interrupted; stopping its steps`];
      case "run.parked":
        return this.#outputs ? [`${run} parked`] : [];
      case "run.completed":
        return this.#outputs ? [`${run} ${RUN_ENDS[entry.payload.completionReason]}`] : [];
      case "step.attempt.started":
        this.#startedMs.set(entry.step_id, entry.at_ms);
        return [
          `> ${entry.step_id} started${entry.attempt > 1 ? `, attempt ${entry.attempt}` : ""}`,
        ];
      case "step.fanned_out":
        this.#startedMs.set(entry.step_id, entry.at_ms);
        return [`> ${entry.step_id} started, for ${count(entry.payload.items, "item")}`];
      case "step.round.started": {
        if (entry.attempt === 1) this.#startedMs.set(entry.step_id, entry.at_ms);
        const isLoop = stepOf(this.#run.state, entry.step_id).step.type === "loop";
        return [`> ${entry.step_id} started${isLoop ? `, round ${entry.attempt}` : ""}`];
      }
      case "step.skipped": {
        const { when = {} } = stepOf(this.#run.state, entry.step_id).step;
        const reason = `${entry.step_id} skipped: it runs when ${conditionText(when)}`;
        return [`${paint("yellow", "-")} ${printable(reason)}`];
      }
      case "step.approval": {
        const { text = "", option, label = `option ${option}`, by } = entry.payload;
        const headline = printable(`> ${entry.step_id}: "${label}" was chosen, by ${by}`);
        return [headline, ...this.#outputs ? quoted(text) : []];
      }
      case "step.decided":
        return [`> ${entry.step_id}: a person decided to ${entry.payload.decision} it`];
      case "step.completed":
        return this.#completed(entry);
    }
  }

  #completed(entry: EntryOf<"step.completed">): string[] {
    const completion = this.#run.completion(entry);
    const { completionReason, detail = "", stderr_tail = "" } = completion;
    const [cause, ...evidence] = detail.split("\n");
    const elapsed = duration(entry.at_ms - (this.#startedMs.get(entry.step_id) ?? entry.at_ms));
    const retryAt = completion.next_attempt_at_ms;
    const { reused_from, answered_by, output } = completion;
    const { step } = stepOf(this.#run.state, entry.step_id);
    const exitCode = step.type === "deterministic" && Object(output).exit_code;
    const isRed = completionReason === "success" && Boolean(exitCode);
    const [sign, verb] = isRed ? [paint("yellow", "!"), "ended"] : verdictOf(completion);
    const headline = [
      `${entry.step_id} ${reused_from ? `reused from ${reused_from}` : `${verb} after ${elapsed}`}`,
      answered_by && `: "${Object(output).choice}", answered by ${answered_by}`,
      isRed && `: exited with ${exitCode}`,
      cause && completionReason !== "interrupted" && `: ${cause.replace(/:$/, "")}`,
      retryAt && `; next attempt in ${duration(retryAt - entry.at_ms)}`,
      completion.human_intervention && " [human intervention]",
    ].filter(Boolean).join("");

    const texts = [this.#outputText(entry.step_id, completion), stderr_tail, evidence.join("\n")];
    const text = texts.map((each) => each.trimEnd()).filter(Boolean).join("\n");
    const quiet = ["success", "interrupted", "declined"].includes(completionReason);
    const body = this.#outputs
      ? [
        ...caveats(completion, textFileOf(step, this.#run.attemptDir(step.id, entry.attempt))),
        ...quoted(text),
      ]
      : quiet
      ? []
      : quoted(text.slice(-LIVE_CHARS)).slice(-LIVE_LINES);
    return [`${sign} ${printable(headline)}`, ...body];
  }

  #outputText(step: string, { output }: Completion): string {
    if (output === undefined || typeof output === "string") return output ?? "";
    const { type } = stepOf(this.#run.state, step).step;
    if (type === "human") return Object(output).note ?? "";
    return type === "deterministic"
      ? String(Object(output).stdout_tail)
      : JSON.stringify(output, null, 2);
  }
}

function verdictOf({ completionReason, disposition }: Completion): [sign: string, verb: string] {
  if (completionReason === "success") return [paint("green", "✓"), "succeeded"];
  if (completionReason === "interrupted") return [paint("yellow", "-"), "was interrupted"];
  if (completionReason === "declined") return [paint("yellow", "-"), "was declined"];
  if (disposition === "park") return [paint("yellow", "?"), "is parked"];
  return [paint("red", "✗"), completionReason === "unknown" ? "was lost" : "failed"];
}

function caveats(completion: Completion, textFile: string): string[] {
  return [
    completion.output_withheld && "its output is kept beside the journal, as it may echo typing",
    completion.output_truncated &&
    printable(`this is the end of its output; all of it is in ${textFile}`),
    completion.reply_source === "screen" && "the reply was read from the screen",
  ].filter(Boolean).map((caveat) => `    (${caveat})`);
}

function quoted(text: string): string[] {
  return text ? printableLines(text).split("\n").map((line) => `    | ${line}`) : [];
}
