/** A child on a pseudo-terminal. node-pty starts it, and libc moves its bytes. */
import { Bell, pause, pollUntil, within } from "../wait.ts";
import { checkLaunchable } from "./executable.ts";
import type { Pixels } from "./facts.ts";
import {
  hasUnreadInput,
  hasWaitingReader,
  libc,
  lineLimit,
  polledEvents,
  POLLIN,
  POLLOUT,
  pollSet,
} from "./libc.ts";
import { native, SPAWN_HELPER } from "./node_pty.ts";
import { type Platform, platform } from "../platform.ts";
import {
  AFTER_FLOOD_MS,
  attend,
  readiness,
  runPromisesNext,
  stopWaitingFor,
  whenReady,
} from "./poller.ts";
import { endProcessTree } from "./process_tree.ts";
import type { Size } from "./size.ts";

/** The kernel hands over 4 KiB at a time. Gathering this much makes a flood cheap to pass on. */
const CHUNK_BYTES = 64 << 10;
/** A chunk this long is probably part of a flood, and worth a short wait for the rest. */
const FLOOD_BYTES = 1024;
/** An agent's redraw is shorter. Waiting here for more of that would hold up the agent's evidence. */
const REDRAW_BYTES = 8 << 10;
/** How long gathering may hold up the event loop. */
const GATHER_MS = 2;
/** While output is held back, how often to ask again whether there is room for it. */
const HELD_RETRY_MS = 100;
/** Where an exit discards unread input, an exit this soon may be what emptied the terminal. */
const EXIT_AFTER_FLUSH_MS = 50;
/** More than a PTY buffers, so only a process that escaped the child's tree can exceed it. */
const MAX_DRAIN_CHUNKS = 64;
/** While no process has the terminal open, `poll` returns at once and cannot be waited on. */
const HUNG_UP_RETRY_MS = 50;

const TAKEN = Promise.resolve(true);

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
  /** How many bytes may be read now. At 0 the child is held, as by a terminal that is busy. */
  readonly room?: () => number;
  /** Whether what the child leaves running may outlive it, after it has ended by itself. */
  readonly spares?: (status: ChildStatus) => boolean;
  readonly system?: Platform;
}

/** A child on a pseudo-terminal of its own. */
export class Pty {
  readonly pid: number;
  /** Resolves once the child is gone, with all that is not spared, and its last output is delivered. */
  readonly closed: Promise<ChildStatus>;

  readonly #fd: number;
  readonly #device: string;
  readonly #exited: Promise<ChildStatus>;
  readonly #options: PtyOptions;
  readonly #chunk = new Uint8Array(CHUNK_BYTES);
  readonly #readable: Int32Array<ArrayBuffer>;
  readonly #roomMade = new Bell();
  readonly #closing = new AbortController();
  #ending: Promise<void> | undefined;
  #writing: Promise<boolean> | undefined;
  #closed = false;
  #unwritten = 0;
  #leftUnread = false;

