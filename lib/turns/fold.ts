/**
 * The one fold of a session's events into turns. The host runs it as it logs, readers run it on the
 * log, and the page runs it on a stream. It may start at any `prompt`.
 */
import type { DialogRequest, Option, Usage, Verdict } from "../protocol/agent_messages.ts";
import type { Actor, EventOf, SessionEvent } from "../protocol/events.ts";
import type { Part, ToolPart, TurnRecord, TurnRequest } from "./record.ts";
import { shellCommandOf, summaryOf } from "./request_text.ts";

/** A checkpoint, a verdict or a count of tokens can come after its turn's end, but not this late. */
const ENDED_TURNS_KEPT = 8;

/** What one event has changed. These are the fold's own objects, which later events change again. */
export interface Touched {
  readonly turn?: TurnRecord;
  readonly part?: Part;
  readonly request?: TurnRequest;
}

/** A record, with what only the fold needs to know of it. */
interface Entry {
  readonly turn: TurnRecord;
  readonly calls: Map<string, ToolPart>;
  readonly modelCalls: Map<string, Usage>;
}

export class TurnFold {
  /** The number of the latest turn. */
  count: number;
  /** Where the agent works now. */
  directory: string;
  /** The CLI's own id for the conversation. */
  conversation: string | undefined;
  /** The latest request, in a turn or not. It is open until it has a verdict. */
  request: TurnRequest | undefined;
  /** How many of the latest turns have failed at a usage limit, counting each try. */
  limitsInARow = 0;
  readonly #entries = new Map<string, Entry>();
  #askedIn: TurnRecord | undefined;

  /** These stand in where a log that was written by an earlier release does not say. */
  constructor(start: { directory?: string; count?: number } = {}) {
    this.directory = start.directory ?? "";
    this.count = start.count ?? 0;
  }

