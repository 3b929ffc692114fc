/**
 * Waits for descriptors to be ready: the child's terminal, a person's terminal, and sockets.
 *
 * At rest, one `poll` waits for all of them on another thread. Waking that thread and then the event
 * loop costs more than all else that a key meets. So while keys or a flood are passing, a process
 * that is relaykit's own calls `poll` on the main thread, and gives the event loop regular turns.
 */
import { yieldToEventLoop } from "../wait.ts";
import { libc, POLLIN } from "./libc.ts";
import { platform } from "../platform.ts";

/** The longest that one `poll` holds the main thread. */
const SLICE_MS = 4;
/** However busy the descriptors are, timers and signals get a turn this often. */
const TURN_EVERY_MS = 12;
/** A turn that is this near is taken in the first short lull, and not between a key and its echo. */
const TURN_NEAR_MS = 5;
const LULL_MS = 1;
/** A turn of the event loop that takes longer than this did some work, and may have more. */
const IDLE_TURN_MS = 0.5;

/** How long to stay on the main thread after a key: longer than the gaps in a person's typing. */
export const AFTER_KEY_MS = 1000;
/** The same after a piece of a flood. */
export const AFTER_FLOOD_MS = 10;

interface Waiter {
  readonly fd: number;
  readonly events: number;
  readonly wake: (events: number) => void;
}

let waiters: Waiter[] = [];
/** An array of `struct pollfd`: one for each waiter, and then one for the pipe below. */
let set = new Int32Array(16);
/** A byte in this pipe ends the other thread's `poll`, so that it can start again with changes. */
let interrupt: Int32Array<ArrayBuffer> | undefined;
let state: "idle" | "running" | "in thread" = "idle";
let mayBlock = false;
let attentiveUntil = 0;
let lastTurnAt = 0;
/** Whether one who was woken has left work to a promise, which a `poll` here would hold up. */
let promised = false;
const scratch = new Uint8Array(64);

/** Lets {@linkcode attend} hold the main thread. A program that embeds a host never calls this. */
export function allowBlocking(): void {
  mayBlock = true;
}

/** Says that more is likely to come within `ms`, and is worth waiting for on the main thread. */
export function attend(ms: number): void {
  if (mayBlock) attentiveUntil = Math.max(attentiveUntil, performance.now() + ms);
}

/** Calls `wake` once, with what `poll` reports, when `fd` has one of `events` or has failed. */
export function whenReady(fd: number, events: number, wake: Waiter["wake"]): void {
  waiters.push({ fd, events, wake });
  if (state === "in thread") interruptThread();
  if (state !== "idle") return;
  state = "running";
  stepSoon();
}

/** {@linkcode whenReady} as a promise. */
export function readiness(fd: number, events: number): Promise<number> {
  return new Promise((resolve) =>
    whenReady(fd, events, (reported) => {
      resolve(reported);
      runPromisesNext();
    })
  );
}

/** Has promises run before the next `poll`. Otherwise they may wait a few milliseconds for a turn. */
export function runPromisesNext(): void {
  promised = true;
}

/** Wakes all that wait for `fd`, with no events. Call it before closing `fd`. */
export function stopWaitingFor(fd: number): void {
  const stopped = waiters.filter((waiter) => waiter.fd === fd);
  if (stopped.length === 0) return;
  waiters = waiters.filter((waiter) => waiter.fd !== fd);
  if (state === "in thread") interruptThread();
  for (const { wake } of stopped) wake(0);
}

function interruptThread(): void {
  state = "running";
  libc.write(interrupt![1], scratch, 1n);
}

function step(): void {
  for (promised = false; !promised;) {
    if (waiters.length === 0) return void (state = "idle");
    const now = performance.now();
    if (now >= attentiveUntil) return void pollInThread();
    const untilTurn = lastTurnAt + TURN_EVERY_MS - now;
    const patience = untilTurn < TURN_NEAR_MS ? LULL_MS : SLICE_MS;
    if (untilTurn < 0 || !pollHere(patience)) return void giveTurns();
  }
  stepSoon();
}

/** Goes on once those who were woken have done all that they can do without waiting. */
function stepSoon(): void {
  // `nextTick` loads Deno's Node layer, which the first paint of an attach should not wait for.
  if (performance.now() >= attentiveUntil) return queueMicrotask(step);
  // deno-lint-ignore no-process-global
  queueMicrotask(() => process.nextTick(step));
}

/** Runs the event loop until it has nothing to do, or a descriptor is ready. */
async function giveTurns(): Promise<void> {
  let began: number;
  do {
    began = performance.now();
    await yieldToEventLoop();
    lastTurnAt = performance.now();
  } while (lastTurnAt - began > IDLE_TURN_MS && lastTurnAt < attentiveUntil && !pollHere(0));
  stepSoon();
}

/** Says whether anyone was woken. */
function pollHere(ms: number): boolean {
  fillSet();
  if (libc.poll(set, waiters.length, ms) <= 0) return false;
  const polled = waiters;
  waiters = [];
  for (let i = 0; i < polled.length; i++) if (!reportedAt(i)) waiters.push(polled[i]);
  for (let i = 0; i < polled.length; i++) if (reportedAt(i)) polled[i].wake(reportedAt(i));
  return true;
}

async function pollInThread(): Promise<void> {
  interrupt ??= openPipe();
  const last = waiters.length;
  fillSet();
  set.set([interrupt[0], POLLIN], 2 * last);
  state = "in thread";
  await libc.pollInThread(set, last + 1, -1);
  if (state !== "in thread") libc.read(interrupt[0], scratch, 1n);
  state = "running";
  lastTurnAt = performance.now();
  // The waiters may have changed meanwhile, so what the thread saw is only a reason to look again.
  pollHere(0);
  stepSoon();
}

function fillSet(): void {
  if (set.length < 2 * waiters.length + 2) set = new Int32Array(4 * waiters.length);
  for (let i = 0; i < waiters.length; i++) {
    set[2 * i] = waiters[i].fd;
    set[2 * i + 1] = waiters[i].events;
  }
}

function reportedAt(index: number): number {
  return set[2 * index + 1] >>> 16;
}

function openPipe(): Int32Array<ArrayBuffer> {
  const ends = new Int32Array(2);
  if (libc.pipe(ends) !== 0) throw new Error("cannot make a pipe: too many files are open");
  for (const fd of ends) libc.ioctl(fd, platform.closeOnExec);
  return ends;
}
