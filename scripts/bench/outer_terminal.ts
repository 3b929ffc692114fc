/** The terminal in which a client runs. It blocks and parses nothing, so it adds no time of its own. */
import { Buffer } from "node:buffer";
import { libc, makeRaw, POLLIN, pollSet } from "../../lib/terminal/libc.ts";

export const SIZE = { cols: 120, rows: 40 };

const { symbols: { openpty } } = Deno.dlopen("libutil.so.1", {
  openpty: { parameters: ["buffer", "buffer", "buffer", "pointer", "buffer"], result: "i32" },
});

export class OuterTerminal implements AsyncDisposable {
  readonly #fds = new Int32Array(2);
  readonly #buffer = Buffer.from(new ArrayBuffer(1 << 16));
  readonly #client: Deno.ChildProcess;
  /** When the client was launched, by `performance.now()`. */
  readonly launchedAt: number;

  constructor(command: string[], env: Record<string, string>) {
    const [name, size] = [Buffer.alloc(64), Uint16Array.of(SIZE.rows, SIZE.cols, 0, 0)];
    openpty(this.#fds, this.#fds.subarray(1), name, null, size);
    makeRaw(this.#fds[1], false);
    const path = name.toString("utf8", 0, name.indexOf(0));
    // A session leader takes the first terminal that it opens as its own.
    const args = ["-c", 'exec "$@" <>"$0" >&0 2>&0', path, ...command];
    this.#client = new Deno.Command("sh", { args, env, clearEnv: true, detached: true }).spawn();
    // Forking a process as large as this one takes as long as an empty Deno program does.
    this.launchedAt = performance.now();
  }

  type(key: string): void {
    libc.write(this.#fds[0], Buffer.from(key), BigInt(key.length));
  }

  /** Reads until `token`, for at most `ms`. Says whether it came. */
  sees(token: string, ms: number): boolean {
    const [deadline, set] = [performance.now() + ms, pollSet([this.#fds[0], POLLIN])];
    let kept = 0;
    while (libc.poll(set, 1, Math.max(Math.ceil(deadline - performance.now()), 0)) > 0) {
      const room = this.#buffer.subarray(kept);
      const read = this.#buffer.subarray(
        0,
        kept + libc.read(this.#fds[0], room, BigInt(room.length)),
      );
      if (read.includes(token)) return true;
      kept = read.copy(this.#buffer, 0, Math.max(read.length - token.length, 0));
      if (performance.now() > deadline) break;
    }
    return false;
  }

  /** How many milliseconds pass from typing `key` to reading `token`. */
  time(key: string, token: string): number {
    const start = performance.now();
    this.type(key);
    if (!this.sees(token, 120_000)) throw new Error(`no "${token}" came for the key "${key}"`);
    return performance.now() - start;
  }

  /** Like {@linkcode time}, but keeps all that is read in `into`, to be checked when the clock has stopped. */
  capture(key: string, token: string, into: Buffer<ArrayBuffer>): { ms: number; got: Buffer } {
    const set = pollSet([this.#fds[0], POLLIN]);
    const start = performance.now();
    this.type(key);
    for (let length = 0; length < into.length && libc.poll(set, 1, 120_000) > 0;) {
      const from = Math.max(length - token.length, 0);
      length += libc.read(this.#fds[0], into.subarray(length), BigInt(into.length - length));
      if (!into.subarray(from, length).includes(token)) continue;
      return { ms: performance.now() - start, got: into.subarray(0, length) };
    }
    throw new Error(`no "${token}" came for the key "${key}"`);
  }

  /** Reads and discards for `ms`. */
  drain(ms: number): void {
    this.sees("\0never", ms);
  }

  /** Types until the child answers. Gives the milliseconds since the launch. */
  untilAnswered(): number {
    do {
      if (performance.now() - this.launchedAt > 20_000) {
        throw new Error("the client never answered");
      }
      this.type("@");
    } while (!this.sees("@", 2));
    return performance.now() - this.launchedAt;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#client.kill("SIGKILL");
    await this.#client.status;
    for (const fd of this.#fds) libc.close(fd);
  }
}
