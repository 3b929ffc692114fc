import { assertEquals, assertMatch } from "@std/assert";
import { createHash } from "node:crypto";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { awkwardDirectory, ROOT, run } from "./run.ts";

const SOURCE = 'export const parseArgs = () => ({ from: "from the registry" });';

/** Answers as JSR would if every package had every entry point in use, and all were SOURCE. */
function registryResponse(path) {
  if (path.endsWith(".ts")) return new Response(SOURCE);
  if (path.endsWith("/meta.json")) {
    const { imports } = JSON.parse(Deno.readTextFileSync(join(ROOT, "deno.json")));
    const version = imports[/@std\/\w+/.exec(path)[0]].split("@").at(-1);
    return Response.json({ versions: { [version]: {} } });
  }
  const entries = [".", "./parse-args", "./text-line-stream", "./to-text"];
  const checksum = `sha256-${createHash("sha256").update(SOURCE).digest("hex")}`;
  return Response.json({
    exports: Object.fromEntries(entries.map((entry) => [entry, "./mod.ts"])),
    manifest: { "/mod.ts": { size: SOURCE.length, checksum } },
  });
}

Deno.test("the stand-ins are linked only for as long as JSR does not resolve", async () => {
  using clone = awkwardDirectory();
  for (const path of ["deno.json", "deno.lock", "scripts/setup.ts", "scripts/stand_ins"]) {
    cpSync(join(ROOT, path), join(clone.path, path), { recursive: true });
  }
  let reachable = false;
  await using registry = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    ({ url }) =>
      reachable ? registryResponse(new URL(url).pathname) : new Response("", { status: 403 }),
  );
  // A path of its own keeps an earlier run's answers, which Deno caches by address, out of this one.
  const env = { JSR_URL: `http://127.0.0.1:${registry.addr.port}/${crypto.randomUUID()}/` };
  const deno = (...args) => run([Deno.execPath(), ...args], { cwd: clone.path, env });
  const parse =
    'import { parseArgs } from "@std/cli/parse-args"; console.log(parseArgs(["--from=here"]).from)';

  assertMatch((await deno("task", "-q", "setup")).stderr, /^JSR does not resolve.*\n$/);
  assertEquals((await deno("eval", parse)).stdout, "here\n");

  reachable = true;
  assertEquals((await deno("task", "-q", "setup")).stderr, "");
  assertEquals((await deno("eval", parse)).stdout, "from the registry\n");

  const lock = (directory) => Deno.readTextFileSync(join(directory, "deno.lock"));
  assertEquals(lock(clone.path), lock(ROOT));
});
