/** The lines of a session's log: a header, then each event with its time and who caused it. */
import { encode } from "../bytes.ts";
import * as z from "../deps/zod.ts";
import { Failure, messageOf } from "../failure.ts";
import { AgentEvent } from "../protocol/agent_messages.ts";
import { AgentSpec } from "../protocol/agent_spec.ts";
import { ActorSchema, presumedActor, type SessionEvent, type Stamp } from "../protocol/events.ts";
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
const Stamped = z.object({
  at: z.optional(z.number()),
  from: z.optional(ActorSchema),
  typed: z.optional(z.boolean()),
});

function parseLine({ text }: Line): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined; // A crash tore it.
  }
}

function toEvent(record: unknown, seq: number): SessionEvent | undefined {
  const event = AgentEvent.safeParse(record).data;
  if (!event) return undefined;
  const stamp = Stamped.safeParse(record).data;
  return { seq, at: 0, ...event, from: presumedActor(event), ...stamp };
}

/** The header of the present conversation. Throws if a later release wrote it. */
function headerOf(files: LogFiles): TurnLogHeader | undefined {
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

/** What a log says about the turns of the present conversation. */
export interface History {
  /** Its `session` is the latest that wrote. */
  readonly header?: TurnLogHeader;
  /** The CLI's id for the conversation, once that has had a turn. */
  readonly conversation?: string;
  /** Every turn's id, and those that never ended. */
  readonly turns: ReadonlySet<string>;
  readonly open: ReadonlySet<string>;
  /** The request that was never resolved. */
  readonly request?: string;
  /** The prompt of the last turn that was submitted, if the agent or its host died in it. */
  readonly cutShort?: string;
}

/** Sums up the log in `dir`, which may be absent, for a host that starts there. */
export function readHistory(dir: string): History {
  using files = new LogFiles(dir);
  const header = headerOf(files);
  const turns = new Set<string>();
  const open = new Map<string, string>();
  let conversation, request, submitted, cutShort;
  for (const line of files.linesAfter(files.present.start)) {
    const record = parseLine(line);
    const event = AgentEvent.safeParse(record).data;
    if (!event) {
      if (header) header.session = Continued.safeParse(record).data?.session ?? header.session;
    } else if (event.type === "conversation") conversation = event.id;
    else if (event.type === "request") request = event.request;
    else if (event.type === "resolved") request = undefined;
    else if (event.type === "prompt") {
      turns.add(event.turn);
      open.set(event.turn, event.text);
    } else if (event.type === "turn" && event.state !== "queued") {
      submitted = event.turn;
      cutShort = open.get(event.turn);
    } else if (event.type === "end") {
      open.delete(event.turn);
      if (event.turn === submitted && !event.interrupted) cutShort = undefined;
    }
  }
  return { header, conversation, turns, open: new Set(open.keys()), request, cutShort };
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

  append(event: AgentEvent, stamp: Partial<Pick<Stamp, "from" | "typed">> = {}): void {
    const line = encode(`${JSON.stringify({ ...event, ...stamp, at: Date.now() })}\n`);
    if (this.#unwrittenBytes < MAX_UNWRITTEN_BYTES) {
      this.#unwritten.push(line);
      this.#unwrittenBytes += line.length;
    }
    this.flush();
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
