import { concat, decode, encode } from "../../lib/bytes.ts";
import { within } from "../../lib/wait.ts";
import { DEADLINE_MS, matches, until } from "./until.ts";

/** A process on pipes, whose output is gathered as it comes. */
export class Process {
  #child;
  #stdin;
  #chunks = { stdout: [], stderr: [] };
  /** `{ code, signal }` once it has exited and its output has been read. */
  status;

  constructor([program, ...args], { env, cwd }) {
    const stdio = { stdin: "piped", stdout: "piped", stderr: "piped" };
    this.#child = new Deno.Command(program, { args, env, cwd, clearEnv: true, ...stdio }).spawn();
    this.#stdin = this.#child.stdin.getWriter();
    this.pid = this.#child.pid;
    const gather = async (name) => {
      for await (const chunk of this.#child[name]) this.#chunks[name].push(chunk);
    };
    this.closed = Promise.all([this.#child.status, gather("stdout"), gather("stderr")])
      .then(([status]) => this.status = status);
  }

  get bytes() {
    this.#chunks.stdout.splice(0, Infinity, concat(this.#chunks.stdout));
    return this.#chunks.stdout[0];
  }

  get stdout() {
    return decode(this.bytes);
  }

  get stderr() {
    return decode(concat(this.#chunks.stderr));
  }

  write(input) {
    return this.#stdin.write(typeof input === "string" ? encode(input) : input).catch(() => {});
  }

  closeStdin() {
    return this.#stdin.close().catch(() => {});
  }

  /** Waits until `stream` holds a string or matches a pattern. */
  waitFor(expected, stream = "stdout", ms) {
    return until(
      () => matches(this[stream], expected),
      () => `${expected} in ${this.#report()}`,
      ms,
    );
  }

  /** Waits for its exit code. */
  async exit(ms = DEADLINE_MS) {
    const status = await within(ms, this.closed);
    if (!status) throw new Error(`timed out waiting for the exit of ${this.#report()}`);
    return status.code;
  }

  kill(signal = "SIGKILL") {
    try {
      this.#child.kill(signal);
    } catch {
      // It has exited.
    }
  }

  async [Symbol.asyncDispose]() {
    this.kill();
    await Promise.all([this.closeStdin(), this.closed]);
  }

  #report() {
    return `process ${this.pid}\nstdout: ${this.stdout.slice(-2000)}\nstderr: ${
      this.stderr.slice(-2000)
    }`;
  }
}
