/** What both builds hold: the bundled program and web page, a PTY addon and an import map. */
import { cpSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { Failure } from "../../lib/failure.ts";
import { BUILT_PAGE, bundlePage } from "../../lib/web/page_files.ts";

/** Deno's name for each supported platform, and node-pty's. */
export const TARGETS: Record<string, string> = {
  "x86_64-unknown-linux-gnu": "linux-x64",
  "aarch64-unknown-linux-gnu": "linux-arm64",
  "x86_64-apple-darwin": "darwin-x64",
  "aarch64-apple-darwin": "darwin-arm64",
};

/**
 * Left to itself, V8 lets a busy host's heap grow to four times what it holds: see garbage.ts.
 * Compiling on other threads would cost it 4 MB more.
 */
export const V8_FLAGS = "--v8-flags=--optimize-for-size,--expose-gc,--no-concurrent-recompilation";

/**
 * V8 would take hundreds of keys to find their way worth compiling. Only the two processes on that
 * way get these flags, since they make any command start a fifth slower.
 */
const COMPILE_EARLY = "--invocation-count-for-maglev=15,--minimum-invocations-after-ic-update=5";

/** The portable build's flags for a host. */
export const HOST_V8_FLAGS = `${V8_FLAGS},${COMPILE_EARLY}`;

/** A person waits for `attach`, so it loads every function compiled. That would cost a host 4 MB. */
export const ATTACH_V8_FLAGS =
  `--v8-flags=--no-lazy,--min-semi-space-size=4,--max-semi-space-size=4,${COMPILE_EARLY}`;

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const ENTRY = join(ROOT, "scripts/build/main.ts");
export const OUTPUT = join(ROOT, "dist/relaykit");

/** Fills `directory` with the program that starts at `entry`, as `main.js`, for `target`. */
export async function stage(directory: string, entry: string, target: string): Promise<void> {
  if (!Object.hasOwn(TARGETS, target)) {
    throw new Failure(`Cannot build for ${target}: use one of ${Object.keys(TARGETS).join(", ")}.`);
  }
  // Not minified: that inlines a `using` variable that is read once, and never disposes of it.
  await run(Deno.execPath(), [
    "bundle",
    "--quiet",
    // A command then loads only the code that it runs.
    "--code-splitting",
    // The `deno` platform makes every command import node:module, which doubles start-up time.
    "--platform=browser",
    "--external=node:*",
    `--config=${join(ROOT, "deno.json")}`,
    `--outdir=${directory}`,
    entry,
  ]);
  Deno.writeTextFileSync(join(directory, BUILT_PAGE), JSON.stringify(await bundlePage()));
  const prebuild = `node-pty/prebuilds/${TARGETS[target]}`;
  const addon = fileURLToPath(import.meta.resolve(`${prebuild}/pty.node`));
  cpSync(dirname(addon), join(directory, prebuild), { recursive: true });
  const imports = { "node-pty/": "./node-pty/" };
  Deno.writeTextFileSync(join(directory, "imports.json"), JSON.stringify({ imports }));
}

/** Runs a build tool. Its output is shown only if it fails. */
export async function run(program: string, args: string[], cwd?: string): Promise<void> {
  const env = { NO_COLOR: "1", RUST_BACKTRACE: "0" };
  const { success, stderr } = await new Deno.Command(program, { args, cwd, env }).output();
  if (!success) throw new Failure(new TextDecoder().decode(stderr).trim());
}

/**
 * Calls `make` with an empty directory and a path to write, then moves that file to `output`: a
 * failed build leaves the last one in place, and a running one is not overwritten.
 */
export async function build(
  output: string,
  make: (directory: string, file: string) => Promise<void>,
): Promise<void> {
  Deno.mkdirSync(dirname(output), { recursive: true });
  const scratch = Deno.realPathSync(Deno.makeTempDirSync({ dir: dirname(output), prefix: "." }));
  try {
    await make(join(scratch, "stage"), join(scratch, "relaykit"));
    Deno.renameSync(join(scratch, "relaykit"), output);
  } finally {
    Deno.removeSync(scratch, { recursive: true });
  }
}

/** Ends a build script with a failure's message in place of a stack trace. */
export function exitWith(error: unknown): never {
  if (!(error instanceof Failure)) throw error;
  console.error(error.message);
  Deno.exit(1);
}
