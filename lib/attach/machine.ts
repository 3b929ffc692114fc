/**
 * Every decision of an attach, as a pure function of its state and one event.
 *
 * Intent is never inferred from transport: whatever happens to a connection leads only to another
 * attempt. The `Exit` type lists all that can end an attach.
 */
import { bytesOf, isTyping, type Key } from "../terminal/keys.ts";
import type { AttachMode, Ending } from "../wire/messages.ts";
import { sortKeys, type Way } from "./prefix.ts";

export const HEARTBEAT_MS = 1000;
/** Beats without a byte from the host, and without a pong while its output still comes. */
const MAX_SILENT_BEATS = 4, MAX_UNANSWERED_BEATS = 8;
const FIRST_BACKOFF_MS = 50;
const NOTICE_MS = 2500, WARNING_MS = 6000;

export interface Policy {
  readonly mode: AttachMode;
  /** The control character that starts a command. */
  readonly prefix: number;
  readonly reconnectMs: number;
  readonly maxBackoffMs: number;
  /** Whether there are other sessions that the prefix can go to. */
  readonly switches?: boolean;
}

export type Exit =
  /** With `to`, the person wants that session next. */
  | { readonly reason: "detached"; readonly to?: string }
  | { readonly reason: "signal"; readonly signal: string }
  | { readonly reason: "ended"; readonly ending: Ending }
  | { readonly reason: "refused" | "exhausted"; readonly message: string };

export interface Outage {
  readonly since: number;
  readonly attempt: number;
  readonly cause: string;
}

interface Up {
  readonly is: "up";
  /** A plain server has no heartbeat. */
  readonly framed: boolean;
  readonly silent: number;
  readonly unanswered: number;
  /** The outage before, until this connection has shown that it lasts. */
  readonly unproven?: Outage;
}

/** What became of the keys typed in and just before an outage. */
export interface Losses {
  readonly dropped: number;
  readonly doubtful: boolean;
}

export interface State {
  readonly link: Up | { readonly is: "waiting" | "dialing"; readonly outage: Outage };
  readonly prefix?: Key;
  /** When keys were last sent, unless the host has answered a later ping. */
  readonly unconfirmedAt?: number;
  readonly losses: Losses;
  readonly notice?: {
    readonly is: "recovered" | "help" | "stays";
    readonly until: number;
    readonly why?: string;
  };
  /** Keys are for the session that is being looked for, so this one gets none. */
  readonly leaving?: boolean;
  readonly exit?: Exit;
}

/** `at` is a time in milliseconds. A ping's id is the time at which it was sent. */
export type Event =
  | { readonly type: "keys"; readonly at: number; readonly keys: readonly Key[] }
  | { readonly type: "connected"; readonly at: number; readonly framed: boolean }
  | { readonly type: "pong"; readonly id?: number }
  /** `heard`: bytes came since the last timer. `blocked`: the terminal is keeping us from reading. */
  | {
    readonly type: "timer";
    readonly at: number;
    readonly heard: boolean;
    readonly blocked: boolean;
  }
  /** The connection or the attempt has failed. `random` is from 0 to 1. */
  | { readonly type: "lost"; readonly at: number; readonly cause: string; readonly random: number }
  /** The answer to a `find`: the session to go to, or else `why` there is none. */
  | { readonly type: "found"; readonly at: number; readonly to?: string; readonly why: string }
  | { readonly type: "refused"; readonly message: string }
  | { readonly type: "ended"; readonly ending: Ending }
  | { readonly type: "signal"; readonly signal: string };

export type Effect =
  | { readonly type: "input"; readonly bytes: Uint8Array }
  | { readonly type: "ping"; readonly id: number }
  /** There is one timer, and this replaces it. */
  | { readonly type: "timer"; readonly ms: number }
  | { readonly type: "find"; readonly way: Way }
  | { readonly type: "toggle-hold" | "hang-up" | "dial" };

export type Step = readonly [State, readonly Effect[]];

const NO_LOSSES: Losses = { dropped: 0, doubtful: false };

/** The state after the first connection, which is made before the terminal is taken. */
export function begin(at: number, framed: boolean): Step {
  return comeUp({ losses: NO_LOSSES }, at, framed);
}

export function step(policy: Policy, state: State, event: Event): Step {
  const { link } = state;
  if (state.exit) return [state, []];
  switch (event.type) {
    case "signal":
      return leave(state, { reason: "signal", signal: event.signal });
    case "ended":
      return leave(state, { reason: "ended", ending: event.ending });
    case "refused":
      return leave(state, { reason: "refused", message: event.message });
    case "found": {
      if (event.to !== undefined) return leave(state, { reason: "detached", to: event.to });
      const notice = { is: "stays", until: event.at + NOTICE_MS, why: event.why } as const;
      return [{ ...state, notice, leaving: undefined }, []];
    }
    case "keys":
      return onKeys(policy, state, event.keys, event.at);
    case "lost":
      return link.is === "waiting" ? [state, []] : onLost(policy, state, event);
    case "pong":
      return [link.is === "up" ? onPong(state, link, event.id) : state, []];
    case "timer":
      return link.is === "up"
        ? onBeat(policy, state, link, event)
        : retry(policy, state, link.outage, event.at);
    case "connected": {
      if (link.is !== "dialing") return [state, []];
      const { dropped, doubtful } = state.losses;
      const until = event.at + (dropped || doubtful ? WARNING_MS : NOTICE_MS);
      const recovered = { ...state, notice: { is: "recovered", until } } as const;
      return comeUp(recovered, event.at, event.framed, link.outage);
    }
  }
}

