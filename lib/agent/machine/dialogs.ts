/** Turns the dialog on the screen into a request, and a caller's answer into keys. */
import type {
  AgentRequest,
  DialogRequest,
  ToolKind,
  Verdict,
} from "../../protocol/agent_messages.ts";
import { callShownBy, describeApproval } from "../requests/approval_text.ts";
import { type Dialog, questionOf } from "../screen/dialog.ts";
import type { ToolSignal } from "../evidence/evidence.ts";
import { offeredOptions, REFUSAL_ID } from "../requests/options.ts";
import { faultOfPrompt } from "../keys/prompt_text.ts";
import { answerOf, describeQuestion } from "../requests/questions.ts";
import { keyOfDialog } from "../screen/reading.ts";
import type { Change, Form, OpenDialog, State, Turn, Typed } from "./state.ts";
import { ANSWERED_DIALOG_LINGERS_MS, CALL_RECORD_MS, DIALOG_SETTLE_MS } from "./timings.ts";
import { EVIDENCE_MS, REDRAW_MS } from "./timings.ts";
import { advance, emit, isLocalCommand, newId, openCalls, press, resolve } from "./transitions.ts";

type CallersAnswer = Extract<AgentRequest, { type: "answer" }>;

/** A reason that the field of a dialog takes as it is. Any other is sent as the next prompt. */
const FITS_FIELD = /^[^\p{Cc}]{1,500}$/u;
const TURNED_DOWN = /^.{0,60}\b(declined?|dismissed|cancell?ed|rejected|not approved)\b/is;

function announce(
  change: Change,
  dialog: Dialog,
  content: Omit<DialogRequest, "type" | "request" | "turn">,
): void {
  const { state } = change;
  const request: DialogRequest = {
    type: "request",
    request: newId(change),
    turn: state.turn?.id,
    ...content,
  };
  state.dialog = { request, dialog, isForm: !!state.form, seenAt: state.now };
  if (state.turn) {
    // An earlier key in the dialog of this call has decided nothing.
    state.turn.answeredByKey = state.turn.answeredByKey.filter(({ call }) => call !== request.tool);
  }
  if (state.turn) advance(change, state.turn, "waiting");
  emit(change, request);
}

function announceNextQuestion(change: Change, dialog: Dialog, form: Form): void {
  const content = describeQuestion(form.questions, form.answers.length);
  announce(change, dialog, { kind: "dialog", tool: form.tool, source: "exact", ...content });
}

/** Closes the request of a dialog that has left the screen. */
export function watchOpenDialog(change: Change, open: OpenDialog): void {
  const { state } = change;
  const { reading, form, now } = state;
  const shows = reading.kind === "dialog" &&
    (form ? !!reading.isForm : keyOfDialog(reading.dialog) === keyOfDialog(open.dialog));
  if (shows) state.dialog = { ...open, seenAt: now };
  else if (!open.choosing && now - Math.max(open.seenAt, state.kindSince) >= REDRAW_MS) {
    resolve(change);
  }
}

/** Announces a dialog that has come to rest on the screen. */
export function watchForDialog(change: Change): void {
  const { state } = change;
  const { reading, turn, traits, now } = state;
  if (state.dialog || state.isPressingKeys) return;
  const calls = openCalls(turn);
  if (!calls.some(({ id }) => id === state.form?.tool)) state.form = undefined;
  if (reading.kind !== "dialog" || turn?.mayBeStoppedBy === "caller") return;
  if (now - state.since < DIALOG_SETTLE_MS || now < state.answeredUntil) return;

  const { dialog, approval, isForm } = reading;
  // The record of the limit is about to end the turn.
  const isAtLimit = traits.limitMenu?.test(dialog.labels.join("\n"));
  if (isAtLimit && turn && now - state.since < EVIDENCE_MS) return;
  const asking = isForm ? calls.find(({ questions }) => questions) : undefined;
  if (asking) {
    state.form ??= { tool: asking.id, questions: asking.questions!, answers: [] };
    if (!state.form.touched) announceNextQuestion(change, dialog, state.form);
    return;
  }
  state.form = undefined;
  const call = callShownBy(dialog, calls);
  if (!call && turn?.promptConfirmed && now - state.since < CALL_RECORD_MS) return;
  const { summary, text, truncated }: Partial<DialogRequest> & { text: string } = call
    ? describeApproval(dialog, call)
    : { text: dialog.text };
  // The menu of a command such as `/model` changes settings, as one between turns does.
  const inTurn = !!turn && !isLocalCommand(turn);
  // The rows of a form that the profile does not recognise cannot be chosen as a menu's are.
  const mayBeForm = !approval && calls.some(({ questions }) => questions);
  const onlyRefusals = !!truncated || mayBeForm;
  announce(change, dialog, {
    kind: approval && inTurn ? "approval" : "dialog",
    tool: call?.id,
    summary,
    question: questionOf(dialog),
    text,
    source: call ? "exact" : "screen",
    truncated,
    options: offeredOptions(dialog, traits.options, { inTurn, onlyRefusals }),
  });
}

