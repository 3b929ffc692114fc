/** The one wording of a turn. Nothing in it can steer a terminal. */
import { describeActor } from "../protocol/actor.ts";
import type { PlanEntry, Usage } from "../protocol/agent_messages.ts";
import { printable, printableLines } from "../terminal/printable.ts";
import type { Part, ToolPart, TurnRecord, TurnRequest, TurnUndo } from "./record.ts";
import { describeVerdict, oneLine } from "./request_text.ts";

const KINDS = { shell: "a shell command", command: "a command of the CLI" } as const;
const PLAN_MARKS = { pending: " ", in_progress: ">", completed: "x" } as const;

/** The local date and time, to the second. */
export function timeOf(ms: number): string {
  const local = new Date(ms - new Date(ms).getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 19).replace("T", " ");
}

/** A turn's parts with its requests among them, in the order in which they came. */
export function inOrder({ parts, requests }: TurnRecord): (Part | TurnRequest)[] {
  const before = Map.groupBy(requests, ({ position }) => position);
  return [
    ...parts.flatMap((part, position) => [...before.get(position) ?? [], part]),
    ...before.get(parts.length) ?? [],
  ];
}

/** How a turn ended, in words that follow "the turn". */
export function describeResult(
  { result, error, cancelledBy, endedBy }: Pick<
    TurnRecord,
    "result" | "error" | "cancelledBy" | "endedBy"
  >,
): string {
  if (result === "failed") return `failed: ${error ?? "the agent gave no reason"}`;
  if (result !== "cancelled") return result ?? "in progress";
  if (cancelledBy === "denial") return "ended at a refused approval";
  return endedBy ? `cancelled by ${describeActor(endedBy)}` : "cancelled";
}

export function describeCall({ name, title, command, input }: ToolPart): string {
  return oneLine(`${name}: ${title ?? command ?? JSON.stringify(input ?? {})}`);
}

export function describeUsage({ model, input, cached, output, dollars }: Usage): string {
  const cost = dollars === undefined ? "" : `, $${dollars.toFixed(2)}`;
  return `${model}: ${input} tokens in, ${cached} cached, ${output} out${cost}`;
}

export function describeUndo({ of, redo, count, from }: TurnUndo): string {
  const files = count === 1 ? "1 file" : `${count} files`;
  return `turn ${of} was ${redo ? "redone" : "undone"} by ${describeActor(from)}, in ${files}`;
}

/** Something that relaykit says among the agent's words. */
export function remark(text: string): string {
  return `[${printable(text)}]`;
}

/** The lines that open a turn: when, from whom, and the prompt. */
export function headingLines({ at, from, kind, prompt }: TurnRecord): string[] {
  const what = kind ? `${KINDS[kind]} from` : "from";
  return [
    printable(`--- ${timeOf(at)}, ${what} ${describeActor(from)}`),
    printableLines(prompt).replace(/^/gm, "> "),
  ];
}

export function planLines(entries: readonly PlanEntry[]): string[] {
  const lines = entries.map(({ text, status }) => `[${PLAN_MARKS[status]}] ${printable(text)}`);
  return lines.length > 0 ? lines : [remark("no plan")];
}

/** The lines that close a turn which has ended. One that simply finished has none. */
export function closingLines(turn: TurnRecord): string[] {
  const lines = turn.truncated ? [remark("part of the reply is missing")] : [];
  return turn.result === "finished" ? lines : [...lines, remark(describeResult(turn))];
}

/** A turn in full, as far as it has got. */
export function turnLines(turn: TurnRecord): string[] {
  const body = inOrder(turn).flatMap((piece): string[] => {
    if (!("type" in piece)) {
      const verdict = piece.verdict ? [remark(describeVerdict(piece))] : [];
      return [remark(`asks: ${piece.summary}`), ...verdict];
    }
    switch (piece.type) {
      case "text":
        return [printableLines(piece.text).replace(/\n$/, "")];
      case "tool":
        return [remark(describeCall(piece) + (piece.status === "failed" ? " (failed)" : ""))];
      case "plan":
        return planLines(piece.entries);
      case "notice":
        return [remark(piece.text)];
      case "thought":
        return [];
    }
  });
  return [...headingLines(turn), ...body, ...turn.result ? closingLines(turn) : []];
}

/**
 * A turn without its reply: who prompted, what ran, and who approved what. Every line but the first
 * is set in and marked, so that none can pass for part of a patch.
 */
export function summaryLines(turn: TurnRecord): string[] {
  const { number, at, from, kind, prompt, typedBy, usage = [] } = turn;
  const marked = (mark: string, text: string): string[] =>
    printableLines(text).split("\n").map((line, index) => `  ${index === 0 ? mark : "|"} ${line}`);
  const who = `${kind ? `${KINDS[kind]} from` : "prompted by"} ${describeActor(from)}`;
  const steps = inOrder(turn).flatMap((piece) => {
    if (!("type" in piece)) return marked("?", `${piece.summary} (${describeVerdict(piece)})`);
    if (piece.type !== "tool" || piece.command === undefined) return [];
    const isRefused = turn.requests.some(({ tool, verdict }) =>
      tool === piece.id && verdict === "denied"
    );
    // What was refused never ran, and its request says so.
    return isRefused ? [] : marked("$", piece.command + CALL_RESULTS[piece.status]);
  });
  const typists = typedBy.map((typist) => `${describeActor(typist)} typed during this turn.`);
  return [
    printable(`Turn ${number}, ${timeOf(at)}, ${who}, ${describeResult(turn)}`),
    ...marked(">", prompt),
    ...steps,
    ...typists.map((line) => `  ${printable(line[0].toUpperCase() + line.slice(1))}`),
    ...usage.flatMap((ofModel) => marked("#", describeUsage(ofModel))),
    ...(turn.undos ?? []).map((undo) => `  Afterwards, ${printable(describeUndo(undo))}.`),
  ];
}

const CALL_RESULTS = { started: "  (not finished)", completed: "", failed: "  (failed)" } as const;
