/** The `Sessions` of another machine. Each method runs there, in `ssh_service.ts`. */
import { Failure } from "../failure.ts";
import type { Actor, SessionEvent } from "../protocol/events.ts";
import type { Listed, Outcome, RemovedSession, SessionInfo } from "../protocol/session_info.ts";
import type { StartSpec } from "../protocol/start_spec.ts";
import type { Pruned, PruneOptions } from "../protocol/task_types.ts";
import { Caller } from "../ssh/caller.ts";
import { MAX_REQUEST_BYTES } from "../ssh/remote_messages.ts";
import { Ssh } from "../ssh/ssh.ts";
import { onAbort } from "../wait.ts";
import type * as api from "./session.ts";
import { type Queued, turnOf, type TurnSource } from "./turn.ts";

/** Three of these go unanswered before `ssh` gives up, so that a dead link ends every wait. */
const KEEP_ALIVE = "ServerAliveInterval=15";
const CONNECT_TIMEOUT = "ConnectTimeout=10";

export interface SshTarget {
  readonly host: string;
  /** The far side's; by default, its own default. */
  readonly dataDir?: string;
  readonly from: Actor;
  /** Whether `ssh` may ask for a password at the terminal. */
  readonly mayPrompt: boolean;
  /** Aborting it hangs up, and makes every call throw its reason. */
  readonly signal?: AbortSignal;
  /** Gets each line that `ssh` or the far side writes to stderr. */
  tell?(line: string): void;
}

/** A session as it crosses the link. */
export type SessionHandle = Pick<api.Session, "name" | "id" | "warnings">;

/** Logs in to `host`. The one connection serves every call, until the result is disposed. */
export async function connectOverSsh(target: SshTarget): Promise<api.Sessions> {
  const { host, dataDir, from, mayPrompt, tell, signal = new AbortController().signal } = target;
  using resources = new DisposableStack();
  const settings = mayPrompt ? [KEEP_ALIVE] : [KEEP_ALIVE, CONNECT_TIMEOUT];
  const ssh = resources.use(new Ssh(host, { mayPrompt, settings, tell }));
  resources.use(onAbort(signal, () => ssh.channel.close()));
  await ssh.ask({ type: "sessions", dataDir, from }, signal);
  const caller = new Caller(ssh.channel, async (method) => {
    await ssh.exit(signal);
    if (signal.aborted) return signal.reason;
    const sends = method === "enqueue" || method === "follow";
    const next = sends ? "the message may be queued, so look first" : "try again";
    return new Failure(`the link to ${host} broke; ${next}`, "unreachable");
  });
  const held = resources.move();
  return new SshSessions(caller, async () => {
    held.dispose();
    await Promise.all([caller.closed, ssh.exit(AbortSignal.abort())]);
  });
}

class SshSessions implements api.Sessions {
  constructor(private readonly caller: Caller, private readonly hangUp: () => Promise<void>) {}

  start(spec: StartSpec): Promise<api.Session> {
    return this.#session("start", spec);
  }

  restart(name: string): Promise<api.Session> {
    return this.#session("restart", name);
  }

  open(name: string): Promise<api.Session> {
    return this.#session("open", name);
  }

  async find(name: string): Promise<api.Session | undefined> {
    const handle = await this.caller.call<SessionHandle>({ method: "find", args: [name] });
    return handle && new SshSession(this.caller, handle);
  }

  list(): Promise<Listed[]> {
    return this.caller.call({ method: "list", args: [] });
  }

  watch(signal?: AbortSignal): AsyncIterable<Listed | RemovedSession> {
    return this.caller.stream({ method: "watch", args: [] }, signal);
  }

  prune(options: PruneOptions = {}): Promise<Pruned> {
    return this.caller.call({ method: "prune", args: [options] });
  }

  questions(): Promise<api.StepQuestion[]> {
    return this.caller.call({ method: "questions", args: [] });
  }

  answerQuestion(name: string, reply: api.StepReply): Promise<api.StepAnswered> {
    return this.caller.call({ method: "answerQuestion", args: [name, reply] });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.hangUp();
  }

  async #session(method: string, argument: unknown): Promise<api.Session> {
    return new SshSession(this.caller, await this.caller.call({ method, args: [argument] }));
  }
}

class SshSession implements api.Session {
  readonly name: string;
  readonly id: string;
  readonly warnings: readonly string[];
  readonly #caller: Caller;

  constructor(caller: Caller, { name, id, warnings }: SessionHandle) {
    this.#caller = caller;
    this.name = name;
    this.id = id;
    this.warnings = warnings;
  }

  info(): Promise<SessionInfo> {
    return this.#call("info");
  }

  async isRunning(): Promise<boolean> {
    return (await this.info()).state === "running";
  }

  watch(signal?: AbortSignal): AsyncIterable<SessionInfo> {
    return this.#stream("watch", signal);
  }

  async prompt(text: string, options: api.PromptOptions = {}): Promise<api.Turn> {
    const source: TurnSource = {
      follow: (queued, signal) => this.#stream("follow", signal, queued),
      cancel: (turn) => this.cancel(turn),
    };
    return turnOf(source, await this.#call<Queued>("enqueue", text, options));
  }

  events({ signal, ...options }: api.EventOptions = {}): AsyncIterable<SessionEvent> {
    return this.#stream("events", signal, options);
  }

  answer(request: string, option: string, options: api.AnswerOptions = {}): Promise<void> {
    return this.#call("answer", request, option, options);
  }

  cancel(turn?: string): Promise<void> {
    return turn === undefined ? this.#call("cancel") : this.#call("cancel", turn);
  }

  setMode(mode: string): Promise<void> {
    return this.#call("setMode", mode);
  }

  type(keys: string): Promise<void> {
    return this.#call("type", keys);
  }

  screen(options: api.ScreenOptions = {}): Promise<string[]> {
    return this.#call("screen", options);
  }

  inbox(action?: api.InboxAction): Promise<api.InboxContents> {
    return action ? this.#call("inbox", action) : this.#call("inbox");
  }

  explain(): Promise<Record<string, string>> {
    return this.#call("explain");
  }

  diff(turn?: number): Promise<api.Diff> {
    return turn === undefined ? this.#call("diff") : this.#call("diff", turn);
  }

  gone(signal?: AbortSignal): Promise<void> {
    const session = { name: this.name, id: this.id };
    return this.#caller.call({ method: "gone", session, args: [] }, signal);
  }

  stop(): Promise<Outcome> {
    return this.#call("stop");
  }

  async #call<Result>(method: string, ...args: unknown[]): Promise<Result> {
    // The far side would hang up on a longer line, and so end every other call.
    if (new TextEncoder().encode(JSON.stringify(args)).length > MAX_REQUEST_BYTES - 1024) {
      throw new Failure("a message may have 1 MiB; send a path");
    }
    return await this.#caller.call({ method, session: { name: this.name, id: this.id }, args });
  }

  #stream<Item>(method: string, signal?: AbortSignal, ...args: unknown[]): AsyncIterable<Item> {
    return this.#caller.stream({ method, session: { name: this.name, id: this.id }, args }, signal);
  }
}