/** Why `answer` cannot be given, if it cannot. */
export function whyNoAnswer(state: State, answer: CallersAnswer): string | undefined {
  const request = state.dialog?.request;
  if (request?.request !== answer.request || state.isPressingKeys) {
    return "that dialog has been answered or closed";
  }
  const ids = answer.option.split(",");
  const chosen = request.options.filter(({ id }) => ids.includes(id));
  if (chosen.length !== ids.length || (ids.length > 1 && !request.multiple)) {
    const offered = request.options.map(({ id }) => id).join(", ");
    return `the options are ${offered}, not "${answer.option}"`;
  }
  if (ids.length > 1 && ids.includes(REFUSAL_ID)) return "a refusal goes with no other option";
  const needsText = chosen.some(({ takesText }) => takesText);
  if (needsText && !answer.text?.trim()) return "that option needs a text";
  if (needsText || answer.text === undefined) return undefined;
  if (!chosen[0].kind.startsWith("reject")) return "that option takes no text";
  if (request.turn === undefined) return "only a refusal in a turn takes a reason";
  return faultOfPrompt(answer.text);
}

export function onAnswer(change: Change, answer: CallersAnswer): void {
  const { state } = change;
  if (!state.dialog || whyNoAnswer(state, answer)) return;
  const { dialog } = state.dialog;
  const { option, text } = answer;
  const { kind, label } = state.dialog.request.options.find(({ id }) => id === option) ?? {};
  const reason = kind?.startsWith("reject") ? text?.trim() : undefined;
  if (reason && FITS_FIELD.test(reason) && state.traits.reasonLabel?.test(label!)) {
    state.dialog = { ...state.dialog, choosing: option };
    return press(change, { task: "choose", dialog, index: Number(option) - 1, reason });
  }
  state.dialog = { ...state.dialog, choosing: option, reason };
  if (option === REFUSAL_ID) return press(change, { task: "dismiss", dialog });
  if (!state.form) return press(change, { task: "choose", dialog, index: Number(option) - 1 });

  const { questions, answers } = state.form;
  const form = {
    ...state.form,
    answers: [...answers, answerOf(questions[answers.length], option, text)],
  };
  const isComplete = form.answers.length === questions.length;
  state.form = { ...form, touched: isComplete };
  if (isComplete) return press(change, { task: "fill", form });
  resolve(change, option);
  announceNextQuestion(change, dialog, form);
}

/** The keys for a caller's answer have been pressed, or could not be. */
export function onAnswerTyped(change: Change, typed: Typed): void {
  const { state } = change;
  const { turn, now } = state;
  if (!state.dialog?.choosing) return;
  const { request, choosing } = state.dialog;
  resolve(change, typed === "done" ? choosing : undefined);
  if (typed !== "done") return;
  // The next dialog of a turn may look the same, so one that stays is announced anew.
  state.answeredUntil = now + (turn ? EVIDENCE_MS : ANSWERED_DIALOG_LINGERS_MS);
  const refused = request.options.find(({ id }) => id === choosing)?.kind.startsWith("reject");
  state.refused = refused && !turn ? { question: request.question, at: now } : undefined;
  if (!turn || turn.mayBeStoppedBy === "caller") return;
  turn.mayBeStoppedBy = refused ? "denial" : undefined;
  turn.cancelledAt = now;
}

/** A person has pressed a key in a dialog. */
export function onPersonInDialog(change: Change, cancels: boolean): void {
  const { state } = change;
  const { turn, now } = state;
  const { request, isForm = false } = state.dialog ?? {};
  if (turn && request?.tool !== undefined) {
    const answered = { request: request.request, call: request.tool, isForm };
    turn.answeredByKey = [...turn.answeredByKey, answered];
  }
  // Close the request before the redraw, so that no caller's answer can follow theirs.
  resolve(change);
  state.answeredUntil = now + EVIDENCE_MS;
  if (state.form) state.form = { ...state.form, touched: true };
  if (turn && !turn.mayBeStoppedBy && (turn.promptConfirmed || cancels)) {
    turn.mayBeStoppedBy = "denial";
    turn.cancelledAt = now;
  }
}

/** Says what came of the request about `call`, if a key at the terminal closed that. */
export function onVerdict(change: Change, turn: Turn, call: string, verdict?: Verdict): void {
  const answered = turn.answeredByKey.find((answered) => answered.call === call);
  if (!answered || !verdict) return;
  turn.answeredByKey = turn.answeredByKey.filter((other) => other !== answered);
  const isAnswer = answered.isForm && verdict === "allowed";
  emit(change, {
    type: "verdict",
    request: answered.request,
    verdict: isAnswer ? "answered" : verdict,
  });
}

/** A call has ended, which may show what was answered in its dialog. */
export function onCallEnded(change: Change, turn: Turn, call: ToolSignal, kind?: ToolKind): void {
  const { state } = change;
  const isCompleted = call.status === "completed";
  // A form that is filled in may be gone, and its answer with the model, before its last key ends.
  if (isCompleted && state.dialog?.request.tool === call.id) onAnswerTyped(change, "done");
  // Some CLIs complete the call of a question or a plan with the news that it was turned down.
  const mayBeRefusal = (!kind || kind === "switch_mode") && TURNED_DOWN.test(call.output ?? "");
  const ran = isCompleted && !mayBeRefusal;
  onVerdict(change, turn, call.id, call.verdict ?? (ran ? "allowed" : undefined));
}
