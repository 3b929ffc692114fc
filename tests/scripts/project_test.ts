import { assert, assertEquals, assertNotMatch, assertStringIncludes } from "@std/assert";
import { join } from "node:path";
import config from "../../deno.json" with { type: "json" };
import { selfCommand } from "../../lib/self.ts";
import { awkwardDirectory, ROOT, run } from "./run.ts";

Deno.test("deno.lock pins every npm import, with no link and no address", () => {
  const text = Deno.readTextFileSync(join(ROOT, "deno.lock"));
  const { specifiers } = JSON.parse(text);
  for (const specifier of Object.values(config.imports)) {
    const name = /^npm:@?[^@]+@[^/]+/.exec(specifier)?.[0];
    if (name) assert(name in specifiers, `${name} is not locked: run \`deno task lock\``);
  }
  assertNotMatch(text, /"links"|:\/\//);
});

Deno.test("from source, relaykit starts itself inside someone else's project", async () => {
  using project = awkwardDirectory();
  for (const name of ["deno.json", "package.json"]) {
    Deno.writeTextFileSync(join(project.path, name), "{ broken");
  }
  const { stdout, stderr } = await run([...selfCommand(), "--version"], { cwd: project.path });
  assertEquals(stderr, "");
  assertStringIncludes(stdout, config.version);
});
