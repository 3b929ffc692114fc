/** Runs the user's own `git`. */
import { Failure } from "../failure.ts";

/** A Git hook sets these, and they would point every command at the hook's repository. */
const LOCATING_VARIABLES = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];

/** Runs `git` in `cwd`, and gives what it printed, less the last line break. Throws if it fails. */
export async function git(
  cwd: string,
  args: readonly string[],
  env: Readonly<Record<string, string>> = {},
): Promise<string> {
  const inherited = Deno.env.toObject();
  for (const name of LOCATING_VARIABLES) delete inherited[name];
  let output: Deno.CommandOutput;
  try {
    output = await new Deno.Command("git", {
      args: ["-C", cwd, ...args],
      clearEnv: true,
      env: { ...inherited, ...env },
      stdin: "null",
    }).output();
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) throw new Failure("git is not on PATH; install it");
    throw error;
  }
  const decode = (bytes: Uint8Array): string => new TextDecoder().decode(bytes).replace(/\n$/, "");
  if (output.success) return decode(output.stdout);
  const lines = decode(output.stderr).split("\n");
  const cause = lines.find((line) => /^(fatal|error): /.test(line)) ?? lines.at(-1);
  throw new Failure(`git ${args[0]} failed in ${cwd}: ${cause?.replace(/^(fatal|error): /, "")}`);
}