  /** The open turns and the last few that ended, oldest first. */
  get recent(): TurnRecord[] {
    return [...this.#entries.values()].map(({ turn }) => turn);
  }

  /** The turns that have begun and not ended, oldest first. */
  get open(): TurnRecord[] {
    return this.recent.filter(({ result }) => !result);
  }

  /** The latest turn whose prompt reached the agent. */
  get lastSubmitted(): TurnRecord | undefined {
    return this.recent.findLast(({ submitted }) => submitted);
  }

  /** The turn that has this id, if it is open or has only just ended. */
  turn(id: string): TurnRecord | undefined {
    return this.#entries.get(id)?.turn;
  }

  /** The tool call that `request` asks about, if that is known. */
  callOf({ turn = "", tool = "" }: Pick<DialogRequest, "turn" | "tool">): ToolPart | undefined {
    return this.#entries.get(turn)?.calls.get(tool);
  }

  /** The request that has this id, if it is the latest or belongs to such a turn. */
  findRequest(id: string): TurnRequest | undefined {
    if (this.request?.request === id) return this.request;
    return this.recent.flatMap(({ requests }) => requests).find(({ request }) => request === id);
  }

  add(event: SessionEvent): Touched {
    switch (event.type) {
      case "prompt":
        return { turn: this.#begin(event) };
      case "request":
        return this.#ask(event);
      case "resolved":
        return this.#resolve(event);
      case "verdict":
        return this.#judge(event);
      case "checkpoint":
        return { turn: this.#checkpoint(event) };
      case "undo": {
        const { type: _type, seq: _seq, ...undo } = event;
        const turn = this.recent.at(-1);
        if (turn) turn.undos = [...turn.undos ?? [], undo];
        return { turn };
      }
      case "conversation":
        this.conversation = event.id;
        return {};
      case "directory": {
        const turn = this.open.at(-1);
        this.directory = event.path;
        if (turn) turn.directory = event.path;
        return { turn };
      }
      case "notice": {
        const turn = this.open.at(-1);
        const part: Part = { type: "notice", text: event.text };
        turn?.parts.push(part);
        return { turn, part };
      }
      case "status":
        return {};
      case "end":
        this.limitsInARow = event.limit ? this.limitsInARow + 1 : 0;
    }
    const entry = "turn" in event ? this.#entries.get(event.turn) : undefined;
    return entry ? { turn: entry.turn, part: addToTurn(entry, event) } : {};
  }

  #begin(event: EventOf<"prompt">): TurnRecord {
    this.count = event.number ?? this.count + 1;
    this.directory = event.directory ?? this.directory;
    const turn: TurnRecord = {
      number: this.count,
      id: event.turn,
      prompt: event.text,
      kind: event.kind,
      continues: event.continues,
      from: event.from,
      by: event.by,
      at: event.at,
      seq: event.seq,
      submitted: false,
      reply: "",
      directory: this.directory,
      parts: [],
      requests: [],
      typedBy: [],
    };
    // The turn that this one tries again waits no longer.
    delete this.turn(event.continues ?? turn.id)?.goesOnAt;
    const ended = this.recent.filter(({ result, goesOnAt }) => result && !goesOnAt);
    for (const { id } of [...ended.slice(0, -ENDED_TURNS_KEPT), turn]) this.#entries.delete(id);
    this.#entries.set(turn.id, { turn, calls: new Map(), modelCalls: new Map() });
    return turn;
  }

  #ask(event: EventOf<"request">): Touched {
    const { type: _type, seq: _seq, at: _at, from: _from, turn: id, ...asked } = event;
    const entry = id === undefined ? undefined : this.#entries.get(id);
    const position = entry?.turn.parts.length ?? 0;
    this.request = { ...asked, summary: summaryOf(event, this.callOf(event)), position };
    this.#askedIn = entry?.turn;
    entry?.turn.requests.push(this.request);
    return { turn: this.#askedIn, request: this.request };
  }

  #resolve({ request: id, option, verdict, from }: EventOf<"resolved">): Touched {
    const { request } = this;
    if (request?.request !== id) return {};
    const chosen = request.options.filter((each) => option?.split(",").includes(each.id));
    request.verdict = verdict ?? request.verdict ?? verdictOf(request, chosen) ?? "unknown";
    if (chosen.length > 0) request.choice = chosen.map(({ label }) => label).join(", ");
    if (from.kind !== "self" && from.kind !== "host") request.by = from;
    return { turn: this.#askedIn, request };
  }

  #judge({ request: id, verdict }: EventOf<"verdict">): Touched {
    const request = this.findRequest(id);
    if (!request) return {};
    request.verdict = verdict;
    return { turn: this.recent.find(({ requests }) => requests.includes(request)), request };
  }

  #checkpoint(event: EventOf<"checkpoint">): TurnRecord | undefined {
    const { moment, checkpoint, inexact, files, fileCount } = event;
    if (moment === "other") return undefined;
    if (moment === "before") {
      const turn = this.turn(event.turn ?? "");
      if (turn) turn.changes = { before: checkpoint, exact: !inexact };
      return turn;
    }
    // A host that was killed took none after its turn, so the next host's first has what it left.
    const turn = moment === "after" ? this.turn(event.turn ?? "") : this.lastSubmitted;
    if (!turn?.result || !turn.changes || turn.changes.after) return undefined;
    Object.assign(turn.changes, { after: checkpoint, files, fileCount });
    turn.changes.exact &&= !inexact && moment !== "start";
    return turn;
  }
}

/** What choosing these options of `request` means, if any were chosen. */
export function verdictOf(
  request: Pick<TurnRequest, "kind" | "options">,
  chosen: readonly Option[],
): Verdict | undefined {
  if (chosen.length === 0) return undefined;
  if (chosen.every(({ kind }) => kind.startsWith("reject"))) return "denied";
  // The choices of a question all let the agent go on, and none of them grants it anything.
  const grants = chosen.every(({ kind }) =>
    kind === "allow_always" || (kind === "allow_once" && request.kind === "approval")
  );
  return grants ? "allowed" : "answered";
}

/** Applies an event of the turn of `entry`, and gives the part that it made or changed. */
function addToTurn(entry: Entry, event: SessionEvent): Part | undefined {
  const { turn } = entry;
  switch (event.type) {
    case "text":
      turn.reply += event.text;
      turn.source = event.source;
      return extend(turn, "text", event.text);
    case "thought":
      return extend(turn, "thought", event.text);
    case "tool":
      return noteCall(entry, event);
    case "plan":
      turn.parts.push({ type: "plan", entries: event.entries });
      return turn.parts.at(-1);
    case "end":
      return end(turn, event);
    case "turn":
      turn.submitted ||= event.state !== "queued";
      break;
    case "given-up":
      delete turn.goesOnAt;
      break;
    case "retract":
      keepText(turn, event.keep);
      break;
    case "typed":
      noteTypist(turn, event.from);
      break;
    case "usage":
      turn.context = { used: event.used, size: event.size };
      break;
    case "tokens":
      entry.modelCalls.set(event.id, event);
      turn.usage = sumByModel(entry.modelCalls.values());
  }
}

