/** A task in words, drawn from the record of its turns: for a commit, a pull request or an agent. */
import type { TurnRecord } from "../turns/record.ts";

/** Git's tools cut a longer subject. */
const SUBJECT_LENGTH = 72;
/** GitHub takes 65,536 characters, and Linux an argument of 128 KiB. */
const DESCRIPTION_LENGTH = 30_000;
/** About 8,000 tokens, which leaves any model most of its context. */
const HANDOVER_LENGTH = 32_000;
const PROMPT_LENGTH = 4000, REPLY_LENGTH = 4000;
const LISTED_STEPS = 20, STEP_LENGTH = 200;

/** The id of the turn in which a fork is given the account. */
export const HANDOVER_ID = "handover";

const NEW_REQUEST = "That was only background. This is the new request:\n\n";

/** The turns in which somebody asked the model for something, each without an earlier account. */
function requested(turns: readonly TurnRecord[]): TurnRecord[] {
  return turns.flatMap((turn) => {
    const { id, prompt, kind, by, from, submitted } = turn;
    if (!submitted || kind || by === "agent" || from.kind === "host") return [];
    if (id !== HANDOVER_ID) return [turn];
    const at = prompt.indexOf(`\n${NEW_REQUEST}`);
    return at < 0 ? [] : [{ ...turn, prompt: prompt.slice(at + 1 + NEW_REQUEST.length) }];
  });
}

/** The start of the first prompt, as the subject of a commit. */
export function subjectOf(turns: readonly TurnRecord[], session: string): string {
  const prompt = requested(turns)[0]?.prompt ?? "";
  const line = prompt.replace(/^[\s#>*-]+/, "").split("\n")[0].replace(/[\s\p{Cc}]+/gu, " ").trim();
  if (line.length <= SUBJECT_LENGTH) return line || `Work of ${session}`;
  return `${line.slice(0, SUBJECT_LENGTH - 1).toWellFormed().replace(/ \S*$/, "")}…`;
}

/** The body of a pull request, in Markdown: what was asked, and what the agent said of it. */
export function descriptionOf(turns: readonly TurnRecord[]): string {
  const sections = requested(turns).map((turn) => {
    const quoted = shortened(turn.prompt, PROMPT_LENGTH).replace(/^/gm, "> ");
    return `${quoted}\n\n${outcomeOf(turn)}`;
  });
  return fitted(sections, DESCRIPTION_LENGTH).join("\n\n");
}

/** What an agent is told of a conversation that it takes over and cannot load, before `request`. */
export function handoverOf(turns: readonly TurnRecord[], request?: string): string {
  // Behind a margin, no line of it can pass for relaykit's own words, or for a new request.
  const quoted = (text: string): string => text.replace(/^/gm, "| ");
  const sections = requested(turns).map((turn) => {
    const tools = turn.parts.flatMap((part) => part.type === "tool" ? [part] : []);
    const steps = tools.slice(-LISTED_STEPS).map(({ command, title, name, status }) =>
      shortened(command ?? title ?? name, STEP_LENGTH) + (status === "failed" ? " (failed)" : "")
    );
    const refused = turn.requests.filter(({ verdict }) => verdict === "denied")
      .slice(-LISTED_STEPS).map(({ summary }) => shortened(summary, STEP_LENGTH));
    return [
      `It was asked:\n${quoted(shortened(turn.prompt, PROMPT_LENGTH))}`,
      ...steps.length > 0 ? [`Its last steps were:\n${quoted(steps.join("\n"))}`] : [],
      ...refused.length > 0 ? [`The user refused:\n${quoted(refused.join("\n"))}`] : [],
      `It replied:\n${quoted(outcomeOf(turn))}`,
    ].join("\n");
  });
  return [
    "You are taking over a task from another agent. The files here are as it left them. " +
    "Here is an account of its conversation, which may be shortened.",
    ...fitted(sections, HANDOVER_LENGTH),
    request === undefined
      ? "That was only background. Change nothing yet, say in one sentence where the task " +
        "stands, and wait for the next request."
      : NEW_REQUEST + request,
  ].join("\n\n");
}

function outcomeOf({ reply, lastMessageAt, result, error }: TurnRecord): string {
  const said = shortened(reply.slice(lastMessageAt).trim(), REPLY_LENGTH);
  const ending = result === "failed"
    ? `(The turn failed: ${shortened(error ?? "no reason is known", 500)})`
    : result === "finished"
    ? ""
    : "(The turn was interrupted.)";
  return [said, ending].filter(Boolean).join("\n") || "(Nothing was said.)";
}

/** `text` without control characters, and without its middle if it is longer than `length`. */
function shortened(text: string, length: number): string {
  const plain = text.replace(/[^\P{Cc}\n\t]/gu, "");
  if (plain.length <= length) return plain;
  const gap = ` [${plain.length - length} characters left out] `;
  return (plain.slice(0, length / 2) + gap + plain.slice(-length / 2)).toWellFormed();
}

/** The first section, which sets the task, and as many of the last as fit with it. */
function fitted([first, ...rest]: string[], length: number): string[] {
  if (first === undefined) return [];
  let room = length - first.length;
  const start = rest.findLastIndex((section) => (room -= section.length + 2) < 0) + 1;
  const gap = start === 1 ? "(1 turn is left out.)" : `(${start} turns are left out.)`;
  return [first, ...start > 0 ? [gap] : [], ...rest.slice(start)];
}
