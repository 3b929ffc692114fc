/** The files that are written for one start of an agent. */
import { join } from "node:path";

/** Writes `text` as `name` in `dir`, for its owner alone to read, and gives the path. */
export function writeLaunchFile(dir: string, name: string, text: string): string {
  const path = join(dir, name);
  Deno.writeTextFileSync(path, text, { mode: 0o600 });
  return path;
}
