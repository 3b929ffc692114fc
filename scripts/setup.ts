/**
 * The step that every task runs first. It seeds the working lock file and, only where JSR does not
 * resolve, links the stand-ins for `@std`. It runs before any package is known to resolve, so it
 * imports none.
 */
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import config from "../deno.json" with { type: "json" };

const ROOT = dirname(import.meta.dirname!);
const CACHE = join(ROOT, ".cache");
const LINKS = join(CACHE, "links");
/** The `deno.lock` that the working lock file was last seeded from. */
const SEED = join(CACHE, "deno.lock.seed");
/** A firewall that drops packets never answers, so silence has to count as a refusal. */
const JSR_TIMEOUT_MS = 10_000;

/** The entry points in use, by package, each with its file under `stand_ins/`. */
const STAND_INS = {
  "@std/assert": { ".": "assert.ts" },
  "@std/cli": { "./parse-args": "parse_args.ts" },
  "@std/jsonc": { ".": "jsonc.ts" },
  "@std/streams": { "./text-line-stream": "text_line_stream.ts", "./to-text": "to_text.ts" },
};
const PACKAGES = Object.keys(STAND_INS) as (keyof typeof STAND_INS)[];

async function jsrResolves(): Promise<boolean> {
  const specifiers = PACKAGES.flatMap((name) =>
    Object.keys(STAND_INS[name]).map((entry) => config.imports[name] + entry.slice(1))
  );
  const { success } = await new Deno.Command(Deno.execPath(), {
    args: ["cache", "--no-config", "--no-lock", ...specifiers],
    signal: AbortSignal.timeout(JSR_TIMEOUT_MS),
  }).output();
  return success;
}

/** Writes only what has changed, since another task may be reading the file. True if it wrote. */
function update(path: string, text: string): boolean {
  if (existsSync(path) && readFileSync(path, "utf8") === text) return false;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return true;
}

/** Writes, for each package, one of the same name and version that re-exports the stand-ins. */
function linkStandIns(): void {
  for (const name of PACKAGES) {
    const directory = join(LINKS, name.replace("@std/", ""));
    const exports: Record<string, string> = {};
    for (const [entry, file] of Object.entries(STAND_INS[name])) {
      const standIn = relative(directory, join(ROOT, "scripts/stand_ins", file));
      update(join(directory, file), `export * from "${standIn}";\n`);
      exports[entry] = `./${file}`;
    }
    const version = config.imports[name].split("@").at(-1);
    update(join(directory, "deno.json"), JSON.stringify({ name, version, exports }));
  }
}

// Deno records links in its lock file, so it is given a copy and the checkout stays clean.
const lock = readFileSync(join(ROOT, "deno.lock"), "utf8");
if (update(SEED, lock)) update(join(ROOT, config.lock), lock);

if (await jsrResolves()) {
  rmSync(LINKS, { recursive: true, force: true });
} else {
  console.error("JSR does not resolve: using scripts/stand_ins in place of @std.");
  linkStandIns();
}
