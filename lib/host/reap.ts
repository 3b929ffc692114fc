/** What a host's reaper does when that host is killed. */
import { dataDirOf } from "../store/layout.ts";
import { notify } from "../store/notify.ts";
import { reaperDone } from "../store/reaper.ts";
import { readRecord } from "../store/record.ts";
import { hasStopRequest } from "../store/stop.ts";
import { endProcessTree } from "../terminal/process_tree.ts";

/** Ends the processes of the child `pid`, and tells the user, since the host of `dir` cannot. */
export async function reap(pid: number, dir: string): Promise<void> {
  const wasStopped = hasStopRequest(dir);
  await endProcessTree(pid);
  reaperDone(dir);
  const record = wasStopped ? undefined : readRecord(dir);
  if (!record) return;
  const { name, cwd } = record;
  const message = `${name} lost its host, which was killed`;
  await notify(
    { event: "died", session: name, message, cwd, dataDir: dataDirOf(dir, name) },
    () => {},
  );
}
