/** Follows the set-up of a session's worktree. */
import { Failure } from "../../failure.ts";
import { exists } from "../../files.ts";
import { join } from "../../path.ts";
import type { ProgressOptions } from "../../protocol/task_types.ts";
import { SETUP_ID, SETUP_LOG } from "../../tasks/task.ts";
import { pause } from "../../wait.ts";
import type { Session } from "../session.ts";

const LOOK_MS = 100;

export async function followSetup(session: Session, options: ProgressOptions): Promise<void> {
  const { onProgress, signal } = options;
  const decoder = new TextDecoder();
  const buffer = new Uint8Array(64 << 10);
  using files = new DisposableStack();
  let log: Deno.FsFile | undefined;
  for (;; await pause(LOOK_MS, signal)) {
    signal?.throwIfAborted();
    // The log is whole before its end is told, so in this order none of it is missed.
    const { dir, name, state, task, inbox } = await session.info();
    if (exists(join(dir, SETUP_LOG))) log ??= files.use(Deno.openSync(join(dir, SETUP_LOG)));
    for (let count; (count = log?.readSync(buffer));) {
      onProgress?.(decoder.decode(buffer.subarray(0, count), { stream: true }));
    }
    if (inbox?.failed?.id === SETUP_ID) {
      throw new Failure(inbox.failed.error, "failed", "setup-failed");
    }
    if (!task?.setup) return;
    if (state !== "running") {
      throw new Failure(`"${name}" stopped during its set-up; a restart runs that again`);
    }
  }
}
