/**
 * Ends a child's processes if its host is killed. A child that ignores SIGHUP would live on.
 *
 * Beside each child waits a shell that reads a pipe from the host. If the pipe closes without a
 * word, the shell becomes `relaykit sidechannel reap`. The `reaper` file names it until it is done.
 */
import { encode } from "../bytes.ts";
import { pollUntil } from "../wait.ts";
import { sessionFile } from "./layout.ts";
import { helperCommand } from "../self.ts";
import { discard } from "./stored.ts";

/** Longer than ending a process tree can take. */
const REAPING_MS = 6000;

/** Watches over the child `pid` of the host of `dir`, until disposed. */
export function startReaper(dir: string, pid: number): AsyncDisposable {
  const reap = [...helperCommand(), "sidechannel", "reap", `${pid}`, "--data-dir", dir];
  const shell = new Deno.Command("/bin/sh", {
    args: ["-c", 'read -r _ || exec "$@"', "reaper", ...reap],
    cwd: "/",
    stdin: "piped",
    stdout: "null",
    stderr: "null",
    detached: true,
  }).spawn();
  try {
    Deno.writeTextFileSync(sessionFile(dir, "reaper"), `${shell.pid}`, { mode: 0o600 });
  } catch {
    // On a full disk the reaper still works; the next host only does not wait for it.
  }
  return {
    async [Symbol.asyncDispose](): Promise<void> {
      const pipe = shell.stdin.getWriter();
      await Promise.allSettled([pipe.write(encode("\n")), pipe.close(), shell.status]);
      reaperDone(dir);
    },
  };
}

export function reaperDone(dir: string): void {
  discard(sessionFile(dir, "reaper"));
}

/** Waits until nothing is left of the child of a killed host of `dir`. */
export async function awaitReaper(dir: string): Promise<void> {
  await pollUntil(() => {
    try {
      const pid = Number(Deno.readTextFileSync(sessionFile(dir, "reaper")));
      if (pid > 0) Deno.kill(pid, 0);
      return !(pid > 0);
    } catch {
      return true;
    }
  }, REAPING_MS);
}
