/**
 * The `Sessions` of another machine. Each method runs there, in `ssh_service.ts`. A new method of
 * the local classes needs nothing here, unless it gives a stream.
 */
import { Failure } from "../../failure.ts";
import type { Actor } from "../../protocol/events.ts";
import type { Executed } from "../../protocol/task_types.ts";
import { Caller } from "../../ssh/caller.ts";
import type { Call } from "../../ssh/calls.ts";
import { MAX_REQUEST_BYTES } from "../../ssh/remote_messages.ts";
import { Ssh } from "../../ssh/ssh.ts";
import { onAbort } from "../../wait.ts";
import { LocalSession } from "../local/local_session.ts";
import { LocalSessions } from "../local/local_sessions.ts";
import type * as api from "../session.ts";
import {
  LISTENER,
  mapShallow,
  methodsOf,
  type SessionHandle,
  SIGNAL,
  type Told,
} from "./ssh_values.ts";
import { type Queued, turnOf, type TurnSource } from "../turn.ts";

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

/** Logs in to `host`. The one connection serves every call, until the result is disposed. */
export async function connectOverSsh(target: SshTarget): Promise<api.Sessions> {
  const { host, dataDir, from, mayPrompt, tell, signal = new AbortController().signal } = target;
  using resources = new DisposableStack();
  const settings = mayPrompt ? [KEEP_ALIVE] : [KEEP_ALIVE, CONNECT_TIMEOUT];
  const ssh = resources.use(new Ssh(host, { mayPrompt, settings, tell }));
  resources.use(onAbort(signal, () => ssh.channel.close()));
  await ssh.ask({ type: "sessions", dataDir, from }, signal);
  const caller = new Caller(host, ssh.channel, async (method) => {
    await ssh.exit(signal);
    if (signal.aborted) return signal.reason;
    const sends = method === "enqueue" || method === "follow";
    const next = sends ? "the message may be queued, so look first" : "try again";
    return new Failure(`the link to ${host} broke; ${next}`, "unreachable");
  });
  const held = resources.move();
  const own: Partial<api.Sessions> = {
    watch: (signal) => caller.stream({ method: "watch", args: [SIGNAL] }, signal),
    async [Symbol.asyncDispose](): Promise<void> {
      held.dispose();
      await Promise.all([caller.closed, ssh.exit(AbortSignal.abort())]);
    },
  };
  return { ...forwarders(caller, LocalSessions), ...own } as api.Sessions;
}

function sessionOver(caller: Caller, { name, id, warnings }: SessionHandle): api.Session {
  const session = { name, id };
  const stream = <Item>(
    method: string,
    args: unknown[],
    signal?: AbortSignal,
  ): AsyncIterable<Item> => caller.stream({ method, session, args }, signal);
  const source: TurnSource = {
    follow: (queued, signal) => stream("follow", [queued, SIGNAL], signal),
    cancel: (turn) => remote.cancel(turn),
  };
  const own: Partial<api.Session> = {
    watch: (signal) => stream("watch", [SIGNAL], signal),
    events: (options = {}) => stream("events", [{ ...options, signal: SIGNAL }], options.signal),
    async exec(command = [], options = {}): Promise<Executed> {
      if (!options.inherit) return await (methods as api.Session).exec(command, options);
      return await (await import("../tasks/exec.ts")).execOverSsh(
        caller.host,
        await remote.info(),
        command,
        options,
      );
    },
    async prompt(...args): Promise<api.Turn> {
      return turnOf(source, await call(caller, { method: "enqueue", session, args }) as Queued);
    },
  };
  const methods = forwarders(caller, LocalSession, session);
  const remote = { name, id, warnings, ...methods, ...own } as api.Session;
  return remote;
}

/** For each method of the class `local`, a function that calls it on the far side. */
function forwarders(
  caller: Caller,
  local: { prototype: object },
  session?: Call["session"],
): object {
  return Object.fromEntries(
    methodsOf(local).map((method) => [
      method,
      (...args: unknown[]) => call(caller, { method, session, args }),
    ]),
  );
}

async function call(caller: Caller, request: Omit<Call, "call">): Promise<unknown> {
  let signal: AbortSignal | undefined;
  let listener: ((...args: unknown[]) => void) | undefined;
  const standIn = (value: unknown): unknown => {
    if (value instanceof AbortSignal) {
      signal = value;
      return SIGNAL;
    }
    if (typeof value !== "function") return value;
    listener = value as typeof listener;
    return LISTENER;
  };
  const args = request.args.map((arg) => mapShallow(arg, standIn));
  // The far side would hang up on a longer line, and so end every other call.
  if (new TextEncoder().encode(JSON.stringify(args)).length > MAX_REQUEST_BYTES - 1024) {
    throw new Failure("a message may have 1 MiB; send a path");
  }
  const revive = (value: unknown): unknown => {
    const handle = value as SessionHandle | undefined;
    return handle?.isSession ? sessionOver(caller, handle) : value;
  };
  if (!listener) return mapShallow(await caller.call({ ...request, args }, signal), revive);
  for await (const told of caller.stream<Told>({ ...request, args }, signal)) {
    if (!("args" in told)) return mapShallow(told.result, revive);
    listener(...told.args);
  }
  signal?.throwIfAborted();
}