/** Adds words to the last part if that is of their type, and no request came after it. */
function extend(turn: TurnRecord, type: "text" | "thought", text: string): Part {
  const last = turn.parts.at(-1);
  if (last?.type === type && turn.requests.at(-1)?.position !== turn.parts.length) {
    last.text += text;
    return last;
  }
  turn.parts.push({ type, text });
  return turn.parts.at(-1)!;
}

function noteCall({ turn, calls }: Entry, event: EventOf<"tool">): ToolPart {
  const { seq: _seq, at: _at, from: _from, turn: _turn, ...fields } = event;
  const known = calls.get(event.id);
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  const call: ToolPart = Object.assign(known ?? fields, Object.fromEntries(given));
  if (event.input !== undefined) call.command = shellCommandOf(event);
  if (!known) turn.parts.push(call);
  calls.set(call.id, call);
  return call;
}

/** Cuts the reply down to its first `length` characters. */
function keepText(turn: TurnRecord, length: number): void {
  let excess = turn.reply.length - length;
  turn.reply = turn.reply.slice(0, length);
  for (let at = turn.parts.length - 1; at >= 0 && excess > 0; at--) {
    const part = turn.parts[at];
    if (part.type !== "text") continue;
    const kept = Math.max(0, part.text.length - excess);
    excess -= part.text.length - kept;
    part.text = part.text.slice(0, kept);
    if (kept > 0) continue;
    turn.parts.splice(at, 1);
    for (const request of turn.requests) if (request.position > at) request.position--;
  }
}

function end(turn: TurnRecord, event: EventOf<"end">): Part | undefined {
  const { type: _type, turn: _turn, seq, at, from, typed, reply, source, ...how } = event;
  Object.assign(turn, how, { endedAt: at, endSeq: seq });
  if (from.kind !== "self") turn.endedBy = from;
  // Earlier releases logged only this flag.
  if (typed && turn.typedBy.length === 0) noteTypist(turn, { kind: "person" });
  // Whoever ends a turn for a dead host may not know what had been said.
  if (event.interrupted && reply === "" && turn.reply !== "") return undefined;
  turn.source = source;
  // A reply that is read from the screen may have been redrawn under what was streamed of it.
  if (!reply.startsWith(turn.reply)) keepText(turn, 0);
  const rest = reply.slice(turn.reply.length);
  turn.reply = reply;
  return rest === "" ? undefined : extend(turn, "text", rest);
}

function noteTypist({ typedBy }: TurnRecord, who: Actor): void {
  if (!typedBy.some((each) => isSameActor(each, who))) typedBy.push(who);
}

export function isSameActor(one: Actor, other: Actor): boolean {
  return one.kind === other.kind && one.name === other.name;
}

/** Adds up calls of models, or the turns that made them. Dollars are given only if all have them. */
export function sumByModel(calls: Iterable<Usage>): Usage[] {
  return [...Map.groupBy(calls, ({ model }) => model)].map(([model, ofModel]) => {
    const sum = (field: Exclude<keyof Usage, "model">): number =>
      ofModel.reduce((total, call) => total + (call[field] ?? 0), 0);
    const written = sum("written") > 0 && { written: sum("written") };
    const tokens = {
      model,
      input: sum("input"),
      cached: sum("cached"),
      ...written,
      output: sum("output"),
    };
    const isPriced = ofModel.every(({ dollars }) => dollars !== undefined);
    return isPriced ? { ...tokens, dollars: sum("dollars") } : tokens;
  });
}

/** The records of the turns that begin among `events`. */
export function foldTurns(
  events: Iterable<SessionEvent>,
  fold: TurnFold = new TurnFold(),
): TurnRecord[] {
  const turns: TurnRecord[] = [];
  for (const event of events) {
    const { turn } = fold.add(event);
    if (event.type === "prompt") turns.push(turn!);
  }
  return turns;
}
