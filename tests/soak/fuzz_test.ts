import { assertEquals } from "@std/assert";
import { join } from "node:path";
import { e2e, ROOT } from "../support/sandbox.ts";
import { SEED } from "../terminal/streams.ts";
import { sized } from "./chaos.ts";

/** The JavaScript heap, and all writable memory. Deno reserves much of the second at its start. */
const HEAP_MB = 96, DATA_BYTES = 1 << 30;

for (const target of ["greeting and frames", "keys", "escape scanner", "recordings"]) {
  e2e(`the parser of ${target} survives fuzzing under a memory cap`, async (box) => {
    const cases = `${sized(20_000, 1500)}`;
    const deno = [Deno.execPath(), "run", "-Aq", `--v8-flags=--max-old-space-size=${HEAP_MB}`];
    const fuzzer = box.program(
      ["prlimit", `--data=${DATA_BYTES}`, ...deno, join(ROOT, "tests/soak/fuzz.ts"), target, cases],
      { cwd: ROOT, env: { SEED: `${SEED}` } },
    );
    assertEquals(
      [await fuzzer.exit(600_000), fuzzer.stdout],
      [0, `${cases} cases\n`],
      fuzzer.stderr.slice(0, 4000),
    );
  });
}
