/**
 * Counts the sessions that need a person, for the status line of `attach`. `Sessions.watch` would do,
 * but it opens inboxes and reads logs, which would delay the echo of keys.
 */
import { join } from "../path.ts";
import { readAgentStatus } from "../store/agent_status.ts";
import { isSafeName, sessionDir, subdirectories } from "../store/layout.ts";
import { isHostAlive } from "../store/lock.ts";
import { runningSteps } from "../store/running_steps.ts";

/** How many sessions other than `own` need a person. */
export function countNeedy(dataDir: string, own: string): number {
  const names = [
    ...subdirectories(join(dataDir, "sessions")).filter(isSafeName),
    ...runningSteps(dataDir),
  ];
  return names.filter((name) => {
    try {
      const dir = sessionDir(dataDir, name);
      return name !== own && readAgentStatus(dir)?.state === "attention" && isHostAlive(dir);
    } catch {
      return false; // `ls` reports a damaged session.
    }
  }).length;
}