  constructor(options: PtyOptions) {
    const { command, cwd, env, size } = options;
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
      SPAWN_HELPER,
      (code, signal) => exit.resolve(signal ? { code: null, signal } : { code, signal: null }),
    );
    libc.ioctl(fd, platform.closeOnExec);
    this.pid = pid;
    this.#fd = fd;
    this.#device = pty;
    this.#readable = pollSet([fd, POLLIN]);
    this.#options = options;
    this.#exited = exit.promise;
    this.closed = this.#run();
  }

  /** How many bytes of input wait for the child to read. */
  get unwritten(): number {
    return this.#unwritten;
  }

  /** While the kernel edits the child's input by lines: the length past which it drops bytes. */
  get lineLimit(): number | undefined {
    return this.#closed ? undefined : lineLimit(this.#fd);
  }

  /** The process group that is reading keys itself, unless the kernel is gathering them by lines. */
  get rawReader(): number | undefined {
    return this.#closed || this.lineLimit ? undefined : libc.tcgetpgrp(this.#fd);
  }

  /** Whether the child is known to be waiting for a key. One that waits in `select` is not seen. */
  get awaitsInput(): boolean {
    return !this.#closed && hasWaitingReader(this.#device);
  }

  /** Types `bytes`, after all earlier ones. Resolves to whether the terminal took them all. */
  write(bytes: Uint8Array): Promise<boolean> {
    if (this.#closed) return Promise.resolve(false);
    const taken = this.#writing ? 0 : this.#writeSome(bytes);
    if (taken === bytes.length) return TAKEN;
    this.#unwritten += bytes.length - taken;
    const writing = this.#writeAfter(this.#writing, bytes.slice(taken)).finally(() => {
      if (this.#writing === writing) this.#writing = undefined;
    });
    return this.#writing = writing;
  }

  /** Says that there may be room for output again. */
  roomMade(): void {
    this.#roomMade.ring();
    runPromisesNext();
  }

  /** Waits until the child has read all that was typed, or has gone. Says whether it read it. */
  async consumed(): Promise<boolean> {
    await pollUntil(() => this.#closed || !hasUnreadInput(this.#device), Infinity);
    if (!(this.#options.system ?? platform).flushesInputAtExit) return !this.#leftUnread;
    return await within(EXIT_AFTER_FLUSH_MS, this.#exited) === undefined;
  }

  resize({ cols, rows }: Size, { width, height }: Pixels = { width: 0, height: 0 }): void {
    if (!this.#closed) native.resize(this.#fd, cols, rows, width, height);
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

  async #run(): Promise<ChildStatus> {
    const reading = this.#readUntilClosing();
    const status = await this.#exited;
    this.#ending ??= this.#options.spares?.(status) ? Promise.resolve() : endProcessTree(this.pid);
    await this.#ending;
    this.#leftUnread = hasUnreadInput(this.#device);
    this.#closed = true;
    this.#closing.abort();
    stopWaitingFor(this.#fd);
    this.roomMade();
    await Promise.all([reading, this.#writing]);
    for (let chunks = 0; chunks < MAX_DRAIN_CHUNKS && this.#readChunk(CHUNK_BYTES); chunks++);
    libc.close(this.#fd);
    return status;
  }

  #readUntilClosing(): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const watch = (): void => this.#closed ? resolve() : whenReady(this.#fd, POLLIN, read);
    const read = (events: number): void => {
      if (this.#closed) return resolve();
      const room = Math.min(this.#options.room?.() ?? CHUNK_BYTES, CHUNK_BYTES);
      if (room <= 0) within(HELD_RETRY_MS, this.#roomMade.wait()).then(watch);
      else if (this.#readChunk(room) || !(events & ~POLLIN)) return watch();
      else pause(HUNG_UP_RETRY_MS, this.#closing.signal).then(watch);
      runPromisesNext();
    };
    watch();
    return promise;
  }

  /** Delivers up to `room` bytes of what the child has printed, and says whether there were any. */
  #readChunk(room: number): boolean {
    let length = libc.read(this.#fd, this.#chunk, BigInt(room));
    if (length <= 0) return false;
    if (length >= FLOOD_BYTES) length = this.#gather(length, room);
    this.#options.onOutput(this.#chunk.subarray(0, length));
    return true;
  }

  /** Reads on after the first `length` bytes for as long as more keep coming. Gives the total. */
  #gather(length: number, room: number): number {
    const deadline = performance.now() + GATHER_MS;
    while (length < room && performance.now() < deadline) {
      const count = libc.read(this.#fd, this.#chunk.subarray(length), BigInt(room - length));
      if (count > 0) length += count;
      else if (libc.poll(this.#readable, 1, 1) <= 0 || polledEvents(this.#readable) !== POLLIN) {
        break;
      }
    }
    if (length > REDRAW_BYTES) attend(AFTER_FLOOD_MS);
    return length;
  }

  #writeSome(bytes: Uint8Array): number {
    const part = bytes as Uint8Array<ArrayBuffer>;
    return Math.max(libc.write(this.#fd, part, BigInt(part.length)), 0);
  }

  async #writeAfter(earlier: Promise<boolean> | undefined, bytes: Uint8Array): Promise<boolean> {
    await earlier;
    while (bytes.length > 0 && !this.#closed) {
      const taken = this.#writeSome(bytes);
      bytes = bytes.subarray(taken);
      this.#unwritten -= taken;
      if (taken > 0) continue;
      const events = await readiness(this.#fd, POLLOUT);
      if (events & ~POLLOUT) await pause(HUNG_UP_RETRY_MS, this.#closing.signal);
    }
    this.#unwritten -= bytes.length;
    return bytes.length === 0;
  }
}
