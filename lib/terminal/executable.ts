import { resolve } from "../path.ts";
import { Failure } from "../failure.ts";

function statOf(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.statSync(path);
  } catch {
    return undefined;
  }
}

/** The file that a shell in `cwd` would run for `command`, given the `PATH` value `path`. */
export function findExecutable(
  command: string,
  cwd: string,
  path: string = Deno.env.get("PATH") ?? "/usr/bin:/bin",
): string | undefined {
  const folders = command.includes("/") ? [""] : path.split(":");
  return folders.map((folder) => resolve(cwd, folder, command)).find((file) => {
    const info = statOf(file);
    return info?.isFile && (info.mode! & 0o111) !== 0;
  });
}

/** Throws unless `command` can start in `cwd`. After a fork, it is too late to say why not. */
export function checkLaunchable(command: readonly string[], cwd: string, path?: string): void {
  const [program = ""] = command;
  if (!statOf(cwd)?.isDirectory) throw new Failure(`cannot run in ${cwd}: no such directory`);
  if (command.some((word) => word.includes("\0"))) {
    throw new Failure(`cannot run "${program}": an argument holds a NUL character`);
  }
  if (findExecutable(program, cwd, path)) return;
  const cause = !program.includes("/")
    ? "it is not on PATH; install it or give its path"
    : statOf(resolve(cwd, program))
    ? "it is not an executable file"
    : "no such file";
  throw new Failure(`cannot run "${program}": ${cause}`);
}
