/** The programs that are compared, each hosting `child.py` in a directory of its own. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { decode } from "../../lib/bytes.ts";
import { pollUntil } from "../../lib/wait.ts";
import { OuterTerminal, SIZE } from "./outer_terminal.ts";

const CHILD = fileURLToPath(new URL("child.py", import.meta.url));
/** The interpreter itself. `python3` may be a version manager's script, whose time is no contender's. */
const PYTHON = decode(
  new Deno.Command("python3", { args: ["-c", "import sys; print(sys.executable)"] }).outputSync()
    .stdout,
).trim();

/** The command lines that start a host of `child`, and that attach to it. */
export type Contender = (dir: string, child: string[]) => { start?: string[]; attach: string[] };

export const OTHERS: Record<string, Contender> = {
  bare: (_, child) => ({ attach: child }),
  dtach: (dir, child) => ({
    start: ["dtach", "-n", `${dir}/s`, "-E", "-z", ...child],
    attach: ["dtach", "-a", `${dir}/s`, "-E", "-z", "-r", "none"],
  }),
  tmux: (dir, child) => ({
    start: [
      ...["tmux", "-u", "-S", `${dir}/s`, "-f", "/dev/null", "new", "-d"],
      ...["-x", `${SIZE.cols}`, "-y", `${SIZE.rows}`, ...child, ";", "set", "status", "off"],
    ],
    attach: ["tmux", "-u", "-S", `${dir}/s`, "attach"],
  }),
};

export function relaykit(exe: string[]): Contender {
  return (dir, child) => ({
    start: [
      ...[...exe, "sidechannel", "serve", "--detach", "--name", "b", "--data-dir", dir],
      ...["--socket", `${dir}/s`, "--size", `${SIZE.cols}x${SIZE.rows}`, "--", ...child],
    ],
    attach: [...exe, "attach", "b", "--data-dir", dir, "--mode", "passthrough"],
  });
}

const { TMUX: _, ...INHERITED } = Deno.env.toObject();
const ENV = { ...INHERITED, TERM: "xterm-256color", LANG: "C.UTF-8" };

/** One contender's session. */
export class Trial implements AsyncDisposable {
  readonly dir: string = Deno.makeTempDirSync({ dir: "/tmp", prefix: "bench-" });
  readonly #commands: ReturnType<Contender>;
  #host = 0;

  constructor(contender: Contender) {
    this.#commands = contender(this.dir, [PYTHON, "-SE", CHILD, this.dir]);
  }

  /** Starts the host, and gives the milliseconds until that command returned. */
  async start(): Promise<number> {
    if (!this.#commands.start) return NaN;
    const [program, ...args] = this.#commands.start;
    const stdio = { stdin: "null", stdout: "null", stderr: "null" } as const;
    const starter = new Deno.Command(program, { args, env: ENV, clearEnv: true, ...stdio }).spawn();
    const begun = performance.now();
    await starter.status;
    const ms = performance.now() - begun;
    this.#host = await this.note("host");
    return ms;
  }

  attach(): OuterTerminal {
    return new OuterTerminal(this.#commands.attach, ENV);
  }

  /** Chooses the file that the child prints at the key `f`. */
  useFlood(path: string): void {
    Deno.symlinkSync(path, join(this.dir, "next"));
    Deno.renameSync(join(this.dir, "next"), join(this.dir, "flood"));
  }

  /** Waits for a number that the child writes, and takes it. */
  async note(name: string): Promise<number> {
    const path = join(this.dir, name);
    if (!await pollUntil(() => existsSync(path), 120_000)) throw new Error(`no ${path} came`);
    const value = Number(Deno.readTextFileSync(path));
    Deno.removeSync(path);
    return value;
  }

  /** The host's memory in MB: `VmRSS` now, or `VmHWM` at its peak. */
  memory(field: "VmRSS" | "VmHWM"): number {
    const status = this.#host ? Deno.readTextFileSync(`/proc/${this.#host}/status`) : "";
    return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) / 1024;
  }

  /** The milliseconds of CPU that all the host's threads have had. */
  cpu(): number {
    const tasks = `/proc/${this.#host}/task`;
    return [...Deno.readDirSync(tasks)]
      .reduce(
        (ns, { name }) => ns + parseInt(Deno.readTextFileSync(`${tasks}/${name}/schedstat`)),
        0,
      ) / 1e6;
  }

  async endHost(): Promise<void> {
    const host = this.#host;
    if (!host) return;
    this.#host = 0;
    Deno.kill(host, "SIGTERM");
    await pollUntil(() => !existsSync(`/proc/${host}/fd/0`), 10_000);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.endHost();
    Deno.removeSync(this.dir, { recursive: true });
  }
}
