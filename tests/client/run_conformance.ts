import { assertEquals, assertMatch } from "@std/assert";
import { join } from "node:path";
import { ROOT } from "../support/sandbox.ts";

/** Runs the conformance suite in `box`, with `env` added. */
export async function runConformance(box, env = {}) {
  const test = [Deno.execPath(), "test", "-A", "--no-check", "--config", join(ROOT, "deno.json")];
  const suite = box.program([...test, join(ROOT, "tests/client/conformance.ts")], {
    env: { NO_COLOR: "1", ...env },
  });
  assertEquals(await suite.exit(240_000), 0, suite.stdout + suite.stderr);
  assertMatch(suite.stdout, /ok \| [1-9]\d* passed/);
}
