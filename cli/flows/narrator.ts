/** Puts journal entries into words, for a live run and for a replay. */
import type { JournalEvent } from "../../lib/flows/views/types.ts";
import { stepLabel } from "../../lib/flows/views/ways_on.ts";
import { printable, printableLines } from "../../lib/terminal/printable.ts";
import { count, duration, paint } from "./wording.ts";

type Ended = NonNullable<JournalEvent["ended"]>;
type Result = NonNullable<Ended["result"]>;

/** How much of a failure's evidence a live run shows. A replay shows all. */
const LIVE_LINES = 10;
const LIVE_CHARS = 2_000;

const RUN_ENDS = {
  success: "succeeded",
  step_failed: "failed",
  declined: "was declined",
  budget_exceeded: "exceeded its budget",
};

/**
 * A headline and, indented below it, any text that goes with it. All of it is printable. With
 * `outputs`, every output is shown; without, only the end of a failed one.
 */
export function narrate(id: string, event: JournalEvent, outputs: boolean): string[] {
  const { entry } = event;
  const run = `run ${id}`;
  const step = event.step ? printable(stepLabel(event.step)) : "";
  switch (entry.entry_type) {
    case "run.spawned": {
      const { flow, file, reuse, from } = entry.payload;
      const steps = count(stepsIn(flow.steps), "step");
      const reusing = reuse ? `, reusing ${reuse}${from ? ` up to ${from.step}` : ""}` : "";
      return [printable(`${run} started: ${flow.name ?? file}, ${steps}${reusing}`)];
    }
    case "run.resumed": {
      const allowed = entry.payload.allow_human_influenced?.join(", ");
      return [
        printable(`${run} resumed${allowed ? `, allowing human influence on ${allowed}` : ""}`),
      ];
    }
    case "run.interrupted": {
      const { cancelled_by } = entry.payload;
      const how = cancelled_by ? `cancelled by ${cancelled_by}` : "interrupted";
      return [printable(`${run} ${how}; stopping its steps`)];
    }
    case "run.parked":
      return outputs ? [`${run} parked`] : [];
    case "run.completed":
      return outputs ? [`${run} ${RUN_ENDS[entry.payload.completionReason]}`] : [];
    case "step.attempt.started": {
      const { not_reused } = entry.payload;
      if (not_reused) return [`> ${step} runs again: ${printable(not_reused)}`];
      return [`> ${step} started${entry.attempt > 1 ? `, attempt ${entry.attempt}` : ""}`];
    }
    case "step.fanned_out":
      return [`> ${step} started, for ${count(entry.payload.items, "item")}`];
    case "step.round.started":
      return [`> ${step} started${event.step?.type === "loop" ? `, round ${entry.attempt}` : ""}`];
    case "step.skipped":
      return [
        `${paint("yellow", "-")} ${step} skipped: it runs when ${
          printable(event.step?.when ?? "")
        }`,
      ];
    case "step.approval": {
      const { text = "", option, label = `option ${option}`, by } = entry.payload;
      return [
        printable(`> ${step}: "${label}" was chosen, by ${by}`),
        ...outputs ? quoted(text) : [],
      ];
    }
    case "step.decided":
      return [`> ${step}: a person decided to ${entry.payload.decision} it`];
    case "step.completed":
      return [headline(step, event, event.ended!), ...evidence(event.ended!, outputs)];
  }
}

function stepsIn(steps: readonly object[]): number {
  return steps.reduce<number>(
    (sum, step) => sum + 1 + ("steps" in step ? stepsIn(step.steps as object[]) : 0),
    0,
  );
}

function headline(label: string, { entry, step }: JournalEvent, ended: Ended): string {
  const result = ended.result!;
  const { completionReason, detail = "", reused_from, answered_by, output, moved } = result;
  const [cause] = detail.split("\n", 1);
  const retryAt = result.next_attempt_at_ms;
  const exitCode = step?.type === "deterministic" && Object(output).exit_code;
  const isRed = completionReason === "success" && Boolean(exitCode);
  const [sign, verb] = isRed ? [paint("yellow", "!"), "ended"] : verdictOf(result);
  const words = [
    reused_from ? `reused from ${reused_from}` : `${verb} after ${duration(ended.elapsed_ms)}`,
    answered_by && `: "${Object(output).choice}", answered by ${answered_by}`,
    isRed && `: exited with ${exitCode}`,
    cause && completionReason !== "interrupted" && `: ${cause.replace(/:$/, "")}`,
    moved && `; it worked in ${moved.to}`,
    retryAt && `; next attempt in ${duration(retryAt - entry.at_ms)}`,
    result.human_intervention && " [human intervention]",
  ];
  return `${sign} ${label} ${printable(words.filter(Boolean).join(""))}`;
}

function evidence(ended: Ended, outputs: boolean): string[] {
  const { completionReason, detail = "" } = ended.result!;
  const texts = [ended.text, ended.stderr, detail.split("\n").slice(1).join("\n")];
  const text = texts.map((each) => each.trimEnd()).filter(Boolean).join("\n");
  if (outputs) return [...caveats(ended), ...quoted(text)];
  const isQuiet = ["success", "interrupted", "declined"].includes(completionReason);
  return isQuiet ? [] : quoted(text.slice(-LIVE_CHARS)).slice(-LIVE_LINES);
}

function verdictOf({ completionReason, disposition }: Result): [sign: string, verb: string] {
  if (completionReason === "success") return [paint("green", "✓"), "succeeded"];
  if (completionReason === "interrupted") return [paint("yellow", "-"), "was interrupted"];
  if (completionReason === "declined") return [paint("yellow", "-"), "was declined"];
  if (disposition === "park") return [paint("yellow", "?"), "is parked"];
  return [paint("red", "✗"), completionReason === "unknown" ? "was lost" : "failed"];
}

function caveats({ result, file }: Ended): string[] {
  return [
    result?.output_withheld && "its output is kept beside the journal, as it may echo typing",
    file && printable(`this is the end of its output; all of it is in ${file}`),
    result?.reply_source === "screen" && "the reply was read from the screen",
  ].filter(Boolean).map((caveat) => `    (${caveat})`);
}

function quoted(text: string): string[] {
  return text ? printableLines(text).split("\n").map((line) => `    | ${line}`) : [];
}
