/** `turns.jsonl`: a header line, then each event of each turn with its time. */
import { join } from "node:path";
import * as z from "../deps/zod.ts";
import { Failure, messageOf } from "../failure.ts";
import { refuseNewer } from "./stored.ts";
import { AgentEvent } from "../protocol/agent_messages.ts";
import { AgentSpec } from "../protocol/agent_spec.ts";
import { Tail } from "../agent/tail.ts";

const VERSION = 1;

const Header = z.object({
  version: z.int(),
  session: z.string(),
  /** What was launched, so that it can be launched again. */
  agent: z.pick(AgentSpec, { profile: true, promptPattern: true, model: true }),
  command: z.array(z.string()),
  cwd: z.string(),
});
export type TurnLogHeader = z.infer<typeof Header>;

/** An event, and when it was logged, in milliseconds since 1970. */
export type LoggedEvent = AgentEvent & { at: number };

/** A line that says that a later session carries the log on. */
const Continued = z.object({ type: z.literal("session"), session: z.string() });
const Versioned = z.pick(Header, { version: true });
const Timed = z.object({ at: z.number() });

function logPath(dir: string): string {
  return join(dir, "turns.jsonl");
}

/** Reads a session's turn log, also while it grows. */
export class TurnLogReader {
  /** Known once reading has begun. `session` is the latest that wrote. */
  header: TurnLogHeader | undefined;
  readonly #path: string;
  readonly #tail: Tail;

  constructor(dir: string) {
    this.#path = logPath(dir);
    this.#tail = new Tail(this.#path);
  }

  /** The events since the last call. A line that a crash tore is passed over. */
  *read(): Generator<LoggedEvent> {
    for (const record of this.#tail.read()) {
      const version = Versioned.safeParse(record).data?.version;
      if (version !== undefined) {
        refuseNewer(`turn log ${this.#path}`, version, VERSION);
        this.header = Header.safeParse(record).data;
      }
      const session = Continued.safeParse(record).data?.session;
      if (session && this.header) this.header.session = session;
      const event = AgentEvent.safeParse(record).data;
      if (event) yield { ...event, at: Timed.safeParse(record).data?.at ?? 0 };
    }
  }
}

/** What a log says about the turns so far. */
export interface History {
  readonly header?: TurnLogHeader;
  /** The CLI's id for the conversation, once that has had a turn. */
  readonly conversation?: string;
  /** The first prompt, and the time of the last event. */
  readonly firstPrompt?: string;
  readonly updatedAt?: number;
  /** Every turn's id, and those that never ended. */
  readonly turns: ReadonlySet<string>;
  readonly open: ReadonlySet<string>;
  /** The prompt of the last turn that was submitted, if the agent or its host died in it. */
  readonly cutShort?: string;
}

/** Sums up the turn log in `dir`, which may be absent. */
export function readHistory(dir: string): History {
  const reader = new TurnLogReader(dir);
  const turns = new Set<string>();
  const open = new Map<string, string>();
  let conversation, firstPrompt, updatedAt, last, cutShort;
  for (const event of reader.read()) {
    updatedAt = event.at;
    if (event.type === "conversation") conversation = event.id;
    else if (event.type === "prompt") {
      firstPrompt ??= event.text;
      turns.add(event.turn);
      open.set(event.turn, event.text);
    } else if (event.type === "turn" && event.state !== "queued") {
      [last, cutShort] = [event.turn, open.get(event.turn)];
    } else if (event.type === "end") {
      open.delete(event.turn);
      if (event.turn === last && !event.interrupted) cutShort = undefined;
    }
  }
  const { header } = reader;
  return {
    header,
    conversation,
    firstPrompt,
    updatedAt,
    turns,
    open: new Set(open.keys()),
    cutShort,
  };
}

/** The host's end of the log. */
export class TurnLog {
  /** Why the log stops short, if it does. A full disk does not stop the agent. */
  fault: string | undefined;
  readonly #path: string;

  /** Starts a new log in `dir`, or carries on the one that is there. */
  constructor(dir: string, header: Omit<TurnLogHeader, "version">, carryOn: boolean) {
    this.#path = logPath(dir);
    // The leading line break closes a line that a crash tore.
    const first = carryOn
      ? `\n${JSON.stringify({ type: "session", session: header.session })}`
      : JSON.stringify({ version: VERSION, ...header });
    try {
      Deno.writeTextFileSync(this.#path, `${first}\n`, { append: carryOn, mode: 0o600 });
    } catch (error) {
      throw new Failure(`cannot write the turn log ${this.#path}: ${messageOf(error)}`);
    }
  }

  append(event: AgentEvent): void {
    const line = `${this.fault ? "\n" : ""}${JSON.stringify({ ...event, at: Date.now() })}\n`;
    try {
      Deno.writeTextFileSync(this.#path, line, { append: true, create: false });
    } catch (error) {
      this.fault = messageOf(error);
    }
  }
}
