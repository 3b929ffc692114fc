/** Runs Git's plumbing commands, with bytes in and bytes out. */
import { decode, encode } from "../bytes.ts";
import { Failure } from "../failure.ts";
import { splitRecords } from "./names.ts";

export interface RunOptions {
  readonly input?: Uint8Array | string;
  readonly env?: Readonly<Record<string, string>>;
  /** Git's settings, for this command alone. */
  readonly settings?: Readonly<Record<string, string>>;
  /** An exit status besides 0 that is an answer, and no failure. */
  readonly alsoFine?: number;
  readonly signal?: AbortSignal;
  /** Gets what it printed to stderr. */
  readonly onWarnings?: (text: string) => void;
  /** Where the process starts. Git never removes that directory, even if it has emptied it. */
  readonly startIn?: string;
}

/** Of Git's own variables, only these are passed on. A hook's would name the hook's repository. */
const KEPT_VARIABLES = /^GIT_(CONFIG_|EXEC_PATH$|LFS_)/;

/** `git`, in one directory and with one environment. */
export class Git {
  constructor(readonly cwd: string, private readonly defaults: RunOptions = {}) {}

  /** The same, with more variables, and perhaps in another directory. */
  with(env: Readonly<Record<string, string>>, cwd: string = this.cwd): Git {
    return new Git(cwd, { ...this.defaults, env: { ...this.defaults.env, ...env } });
  }

  /** Starts a command whose input and output the caller sees to. */
  spawn(args: readonly string[], options: RunOptions = {}): Deno.ChildProcess {
    const inherited = Object.entries(Deno.env.toObject())
      .filter(([name]) => !name.startsWith("GIT_") || KEPT_VARIABLES.test(name));
    const settings = Object.entries({ ...this.defaults.settings, ...options.settings })
      .flatMap(([key, value]) => ["-c", `${key}=${value}`]);
    try {
      return new Deno.Command("git", {
        args: ["-C", this.cwd, ...settings, ...args],
        cwd: options.startIn,
        clearEnv: true,
        env: { ...Object.fromEntries(inherited), ...this.defaults.env, ...options.env },
        stdin: options.input === undefined ? "null" : "piped",
        stdout: "piped",
        stderr: "piped",
        signal: options.signal,
      }).spawn();
    } catch (error) {
      if (!(error instanceof Deno.errors.NotFound)) throw error;
      throw new Failure("git is not on PATH; install it");
    }
  }

  async bytes(args: readonly string[], options: RunOptions = {}): Promise<Uint8Array> {
    const child = this.spawn(args, options);
    const [{ code, stdout, stderr }] = await Promise.all([child.output(), feed(child, options)]);
    options.onWarnings?.(decode(stderr));
    if (code === 0 || code === options.alsoFine) return stdout;
    throw gitFailure(args[0], stderr);
  }

  /** What a command prints, less the last line break. */
  async text(args: readonly string[], options?: RunOptions): Promise<string> {
    return decode(await this.bytes(args, options)).replace(/\n$/, "");
  }

  async lines(args: readonly string[], options?: RunOptions): Promise<string[]> {
    return decode(await this.bytes(args, options)).split("\n").slice(0, -1);
  }

  /** What a command prints with `-z`. */
  async records(args: readonly string[], options?: RunOptions): Promise<string[]> {
    return splitRecords(await this.bytes(args, options));
  }
}

/** The input for a command that reads lines. */
export function joinLines(lines: readonly string[]): string {
  return lines.map((line) => `${line}\n`).join("");
}

export function gitFailure(command: string, stderr: Uint8Array): Failure {
  const lines = decode(stderr).trimEnd().split("\n");
  const cause = lines.find((line) => /^(fatal|error): /.test(line)) ?? lines.at(-1)!;
  return new Failure(`git ${command} failed: ${cause.replace(/^(fatal|error): /, "")}`);
}

async function feed(child: Deno.ChildProcess, { input }: RunOptions): Promise<void> {
  if (input === undefined) return;
  const bytes = typeof input === "string" ? encode(input) : input;
  // A command that fails stops reading, and its exit status tells of that.
  await ReadableStream.from(bytes.length > 0 ? [bytes] : []).pipeTo(child.stdin).catch(() => {});
}
