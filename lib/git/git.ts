/** Runs the user's own `git`. */
import { inheritedEnvironment } from "../environment.ts";
import { Failure } from "../failure.ts";

/** An older Git silently ignores the settings that keep checkpoints away from the user's own. */
const LEAST_VERSION = "2.32";

export interface GitOptions {
  /** Added to this process's environment. */
  readonly env?: Readonly<Record<string, string>>;
  readonly stdin?: string | Uint8Array;
  /** Run it outside this process's group, where no signal for that group cuts it short. */
  readonly detached?: boolean;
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
  options: GitOptions = {},
): Promise<GitResult> {
  await checkGitVersion();
  return await run(cwd, args, options);
}

let versionCheck: Promise<void> | undefined;

/** Throws if `git` is missing or too old. Once it has passed, it is not asked again. */
export function checkGitVersion(): Promise<void> {
  return versionCheck ??= run("/", ["--version"], {}).then(({ stdout }) => {
    const [version] = /\d+\.\d+/.exec(stdout) ?? [];
    if (!version || rankOf(version) >= rankOf(LEAST_VERSION)) return;
    throw new Failure(
      `relaykit needs Git ${LEAST_VERSION} or later, and this is ${version}; upgrade it`,
    );
  }).catch((error) => {
    versionCheck = undefined;
    throw error;
  });
}

function rankOf(version: string): number {
  const [major, minor] = version.split(".").map(Number);
  return major * 1000 + minor;
}

async function run(
  cwd: string,
  args: readonly string[],
  { env, stdin, detached }: GitOptions,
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
      detached,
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
  const lines = stderr.split("\n").filter((line) => line.trim() && !line.startsWith("hint:"));
  const cause = lines.find((line) => /^(fatal|error): /.test(line)) ?? lines.at(-1);
  return cause?.replace(/^(fatal|error): /, "") ?? `it exited with status ${code}`;
}

/** The lines of `output`, or with `"\0"` the fields that `-z` gives. */
export function fieldsOf(output: string, separator = "\n"): string[] {
  return output.split(separator).filter(Boolean);
}
