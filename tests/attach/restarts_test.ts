import { assertEquals } from "@std/assert";
import { join } from "node:path";
import { e2e, ROOT } from "../support/sandbox.ts";

e2e(
  "after 200 restarts under one client, descriptors, listeners and timers are as at the start",
  async (box) => {
    const script = join(ROOT, "tests/attach/restart_loop.ts");
    const loop = box.program([Deno.execPath(), "run", "-Aq", script, box.dataDir], { cwd: ROOT });
    assertEquals(await loop.exit(240_000), 0, loop.stderr);
    const { before, after, detached } = JSON.parse(loop.stdout);
    assertEquals(after, before);
    assertEquals([detached.timers, detached.listeners], [0, 0]);
  },
);
