/** Runs the user's own `git`. */
import { inheritedEnvironment } from "../environment.ts";
import { Failure } from "../failure.ts";

export interface GitOptions {
  /** Added to this process's environment. */
  readonly env?: Readonly<Record<string, string>>;
  readonly stdin?: string | Uint8Array;
}

/** How a `git` ended. Each text is without its last line break. */
export interface GitResult {
  readonly ok: boolean;
  readonly code: number;
  readonly stdout: string;
  readonly stderr: string;
  /** Its output as it was written. */
  readonly bytes: Uint8Array;
}

/** Runs `git` in `cwd`, and gives what it printed, less the last line break. Throws if it fails. */
export async function git(
  cwd: string,
  args: readonly string[],
  env: GitOptions["env"] = {},
  stdin?: GitOptions["stdin"],
): Promise<string> {
  const result = await tryGit(cwd, args, { env, stdin });
  if (result.ok) return result.stdout;
  throw new Failure(`git ${args[0]} failed in ${cwd}: ${causeOf(result)}`);
}

/** The same, for a command whose failure is an answer: it then gives `undefined`. */
export async function askGit(cwd: string, args: readonly string[]): Promise<string | undefined> {
  const { ok, stdout } = await tryGit(cwd, args);
  return ok ? stdout : undefined;
}

/** Runs `git` in `cwd`, and says how that went. */
export async function tryGit(
  cwd: string,
  args: readonly string[],
  { env, stdin }: GitOptions = {},
): Promise<GitResult> {
  let child: Deno.ChildProcess;
  try {
    child = new Deno.Command("git", {
      args: ["-C", cwd, ...args],
      clearEnv: true,
      env: { ...inheritedEnvironment(), ...env },
      stdin: stdin === undefined ? "null" : "piped",
      stdout: "piped",
      stderr: "piped",
    }).spawn();
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) throw new Failure("git is not on PATH; install it");
    throw error;
  }
  // A `git` that fails early stops reading, and its status says why.
  const fed = stdin !== undefined &&
    new Blob([stdin as BlobPart]).stream().pipeTo(child.stdin).catch(() => {});
  const [{ success: ok, code, stdout, stderr }] = await Promise.all([child.output(), fed]);
  const decode = (bytes: Uint8Array): string => new TextDecoder().decode(bytes).replace(/\n$/, "");
  return { ok, code, stdout: decode(stdout), stderr: decode(stderr), bytes: stdout };
}

/** The line in which a `git` that failed says why. */
export function causeOf({ stderr, code }: GitResult): string {
  const lines = stderr.split("\n").filter((line) => line.trim());
  const cause = lines.find((line) => /^(fatal|error): /.test(line)) ?? lines.at(-1);
  return cause?.replace(/^(fatal|error): /, "") ?? `it exited with status ${code}`;
}

/** The lines of `output`, or with `"\0"` the fields that `-z` gives. */
export function fieldsOf(output: string, separator = "\n"): string[] {
  return output.split(separator).filter(Boolean);
}
