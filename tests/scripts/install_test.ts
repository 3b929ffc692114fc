import { assertEquals, assertStringIncludes } from "@std/assert";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { writeExecutable } from "../support/executable.ts";
import { awkwardDirectory, ROOT, run } from "./run.ts";

function install(directory, script, env) {
  Deno.writeTextFileSync(join(directory, "download"), `#!/bin/sh\n${script}\n`, { mode: 0o644 });
  const argv = [join(ROOT, "scripts/install"), "--bin-dir", join(directory, "bin"), "download"];
  return run(argv, { cwd: directory, env });
}

Deno.test("install makes a downloaded file runnable and says when it is off PATH", async () => {
  using directory = awkwardDirectory();
  const { code, stdout } = await install(directory.path, "echo first");
  assertEquals(code, 0);
  assertStringIncludes(stdout, "is not on your PATH");
  assertEquals((await run([join(directory.path, "bin/relaykit")])).stdout, "first\n");
});

Deno.test("install keeps the old executable when the new one does not run", async () => {
  using directory = awkwardDirectory();
  await install(directory.path, "echo first");
  const { code, stderr } = await install(directory.path, "exit 126");
  assertEquals(code, 1);
  assertStringIncludes(stderr, "does not run here");
  assertEquals(readdirSync(join(directory.path, "bin")), ["relaykit"]);
  assertEquals((await run([join(directory.path, "bin/relaykit")])).stdout, "first\n");
});

Deno.test("install names a quarantine, and does not blame the architecture", async () => {
  using directory = awkwardDirectory();
  const xattr = '#!/bin/sh\n[ "$1 $2" = "-p com.apple.quarantine" ]\n';
  writeExecutable(join(directory.path, "xattr"), xattr);
  const PATH = `.:${Deno.env.get("PATH")}`;
  const { code, stderr } = await install(directory.path, "kill -9 $$", { PATH });
  assertEquals(code, 1);
  assertStringIncludes(stderr, "xattr -d com.apple.quarantine");
});
