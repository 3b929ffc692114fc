/** The lines of a session's log: a header, then each event with its time and who caused it. */
import { encode, parseJson } from "../bytes.ts";
import * as z from "../deps/zod.ts";
import { Failure, messageOf } from "../failure.ts";
import { AgentEvent } from "../protocol/agent_messages.ts";
import { AgentSpec } from "../protocol/agent_spec.ts";
import { presumedActor, type SessionEvent, Stamp } from "../protocol/events.ts";
import { TurnFold } from "../turns/fold.ts";
import { archiveLog, type Line, LogFiles, logPath } from "./log_files.ts";
import { refuseNewer } from "./stored.ts";

const VERSION = 1;
/** How much a full disk may keep waiting in memory. Later events are lost. */
const MAX_UNWRITTEN_BYTES = 32 << 20;

const Header = z.object({
  version: z.int(),
  session: z.string(),
  /** What was launched, so that it can be launched again. */
  agent: z.pick(AgentSpec, { profile: true, promptPattern: true, model: true }),
  command: z.array(z.string()),
  cwd: z.string(),
});
export type TurnLogHeader = z.infer<typeof Header>;

/** A line that says that a later host carries the log on. */
const Continued = z.object({ type: z.literal("session"), session: z.string() });
const Versioned = z.pick(Header, { version: true });
/** The first release logged only the time. */
const Stamped = z.partial(z.omit(Stamp, { seq: true }));

function parseLine({ text }: Line): unknown {
  return parseJson(text); // It is none if a crash tore it.
}

function toEvent(record: unknown, seq: number): SessionEvent | undefined {
  const event = AgentEvent.safeParse(record).data;
  if (!event) return undefined;
  const stamp = Stamped.safeParse(record).data;
  return { seq, at: 0, ...event, from: presumedActor(event), ...stamp };
}

/** The header of the present conversation. Throws if a later release wrote it. */
export function headerOf(files: LogFiles): TurnLogHeader | undefined {
  const [line] = files.linesAfter(files.present.start);
  const record = line && parseLine(line);
  const version = Versioned.safeParse(record).data?.version ?? VERSION;
  refuseNewer(`turn log ${files.present.path}`, version, VERSION);
  return Header.safeParse(record).data;
}

/** How the present conversation was launched, and where it lies in the log. */
export function readLogSpan(dir: string): { header?: TurnLogHeader; start: number; end: number } {
  using files = new LogFiles(dir);
  return { header: headerOf(files), start: files.present.start, end: files.lastSeq };
}

/** The events that are logged now after `seq`, oldest first. */
export function* eventsAfter(dir: string, seq: number): Generator<SessionEvent> {
  using files = new LogFiles(dir);
  headerOf(files);
  for (const line of files.linesAfter(seq)) {
    const event = toEvent(parseLine(line), line.end);
    if (event) yield event;
  }
}

/** The events of the present conversation, newest first. */
export function* eventsBackwards(dir: string): Generator<SessionEvent> {
  using files = new LogFiles(dir);
  for (const line of files.linesBackwards()) {
    const event = toEvent(parseLine(line), line.end);
    if (event) yield event;
  }
}

/** Newest first, the events whose lines match `types`, among the last `limit()` lines. */
export function* recentEvents(
  files: LogFiles,
  types: RegExp,
  limit: () => number,
): Generator<SessionEvent> {
  let count = 0;
  for (const line of files.linesBackwards()) {
    if (++count > limit()) return;
    // Checking a line against the schema costs far more than this look at its text.
    const event = types.test(line.text) && toEvent(parseLine(line), line.end);
    if (event) yield event;
  }
}

/** Oldest first, the events between two offsets whose lines match `types`. */
export function* eventsIn(
  files: LogFiles,
  types: RegExp,
  from: number,
  to: number,
): Generator<SessionEvent> {
  for (const line of files.linesAfter(from)) {
    if (line.start >= to) return;
    const event = types.test(line.text) && toEvent(parseLine(line), line.end);
    if (event) yield event;
  }
}

/** What a log says about the turns of the present conversation. */
export interface History {
  /** Its `session` is the latest that wrote. */
  readonly header?: TurnLogHeader;
  /** The fold of all its events, and the id of every turn. */
  readonly turns: TurnFold;
  readonly ids: Set<string>;
}

/** Sums up the log in `dir`, which may be absent, for a host that starts there. */
export function readHistory(dir: string): History {
  using files = new LogFiles(dir);
  const header = headerOf(files);
  const turns = new TurnFold({ directory: header?.cwd });
  const ids = new Set<string>();
  for (const line of files.linesAfter(files.present.start)) {
    const record = parseLine(line);
    const event = toEvent(record, line.end);
    if (event) turns.add(event);
    else if (header) header.session = Continued.safeParse(record).data?.session ?? header.session;
    if (event?.type === "prompt") ids.add(event.turn);
  }
  return { header, turns, ids };
}

/** The host's end of the log. A full disk does not stop the agent: its events wait in memory. */
export class TurnLog {
  /** Why the log is behind, while it is. */
  fault: string | undefined;
  readonly #path: string;
  readonly #unwritten: Uint8Array[] = [];
  #unwrittenBytes = 0;

  /** Carries on the conversation that is in `dir`, or moves it to the history and starts anew. */
  constructor(dir: string, header: Omit<TurnLogHeader, "version">, carryOn: boolean) {
    this.#path = logPath(dir);
    // The leading line break closes a line that a crash tore.
    const first = carryOn
      ? `\n${JSON.stringify({ type: "session", session: header.session })}`
      : JSON.stringify({ version: VERSION, ...header });
    try {
      if (!carryOn) archiveLog(dir);
      Deno.writeTextFileSync(this.#path, `${first}\n`, { append: true, mode: 0o600 });
    } catch (error) {
      throw new Failure(`cannot write the turn log ${this.#path}: ${messageOf(error)}`);
    }
  }

  /** Gives the event as a reader will get it, except for its `seq`, which is not known here. */
  append(event: AgentEvent, stamp: Partial<Omit<Stamp, "seq" | "at">> = {}): SessionEvent {
    const at = Date.now();
    // Readers pick lines out by their type, so that comes first.
    const { type, ...fields } = event;
    const line = encode(`${JSON.stringify({ type, ...fields, ...stamp, at })}\n`);
    if (this.#unwrittenBytes < MAX_UNWRITTEN_BYTES) {
      this.#unwritten.push(line);
      this.#unwrittenBytes += line.length;
    }
    this.flush();
    return { ...event, from: presumedActor(event), ...stamp, at, seq: 0 };
  }

  /** Puts what has been written on the disk, so that a power cut keeps it. Nothing waits for this. */
  async sync(): Promise<void> {
    try {
      using file = await Deno.open(this.#path);
      await file.sync();
    } catch {
      // The directory has been removed, or the disk is failing, which the next write reports.
    }
  }

  /** Writes what waits, as far as the disk takes it. */
  flush(): void {
    if (this.#unwritten.length === 0) return;
    try {
      using file = Deno.openSync(this.#path, { append: true });
      while (this.#unwritten.length > 0) {
        const count = file.writeSync(this.#unwritten[0]);
        this.#unwrittenBytes -= count;
        this.#unwritten[0] = this.#unwritten[0].subarray(count);
        if (this.#unwritten[0].length === 0) this.#unwritten.shift();
      }
      this.fault = undefined;
    } catch (error) {
      this.fault = messageOf(error);
    }
  }
}
