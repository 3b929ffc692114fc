/** Carries out a `human` step: posts its question, and waits for the answer. */
import { Failure } from "../../failure.ts";
import { pause } from "../../wait.ts";
import { isRefusal } from "../file/choices.ts";
import { isCollection } from "../file/exact_json.ts";
import { type Attempt, cutShort, type Result } from "./execution.ts";
import {
  type Answer,
  openQuestion,
  postQuestion,
  type Question,
  readAnswer,
  storeAnswer,
  withdrawQuestion,
} from "../../store/questions.ts";
import { notify } from "../../store/notify.ts";
import { choicesOf, type HumanStep } from "../file/spec.ts";
import { inputsOf } from "./values.ts";

const POLL_MS = 100;
/** Stands for whoever answered, in the answer with which a cancelled run closes its question. */
const CANCELLED = "cancel";
/** The wall clock has been set if it strays this far from the monotonic one. */
const CLOCK_JUMP_MS = 1000;
/** A question is never cut short, since nobody should approve what they were not shown. */
const MAX_QUESTION_CHARS = 2_000_000;

/**
 * Gives `undefined` if a signal interrupts the run first. The question then stays open, as it does when
 * the runner is killed, and an answer waits on disk for a resume.
 */
export async function askPerson(attempt: Attempt, step: HumanStep): Promise<Result | undefined> {
  const { run, state, stop } = attempt;
  const name = run.sessionName(step.id);
  const answered = (): Answer | undefined => readAnswer(run.dataDir, name, state.attempt);
  if (!answered() && !attempt.isInteractive) return refuseToAsk(attempt, step);
  if (!answered()) {
    const timeOrigin = Date.now() - performance.now();
    const question = ask(attempt, step, name);
    const isLate = watchDeadline(run.dataDir, question, timeOrigin);
    while (!answered()) {
      const isCancelled = stop.aborted && run.state.interruption?.cancelled_by !== undefined;
      if (stop.aborted && !isCancelled) return undefined;
      if (isCancelled) storeAnswer(run.dataDir, question, { by: CANCELLED });
      else if (isLate()) storeAnswer(run.dataDir, question, { by: "timeout" });
      else await pause(POLL_MS, stop);
    }
  }
  withdrawQuestion(run.dataDir, name);
  const { choice, note = null, by } = answered()!;
  if (choice === undefined) {
    const { reason, detail } = cutShort(by === CANCELLED ? "interrupted" : "timeout", attempt);
    return { completionReason: reason, detail };
  }
  const completionReason = isRefusal(run.state.plan, state.declared, choice)
    ? "declined"
    : "success";
  return { completionReason, output: { choice, note }, answered_by: by };
}

function refuseToAsk({ run }: Attempt, step: HumanStep): Result {
  withdrawQuestion(run.dataDir, run.sessionName(step.id));
  const detail = `it asks "${oneLine(step.question)}", and the run is not interactive; ` +
    'to go on without asking, give the step a "when" on an input, or decide to skip it';
  return { completionReason: "needs_person", detail };
}

function oneLine(text: string): string {
  return text.trim().replace(/\s+/g, " ");
}

/**
 * Gives a test of whether the time for `question` is up, by the monotonic clock, which was at 0 at
 * `timeOrigin`. Other processes go by the posted `expiresAt`, so the test also moves that along
 * when the wall clock is set.
 */
function watchDeadline(dataDir: string, question: Question, timeOrigin: number): () => boolean {
  if (question.expiresAt === undefined) return () => false;
  let posted = question.expiresAt;
  const deadline = posted - timeOrigin;
  return () => {
    const left = deadline - performance.now();
    const expiresAt = Math.round(Date.now() + left);
    if (Math.abs(expiresAt - posted) > CLOCK_JUMP_MS) {
      postQuestion(dataDir, { ...question, expiresAt: posted = expiresAt });
    }
    return left <= 0;
  };
}

function ask(attempt: Attempt, step: HumanStep, name: string): Question {
  const { run, state, phase } = attempt;
  const posted = attempt.adopted ? openQuestion(run.dataDir, name) : undefined;
  const shown = Object.entries(inputsOf(run, state)).map(([name, value]) => show(name, value));
  const question = posted ?? {
    name,
    request: crypto.randomUUID(),
    attempt: state.attempt,
    question: oneLine(step.question),
    text: [step.question.trim(), ...shown].join("\n\n"),
    choices: choicesOf(step),
    askedAt: phase.sinceMs,
    // By the wall clock, because the time must also run while there is no runner.
    expiresAt: step.timeoutMs && phase.sinceMs + step.timeoutMs,
  };
  if (question.text.length > MAX_QUESTION_CHARS) {
    throw new Failure(`its inputs are over ${MAX_QUESTION_CHARS} characters, too much to show`);
  }
  if (!posted) postQuestion(run.dataDir, question);
  if (!posted && !attempt.stop.aborted) {
    const { request } = question;
    const message = `${name} asks: ${question.question}`;
    notify(
      { event: "attention", session: name, message, request, dataDir: run.dataDir },
      (message) => attempt.report({ type: "warning", step: step.id, message }),
    );
  }
  attempt.report({ type: "question", step: step.id, question, isNew: !posted });
  return question;
}

/** A value as a person reads it: text with its own line breaks, also inside a list or a mapping. */
function show(name: string, value: unknown): string {
  const isNested = isCollection(value) && Object.keys(value).length > 0;
  const text = typeof value === "string" ? value.trimEnd() : isNested
    ? Object.entries(value)
      .map(([key, part], index) => show(Array.isArray(value) ? String(index + 1) : key, part))
      .join("\n")
    : JSON.stringify(value);
  if (!isNested && !text.includes("\n")) return `${name}: ${text}`;
  return `${name}:\n${text.replace(/^(?=.)/gm, "  ")}`;
}
