/**
 * `blocked.CAUSE`: what holds a live host up that no agent's status tells of. The files are empty,
 * so that a full disk can be one of the causes.
 */
import { exists } from "../files.ts";
import { join } from "../path.ts";
import type { Obstacle } from "../protocol/session_info.ts";
import { discard } from "./stored.ts";

const OBSTACLES = {
  disk: { kind: "disk", text: "its host cannot write the log, as on a full disk" },
  dialog: { kind: "screen", text: "the screen shows a dialog" },
  draft: { kind: "draft", text: "someone has a half-typed line" },
  checkpoint: { kind: "waiting", text: "its prompt waits for a checkpoint of the files" },
  input: { kind: "screen", text: "its program waits for a key" },
} as const satisfies Record<string, Obstacle>;
export type Blockage = keyof typeof OBSTACLES;
const CAUSES = Object.keys(OBSTACLES) as Blockage[];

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

export function readBlocked(dir: string): Obstacle | undefined {
  const cause = CAUSES.find((each) => exists(join(dir, `blocked.${each}`)));
  return cause && OBSTACLES[cause];
}
