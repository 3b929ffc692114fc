/**
 * `blocked.CAUSE`: what holds a live host up that no agent's status tells of. The files are empty,
 * so that a full disk can be one of the causes.
 */
import { exists } from "../files.ts";
import { join } from "../path.ts";
import { discard } from "./stored.ts";

const CAUSES = ["disk", "dialog", "draft", "input"] as const;
export type Blockage = typeof CAUSES[number];

export function setBlocked(dir: string, cause: Blockage, blocked: boolean): void {
  const path = join(dir, `blocked.${cause}`);
  if (!blocked) return discard(path);
  try {
    Deno.writeFileSync(path, new Uint8Array(), { mode: 0o600 });
  } catch {
    // The disk is read-only, which whoever sends the next message is told.
  }
}

export function clearBlocked(dir: string): void {
  for (const cause of CAUSES) setBlocked(dir, cause, false);
}

export function readBlocked(dir: string): Blockage | undefined {
  return CAUSES.find((cause) => exists(join(dir, `blocked.${cause}`)));
}
