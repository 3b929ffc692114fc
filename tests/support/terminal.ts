import { concat, decode, encode } from "../../lib/bytes.ts";
import { Emulator } from "../../lib/terminal/emulator.ts";
import { Pty } from "../../lib/terminal/pty.ts";
import { pause } from "../../lib/wait.ts";
import { matches, until } from "./until.ts";

/** A program in a real PTY, and the terminal that a person would see it in. It answers queries. */
export class Terminal {
  #pty;
  #chunks = [];
  #stalled = false;
  /** `{ code, signal }` once the program has exited. */
  status;

  /** Replies to queries that xterm.js does not answer, by query. It can be changed at any time. */
  answers;

  /** With `bytesPerSecond`, it is a slow terminal. */
  constructor(
    command,
    { env, cwd, cols = 80, rows = 24, answers = {}, bytesPerSecond, history = 50_000 },
  ) {
    this.answers = answers;
    const [start, taken] = [performance.now(), { bytes: 0 }];
    const allowed = () => (performance.now() - start) * (bytesPerSecond ?? Infinity) / 1000;
    const room = () => this.#stalled ? 0 : Math.floor(allowed() - taken.bytes);
    const size = { cols, rows };
    this.emulator = new Emulator(size, history);
    this.xterm = this.emulator.terminal;
    this.xterm.onData((reply) => this.type(reply));
    const onOutput = (bytes) => {
      this.#chunks.push(bytes.slice());
      taken.bytes += bytes.length;
      const isKnown = (part) => Object.keys(this.answers).find((query) => part.startsWith(query));
      const parts = Object.keys(this.answers).length > 0
        ? decode(bytes).split(/(?=\p{Cc}[[\]P])/u)
        : [];
      if (!parts.some(isKnown)) return this.emulator.parse(bytes);
      for (const part of parts) {
        if (isKnown(part)) this.type(this.answers[isKnown(part)]);
        else this.emulator.parse(encode(part));
      }
    };
    this.#pty = new Pty({ command, cwd, env, size, onOutput, room });
    this.pid = this.#pty.pid;
    this.#pty.closed.then((status) => this.status = status);
  }

  /** Every byte so far, as text. */
  get raw() {
    return decode(concat(this.#chunks));
  }

  /** The rows of the screen; with `scrollback`, the history before them. */
  lines({ scrollback = false } = {}) {
    const { normal, active } = this.xterm.buffer;
    const read = (grid, from, length) =>
      Array.from({ length }, (_, i) => grid.getLine(from + i).translateToString(true).trimEnd());
    const history = read(normal, 0, scrollback ? normal.baseY : 0);
    return [...history, ...read(active, active.baseY, this.xterm.rows)];
  }

  get text() {
    return this.lines().join("\n");
  }

  get lastRow() {
    return this.lines().at(-1);
  }

  get cursor() {
    return { x: this.xterm.buffer.active.cursorX, y: this.xterm.buffer.active.cursorY };
  }

  /** Whether the kernel is gathering input by lines, as it does for a shell's `read`. */
  get cooked() {
    return this.#pty.lineLimit !== undefined;
  }

  type(keys) {
    return this.#pty.write(typeof keys === "string" ? encode(keys) : keys);
  }

  /** Reads nothing for `ms`, as a terminal that is busy. */
  async stopReading(ms) {
    this.#stalled = true;
    await pause(ms);
    this.#stalled = false;
    this.#pty.roomMade();
  }

  resize(cols, rows) {
    this.emulator.resize({ cols, rows });
    this.#pty.resize({ cols, rows });
  }

  /** Waits until `check` holds, and shows the screen if it never does. */
  until(check, what = `${check}`, ms) {
    return until(check, () => `${what} on this screen:\n${this.text}`, ms);
  }

  /** Waits until the screen holds a string or matches a pattern. */
  waitFor(expected, ms) {
    return this.until(() => matches(this.text, expected), `${expected}`, ms);
  }

  /** Waits for the exit code. */
  async exit() {
    const { code, signal } = await this.until(() => this.status, "the exit");
    return code ?? -signal;
  }

  detach() {
    this.type("\x1dd");
    return this.exit();
  }

  kill(signal) {
    Deno.kill(this.pid, signal);
  }

  async [Symbol.asyncDispose]() {
    await this.#pty.end();
  }
}
