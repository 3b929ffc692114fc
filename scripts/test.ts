/** `deno task test [PATH...] [FLAGS]`: all tests but those with a task of their own, or just PATHs. */
import { existsSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { buildUnpacked } from "./build/portable.ts";
import { ENTRY, exitWith } from "./build/stage.ts";
import { pathWithTestPrograms } from "./test_programs.ts";

const BUILD = fileURLToPath(new URL("../.cache/test-build", import.meta.url));

/** The whole suite starts relaykit thousands of times, and a build starts in half the time. */
async function freshBuild(): Promise<string> {
  rmSync(BUILD, { recursive: true, force: true });
  await buildUnpacked(ENTRY, BUILD).catch(exitWith);
  return `${BUILD}/start`;
}

const namesPaths = Deno.args.some((arg) => existsSync(arg));
const paths = namesPaths
  ? []
  : ["--ignore=tests/agents,tests/ssh,tests/browser,tests/soak,tests/install", "tests"];

// Tests spend two thirds of their time waiting for the product's timers, so a core takes three files.
const jobs = Deno.env.get("DENO_JOBS") ?? `${3 * navigator.hardwareConcurrency}`;
const [PATH, RELAYKIT_EXE] = await Promise.all([
  pathWithTestPrograms(),
  Deno.env.get("RELAYKIT_EXE") ?? (namesPaths ? "" : freshBuild()),
]);

const { code } = await new Deno.Command(Deno.execPath(), {
  args: ["test", "-A", "--no-check", "--parallel", ...paths, ...Deno.args],
  env: { PATH, RELAYKIT_EXE, DENO_JOBS: jobs },
}).spawn().status;
Deno.exit(code);
