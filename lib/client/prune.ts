import { Failure } from "../failure.ts";
import { Inbox } from "../store/inbox.ts";
import { sessionDir } from "../store/layout.ts";
import { isHostAlive, takeLock } from "../store/lock.ts";
import { readOutcome } from "../store/outcome.ts";
import { readRecord } from "../store/record.ts";

/**
 * Removes a session's directory unless it is running, and says whether it did. Without `force`, it
 * throws for one that still has something to lose.
 */
export async function pruneSession(
  dataDir: string,
  name: string,
  force: boolean,
): Promise<boolean> {
  const dir = sessionDir(dataDir, name);
  using lock = isHostAlive(dir) ? undefined : await takeLock(dir);
  if (!lock) return false;
  if (!force) checkNothingIsLost(dir, name);
  Deno.removeSync(dir, { recursive: true });
  return true;
}

function checkNothingIsLost(dir: string, name: string): void {
  const record = readRecord(dir);
  if (record && !readOutcome(dir, record.id)) {
    throw new Failure(`it was only interrupted; 'relaykit stop ${name}' ends it`);
  }
  using inbox = Inbox.existing(dir);
  const { pending = 0, uncertain = 0, stranded = 0 } = inbox?.summary() ?? {};
  if (pending + uncertain + stranded > 0) {
    throw new Failure(`it has undelivered messages; see 'relaykit inbox ${name}', or use --all`);
  }
}
