/**
 * The one node-pty adapter.
 *
 * Only node-pty's native half is used, to fork and to resize. Its streams cannot write under Deno,
 * drop the last output of a child that exits, and decode bytes as text, so libc moves the bytes.
 */
import { prebuilt } from "../deps/node_pty.ts";
import { pause, pollUntil } from "../wait.ts";
import { checkLaunchable } from "./executable.ts";
import {
  FIOCLEX,
  hasUnreadInput,
  libc,
  lineLimit,
  polledEvents,
  POLLIN,
  POLLOUT,
  pollSet,
} from "./libc.ts";
import { endProcessTree } from "./process_tree.ts";
import type { Size } from "./size.ts";

/** The kernel hands over 4 KiB at a time. Gathering this much makes a flood cheap to pass on. */
const CHUNK_BYTES = 64 << 10;
/** A chunk this long is probably part of a flood, and worth a short wait for the rest. */
const FLOOD_BYTES = 1024;
/** How long gathering may hold up the event loop. */
const GATHER_MS = 2;
/** How long an echo is waited for, and how long none is after a key that had none. */
const ECHO_WAIT_MS = 1, NO_ECHO_MS = 20;
/** More than a PTY buffers, so only a process that escaped the child's tree can exceed it. */
const MAX_DRAIN_CHUNKS = 64;
/** While no process has the terminal open, `poll` returns at once and cannot be waited on. */
const HUNG_UP_RETRY_MS = 50;

interface NativePty {
  fork(
    file: string,
    args: string[],
    env: string[],
    cwd: string,
    cols: number,
    rows: number,
    uid: number,
    gid: number,
    utf8: boolean,
    helper: string,
    onExit: (code: number, signal: number) => void,
  ): { fd: number; pid: number; pty: string };
  resize(fd: number, cols: number, rows: number, width: number, height: number): void;
}

const addon = { exports: {} as NativePty };
// deno-lint-ignore no-process-global
process.dlopen(addon, prebuilt("pty.node"));
const native = addon.exports;

/** How a child ended: by exiting with `code`, or by `signal`. */
export interface ChildStatus {
  readonly code: number | null;
  readonly signal: number | null;
}

export interface PtyOptions {
  readonly command: readonly string[];
  readonly cwd: string;
  readonly env: Readonly<Record<string, string>>;
  readonly size: Size;
  /** Gets the child's exact bytes. They are overwritten once it returns. */
  readonly onOutput: (bytes: Uint8Array) => void;
}

/** A child on a pseudo-terminal of its own. */
export class Pty {
  readonly pid: number;
  /** Resolves once the child and all it left behind are gone, and its last output is delivered. */
  readonly closed: Promise<ChildStatus>;

  readonly #fd: number;
  readonly #device: string;
  readonly #onOutput: PtyOptions["onOutput"];
  readonly #chunk = new Uint8Array(CHUNK_BYTES);
  readonly #readable: Int32Array<ArrayBuffer>;
  /** A pipe whose closing wakes the threads that wait in `poll`. */
  readonly #wake = new Int32Array(2);
  readonly #closing = new AbortController();
  #ending: Promise<void> | undefined;
  #writing: Promise<boolean> | undefined;
  #unwritten = 0;
  #leftUnread = false;
  #echoWaitFrom = 0;

