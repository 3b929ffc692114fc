/** `closing`: an empty file that says that a flow step's host takes no more messages. */
import { exists } from "../files.ts";
import { join } from "../path.ts";
import { discard } from "./stored.ts";

export function setClosing(dir: string, closing: boolean): void {
  const path = join(dir, "closing");
  if (!closing) return discard(path);
  try {
    Deno.writeFileSync(path, new Uint8Array(), { mode: 0o600 });
  } catch {
    // The disk is read-only, so no message can be queued either.
  }
}

export function isClosing(dir: string): boolean {
  return exists(join(dir, "closing"));
}
