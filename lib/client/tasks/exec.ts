/** Runs a command where a session's agent works. */
import { decode } from "../../bytes.ts";
import { inheritedEnvironment } from "../../environment.ts";
import { Failure } from "../../failure.ts";
import { exists } from "../../files.ts";
import type { SessionInfo } from "../../protocol/session_info.ts";
import type { ExecOptions, Executed } from "../../protocol/task_types.ts";
import { checkLaunchable, findExecutable } from "../../terminal/executable.ts";
import { shellQuote } from "../../terminal/printable.ts";

export async function execHere(
  info: SessionInfo,
  given: readonly string[],
  options: ExecOptions,
): Promise<Executed> {
  const { name, directory: cwd, landed } = info;
  if (!exists(cwd)) {
    const why = landed ? `its work is on ${landed.into}` : "it has been removed";
    throw new Failure(`"${name}" worked in ${cwd}, which is gone: ${why}`);
  }
  const command = given.length > 0 ? given : [Deno.env.get("SHELL") || "/bin/sh"];
  try {
    checkLaunchable(command, cwd);
  } catch (error) {
    throw new Failure((error as Failure).message, "failed", "no-such-command");
  }
  const env = { ...inheritedEnvironment(), PWD: cwd };
  const program = findExecutable(command[0], cwd)!;
  return await run(program, { args: command.slice(1), cwd, clearEnv: true, env }, options);
}

/** The same on `host`, with this process's terminal, through a login of its own. */
export function execOverSsh(
  host: string,
  { directory }: SessionInfo,
  given: readonly string[],
  options: ExecOptions,
): Promise<Executed> {
  const script = 'cd -- "$0" || exit; [ $# = 0 ] && set -- "${SHELL:-/bin/sh}"; exec "$@"';
  const line = ["exec", "/bin/sh", "-c", script, directory, ...given].map(shellQuote).join(" ");
  const terminal = Deno.stdin.isTerminal() && Deno.stdout.isTerminal() ? "-t" : "-T";
  const settings = ["-o", "RemoteCommand=none", "-o", "LogLevel=ERROR"];
  return run("ssh", { args: [terminal, ...settings, "--", host, line] }, options);
}

async function run(
  program: string,
  launch: Deno.CommandOptions,
  { inherit, signal }: ExecOptions,
): Promise<Executed> {
  const output = inherit ? "inherit" : "piped";
  const stdio = { stdin: inherit ? "inherit" : "null", stdout: output, stderr: output } as const;
  const ran = await new Deno.Command(program, { ...launch, ...stdio, signal }).output();
  if (inherit) return { code: ran.code, stdout: "", stderr: "" };
  return { code: ran.code, stdout: decode(ran.stdout), stderr: decode(ran.stderr) };
}
