/** `deno task soak [--short] [FLAGS]`: runs tests/soak against a built executable. Linux, as root. */
import { fileURLToPath } from "node:url";
import { buildPortable } from "./build/portable.ts";
import { ENTRY, OUTPUT } from "./build/stage.ts";

if (Deno.build.os !== "linux" || Deno.uid() !== 0) {
  console.error("The soak needs Linux and root: it mounts a small disk and acts as other users.");
  Deno.exit(2);
}
const exe = Deno.env.get("RELAYKIT_EXE") ?? (await buildPortable(ENTRY, OUTPUT), OUTPUT);
// Fifty first starts at once would each unpack the build, which takes longer than a test waits.
const cache = { XDG_CACHE_HOME: fileURLToPath(new URL("../.cache/xdg", import.meta.url)) };
await new Deno.Command(exe, { args: ["--version"], env: cache, stderr: "inherit" }).output();
const flags = Deno.args.filter((arg) => arg !== "--short");
const short = flags.length < Deno.args.length;

async function passes(jobs: number, ...paths: string[]): Promise<boolean> {
  const { success } = await new Deno.Command(Deno.execPath(), {
    args: ["test", "-A", "--no-check", "--parallel", ...paths, ...flags],
    env: { RELAYKIT_EXE: exe, SOAK: short ? "short" : "full", DENO_JOBS: `${jobs}` },
  }).spawn().status;
  return success;
}

// The long scenarios mostly wait, so they run all at once. The others need the cores for themselves.
const FAULTS = "tests/soak/*_faults_test.ts";
const results = short
  ? [await passes(2, "tests/soak")]
  : [await passes(2, `--ignore=${FAULTS}`, "tests/soak"), await passes(6, FAULTS)];
Deno.exit(results.every(Boolean) ? 0 : 1);
