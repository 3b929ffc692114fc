/**
 * Counts the sessions that need a person, for the status line of `attach`. `Sessions.watch` would do,
 * but it opens inboxes and reads logs, which would delay the echo of keys.
 */
import { join } from "../../path.ts";
import { readAgentStatus } from "../../store/agent_status.ts";
import { readBlocked } from "../../store/blocked.ts";
import { isSafeName, sessionDir, subdirectories } from "../../store/layout.ts";
import { isHostAlive } from "../../store/lock.ts";
import { openQuestions } from "../../store/questions.ts";
import { activeRuns } from "../../store/run_cards.ts";
import { runningSteps } from "../../store/running_steps.ts";
import { runNeedsPerson, waitsForPerson } from "../../turns/needs.ts";

/** How many human steps, runs, and sessions other than `own`, need a person. */
export function countNeedy(dataDir: string, own: string): number {
  const names = [
    ...subdirectories(join(dataDir, "sessions")).filter(isSafeName),
    ...runningSteps(dataDir),
  ];
  const ofFlows = openQuestions(dataDir).length + activeRuns(dataDir).filter(runNeedsPerson).length;
  return ofFlows + names.filter((name) => {
    try {
      const dir = sessionDir(dataDir, name);
      return name !== own && waitsForPerson(readAgentStatus(dir), readBlocked(dir)) &&
        isHostAlive(dir);
    } catch {
      return false; // `ls` reports a damaged session.
    }
  }).length;
}