  constructor({ command, cwd, env, size, onOutput }: PtyOptions) {
    checkLaunchable(command, cwd, env.PATH);
    const exit = Promise.withResolvers<ChildStatus>();
    const { fd, pid, pty } = native.fork(
      command[0],
      command.slice(1),
      Object.entries({ ...env, PWD: cwd }).map(([name, value]) => `${name}=${value}`),
      cwd,
      size.cols,
      size.rows,
      -1,
      -1,
      true,
      Deno.build.os === "darwin" ? prebuilt("spawn-helper") : "",
      (code, signal) => exit.resolve(signal ? { code: null, signal } : { code, signal: null }),
    );
    libc.pipe(this.#wake);
    for (const own of [fd, ...this.#wake]) libc.ioctl(own, FIOCLEX);
    this.pid = pid;
    this.#fd = fd;
    this.#device = pty;
    this.#readable = pollSet([fd, POLLIN]);
    this.#onOutput = onOutput;
    this.closed = this.#run(exit.promise);
  }

  /** How many bytes of input wait for the child to read. */
  get unwritten(): number {
    return this.#unwritten;
  }

  /** While the kernel edits the child's input by lines: the length past which it drops bytes. */
  get lineLimit(): number | undefined {
    return this.#closing.signal.aborted ? undefined : lineLimit(this.#fd);
  }

  /** The process group that is reading keys itself, unless the kernel is gathering them by lines. */
  get rawReader(): number | undefined {
    return this.#closing.signal.aborted || this.lineLimit ? undefined : libc.tcgetpgrp(this.#fd);
  }

  /** Types `bytes`, after all earlier ones. Resolves to whether the terminal took them all. */
  write(bytes: Uint8Array): Promise<boolean> {
    if (this.#closing.signal.aborted) return Promise.resolve(false);
    const taken = this.#writing ? 0 : this.#writeSome(bytes);
    if (taken === bytes.length) return Promise.resolve(true);
    this.#unwritten += bytes.length - taken;
    const writing = this.#writeAfter(this.#writing, bytes.slice(taken)).finally(() => {
      if (this.#writing === writing) this.#writing = undefined;
    });
    return this.#writing = writing;
  }

  /** Delivers the echo of a key if it comes at once, which saves its trip through another thread. */
  awaitEcho(): void {
    if (this.#closing.signal.aborted || performance.now() < this.#echoWaitFrom) return;
    if (libc.poll(this.#readable, 1, ECHO_WAIT_MS) > 0) this.#readChunk();
    else this.#echoWaitFrom = performance.now() + NO_ECHO_MS;
  }

  /** Waits until the child has read all that was typed, or has gone. Says whether it read it. */
  async consumed(): Promise<boolean> {
    const { signal } = this.#closing;
    await pollUntil(() => signal.aborted || !hasUnreadInput(this.#device), Infinity);
    return !this.#leftUnread;
  }

  resize({ cols, rows }: Size): void {
    if (!this.#closing.signal.aborted) native.resize(this.#fd, cols, rows, 0, 0);
  }

  /** Ends the child and its whole process tree. */
  end(): Promise<ChildStatus> {
    this.#ending ??= this.#endTree();
    return this.closed;
  }

  async #endTree(): Promise<void> {
    // Just after the fork the child leads no session yet, and there would be nothing to find.
    while (libc.getsid(this.pid) === libc.getsid(0)) await pause(1);
    await endProcessTree(this.pid);
  }

  async #run(exit: Promise<ChildStatus>): Promise<ChildStatus> {
    const reading = this.#readUntilClosing();
    const status = await exit;
    await (this.#ending ??= endProcessTree(this.pid));
    this.#leftUnread = hasUnreadInput(this.#device);
    this.#closing.abort();
    libc.close(this.#wake[1]);
    await Promise.all([reading, this.#writing]);
    for (let chunks = 0; chunks < MAX_DRAIN_CHUNKS && this.#readChunk(); chunks++);
    libc.close(this.#wake[0]);
    libc.close(this.#fd);
    return status;
  }

  async #readUntilClosing(): Promise<void> {
    const set = pollSet([this.#fd, POLLIN], [this.#wake[0], POLLIN]);
    while (!this.#closing.signal.aborted) {
      await libc.pollInThread(set, 2, -1);
      if (!this.#readChunk() && polledEvents(set) & ~POLLIN) {
        await pause(HUNG_UP_RETRY_MS, this.#closing.signal);
      }
    }
  }

  /** Delivers what the child has printed, and says whether there was anything. */
  #readChunk(): boolean {
    const deadline = performance.now() + GATHER_MS;
    let length = 0;
    do {
      const count = libc.read(this.#fd, this.#chunk.subarray(length), BigInt(CHUNK_BYTES - length));
      if (count <= 0) break;
      length += count;
    } while (
      length >= FLOOD_BYTES && length < CHUNK_BYTES && performance.now() < deadline &&
      libc.poll(this.#readable, 1, 1) > 0
    );
    if (length > 0) this.#onOutput(this.#chunk.subarray(0, length));
    return length > 0;
  }

  #writeSome(bytes: Uint8Array): number {
    const part = bytes as Uint8Array<ArrayBuffer>;
    return Math.max(libc.write(this.#fd, part, BigInt(part.length)), 0);
  }

  async #writeAfter(earlier: Promise<boolean> | undefined, bytes: Uint8Array): Promise<boolean> {
    await earlier;
    const set = pollSet([this.#fd, POLLOUT], [this.#wake[0], POLLIN]);
    while (bytes.length > 0 && !this.#closing.signal.aborted) {
      const taken = this.#writeSome(bytes);
      bytes = bytes.subarray(taken);
      this.#unwritten -= taken;
      if (taken > 0) continue;
      await libc.pollInThread(set, 2, -1);
      if (polledEvents(set) & ~POLLOUT) await pause(HUNG_UP_RETRY_MS, this.#closing.signal);
    }
    this.#unwritten -= bytes.length;
    return bytes.length === 0;
  }
}
