/** `deno task test [PATH...] [FLAGS]`: all tests but those with a task of their own, or just PATHs. */
import { existsSync } from "node:fs";
import { pathWithTestPrograms } from "./test_programs.ts";

const namesPaths = Deno.args.some((arg) => existsSync(arg));
const paths = namesPaths
  ? []
  : ["--ignore=tests/agents,tests/ssh,tests/browser,tests/soak,tests/install", "tests"];

// Most tests spend half their time waiting for other processes, so each core takes two files.
const jobs = Deno.env.get("DENO_JOBS") ?? `${2 * navigator.hardwareConcurrency}`;

const { code } = await new Deno.Command(Deno.execPath(), {
  args: ["test", "-A", "--no-check", "--parallel", ...paths, ...Deno.args],
  env: { PATH: await pathWithTestPrograms(), DENO_JOBS: jobs },
}).spawn().status;
Deno.exit(code);