function leave(state: State, exit: Exit): Step {
  return [{ ...state, exit }, []];
}

function comeUp(state: Omit<State, "link">, at: number, framed: boolean, unproven?: Outage): Step {
  const link: Up = { is: "up", framed, silent: 0, unanswered: 0, unproven };
  return [{ ...state, link }, beat(link, at)];
}

function beat({ framed }: Up, at: number): Effect[] {
  const timer = { type: "timer", ms: HEARTBEAT_MS } as const;
  return framed ? [{ type: "ping", id: at }, timer] : [timer];
}

function onKeys(policy: Policy, state: State, keys: readonly Key[], at: number): Step {
  const { mode, prefix, switches } = policy;
  const up = state.link.is === "up";
  // Plain text on its way to the child is the common case, and someone is waiting for its echo.
  if (up && mode !== "view" && !state.prefix && keys.length === 1 && keys[0].kind === "text") {
    return [{ ...state, unconfirmedAt: at }, [{ type: "input", bytes: keys[0].bytes }]];
  }
  const ctrlCDetaches = mode === "view" || !up;
  const { items, pending } = sortKeys(keys, state.prefix, { prefix, ctrlCDetaches, switches });
  const way = state.leaving ? undefined : items.find(isWay);
  const here = state.leaving ? [] : items.slice(0, way && items.indexOf(way));
  const forChild = mode === "view" ? [] : here.filter((item) => typeof item === "object");
  const typed = forChild.filter(isTyping);
  const effects: Effect[] = [];
  let next: State = { ...state, prefix: pending };
  if (up && forChild.length > 0) effects.push({ type: "input", bytes: bytesOf(forChild) });
  if (up && typed.length > 0) next = { ...next, unconfirmedAt: at };
  if (!up) {
    next = {
      ...next,
      losses: { ...state.losses, dropped: typed.reduce(count, state.losses.dropped) },
    };
  }
  for (const item of items) {
    if (item === "hold" && up && mode !== "view") effects.push({ type: "toggle-hold" });
    if (item === "help") next = { ...next, notice: { is: "help", until: at + WARNING_MS } };
    if (item === "detach") next = { ...next, exit: { reason: "detached" } };
  }
  if (!way || next.exit) return [next, effects];
  return [{ ...next, leaving: true }, [...effects, { type: "find", way }]];
}

function isWay(item: unknown): item is Way {
  return item === "next" || item === "previous" || item === "attention";
}

function count(total: number, { kind, bytes }: Key): number {
  return total + (kind === "key" ? 1 : bytes.filter((byte) => (byte & 0xc0) !== 0x80).length);
}

function onPong(state: State, link: Up, id = -Infinity): State {
  return {
    ...state,
    link: { ...link, unanswered: 0, unproven: undefined },
    unconfirmedAt: id > (state.unconfirmedAt ?? Infinity) ? undefined : state.unconfirmedAt,
  };
}

function onBeat(policy: Policy, state: State, was: Up, event: Event & { type: "timer" }): Step {
  const { at, heard, blocked } = event;
  const excused = blocked || !was.framed;
  const link: Up = {
    ...was,
    silent: heard || excused ? 0 : was.silent + 1,
    unanswered: excused ? 0 : was.unanswered + 1,
    unproven: undefined,
  };
  if (link.silent >= MAX_SILENT_BEATS || link.unanswered >= MAX_UNANSWERED_BEATS) {
    return onLost(policy, state, { at, cause: "the host does not answer", random: 0 });
  }
  const expired = state.notice && at >= state.notice.until;
  const rest = expired ? { ...state, notice: undefined, losses: NO_LOSSES } : state;
  return [{ ...rest, link }, beat(link, at)];
}

function onLost(
  policy: Policy,
  state: State,
  { at, cause, random }: { at: number; cause: string; random: number },
): Step {
  const { link, losses, unconfirmedAt } = state;
  const earlier = link.is === "up" ? link.unproven : link.outage;
  const outage = { since: earlier?.since ?? at, attempt: earlier?.attempt ?? 0, cause };
  const next: State = {
    link: { is: "waiting", outage },
    prefix: state.prefix,
    losses: {
      ...losses,
      doubtful: losses.doubtful || (unconfirmedAt !== undefined && isFramed(link)),
    },
  };
  const backoff = Math.min(FIRST_BACKOFF_MS * 2 ** (outage.attempt - 1), policy.maxBackoffMs);
  const ms = earlier ? Math.min(backoff * (1 + random) / 2, timeLeft(policy, outage, at)) : 0;
  return [next, [{ type: "hang-up" }, { type: "timer", ms }]];
}

function isFramed(link: State["link"]): boolean {
  return link.is === "up" && link.framed;
}

function timeLeft(policy: Policy, { since }: Outage, at: number): number {
  return Math.max(since + policy.reconnectMs - at, 0);
}

function retry(policy: Policy, state: State, outage: Outage, at: number): Step {
  const ms = timeLeft(policy, outage, at);
  if (ms === 0 || state.link.is === "dialing") {
    return leave(state, { reason: "exhausted", message: outage.cause });
  }
  const link = { is: "dialing", outage: { ...outage, attempt: outage.attempt + 1 } } as const;
  return [{ ...state, link }, [{ type: "dial" }, { type: "timer", ms }]];
}
