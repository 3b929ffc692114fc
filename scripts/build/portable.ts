/** `deno task portable`: one self-extracting file that holds this Deno and the program. */
import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import {
  ATTACH_V8_FLAGS,
  build,
  ENTRY,
  exitWith,
  HOST_V8_FLAGS,
  OUTPUT,
  run,
  stage,
  V8_FLAGS,
} from "./stage.ts";
import launcher from "./launcher.sh" with { type: "text" };
import start from "./start.sh" with { type: "text" };

/** Fills `directory` as the portable build of the program at `entry` unpacks. `start` runs it. */
export async function buildUnpacked(entry: string, directory: string): Promise<void> {
  await stage(directory, entry, Deno.build.target);
  const starter = start
    .replace("@V8_FLAGS@", V8_FLAGS)
    .replace("@HOST_V8_FLAGS@", HOST_V8_FLAGS)
    .replace("@ATTACH_V8_FLAGS@", ATTACH_V8_FLAGS)
    .replaceAll("@CR@", "\r");
  Deno.writeTextFileSync(join(directory, "start"), starter, { mode: 0o755 });
  // Under this name, `ps` and `top` show relaykit's processes as its own.
  Deno.copyFileSync(Deno.execPath(), join(directory, "relaykit"));
}

/** Writes to `output` the portable build of the program that starts at `entry`, a `main.ts`. */
export function buildPortable(entry: string, output: string): Promise<void> {
  return build(output, async (directory, file) => {
    await buildUnpacked(entry, directory);
    const scratch = dirname(directory);
    const id = contentHash(directory);
    Deno.renameSync(directory, join(scratch, id));
    await run("tar", ["-czf", "archive", id], scratch);

    const script = launcher
      .replace("@BUILD@", id)
      .replace("@ARCHIVE_LINE@", String(launcher.split("\n").length));
    Deno.writeTextFileSync(file, script, { mode: 0o755 });
    Deno.writeFileSync(file, Deno.readFileSync(join(scratch, "archive")), { append: true });
  });
}

/** Names the unpacked directory, so that building the same program again unpacks nothing new. */
function contentHash(directory: string): string {
  const hash = createHash("sha256");
  for (const name of readdirSync(directory, { recursive: true, encoding: "utf8" }).sort()) {
    const path = join(directory, name);
    if (Deno.statSync(path).isFile) hash.update(name).update(Deno.readFileSync(path));
  }
  return hash.digest("hex").slice(0, 16);
}

if (import.meta.main) {
  await buildPortable(ENTRY, OUTPUT).catch(exitWith);
  console.log(`Built ${OUTPUT}`);
}
