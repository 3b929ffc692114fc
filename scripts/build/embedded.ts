/**
 * `deno compile` takes only what `main.js` imports and what `--include` names. The portable build
 * takes all that is staged, so its tests would not show a file that a compiled executable lacks.
 */
import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { Failure } from "../../lib/failure.ts";

/** Deno reads the import map as it compiles, and keeps its own form of it. */
const IMPORT_MAP = "imports.json";

/** Throws unless `executable` holds, byte for byte, each file under `staged` that it may need. */
export function assertEmbedded(staged: string, executable: string): void {
  const bytes = readFileSync(executable);
  const missing = neededFiles(staged)
    .filter((name) => bytes.lastIndexOf(readFileSync(join(staged, name))) === -1);
  if (missing.length === 0) return;
  throw new Failure(`The executable lacks ${missing.join(", ")}: add --include in compile.ts.`);
}

/** All but the modules that nothing names, which the bundler leaves for imports in dead code. */
function neededFiles(staged: string): string[] {
  const files = readdirSync(staged, { recursive: true, encoding: "utf8" })
    .filter((name) => name !== IMPORT_MAP && statSync(join(staged, name)).isFile());
  const named = new Set(["main.js"]);
  for (const module of named) {
    const text = readFileSync(join(staged, module), "utf8");
    for (const name of files) {
      if (name.endsWith(".js") && text.includes(basename(name))) named.add(name);
    }
  }
  return files.filter((name) => !name.endsWith(".js") || named.has(name));
}
