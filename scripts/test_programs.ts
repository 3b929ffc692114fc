/**
 * The real programs that tests host and compare against. Where apt exists, missing ones are unpacked
 * under .cache/programs, which needs no root and installs nothing on the system.
 */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** Each program, and the Debian packages that have it. */
const PROGRAMS = {
  tmux: "tmux",
  vim: "vim",
  less: "less",
  top: "procps",
  ps: "procps",
  socat: "socat",
  python3: "python3",
  git: "git",
  curl: "curl",
  zsh: "zsh zsh-common",
  fish: "fish",
};

const UNPACKED = fileURLToPath(new URL("../.cache/programs", import.meta.url));
const UNPACK = fileURLToPath(new URL("unpack_programs.sh", import.meta.url));

/** PATH for the tests. Says on stderr what is still missing from it. */
export async function pathWithTestPrograms(): Promise<string> {
  const path = `${Deno.env.get("PATH")}:${join(UNPACKED, "bin")}`;
  const has = (program: string) => path.split(":").some((dir) => existsSync(join(dir, program)));
  const missing = () => Object.entries(PROGRAMS).filter(([program]) => !has(program));
  const names = () => missing().map(([program]) => program).join(", ");

  if (missing().length > 0 && has("apt-get")) {
    console.error(`The tests need ${names()}: unpacking their packages into .cache/programs.`);
    const args = [UNPACK, UNPACKED, ...missing().map((entry) => entry.join("="))];
    await new Deno.Command("sh", { args }).spawn().status;
  }
  if (missing().length > 0) {
    console.error(`Not on PATH: ${names()}. The tests that run them fail until you install them.`);
  }
  return path;
}
