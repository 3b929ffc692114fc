/** Who would have the ground taken from under them if a worktree went. */
import { decode } from "../bytes.ts";
import { exists } from "../files.ts";
import { join } from "../path.ts";
import { platform } from "../platform.ts";
import { subdirectories } from "../store/layout.ts";
import { isHostAlive } from "../store/lock.ts";
import { readOutcome } from "../store/outcome.ts";
import { readRecord } from "../store/record.ts";
import { discard } from "../store/stored.ts";
import { isWithin, readTask, realPath } from "./task.ts";

const RUN_NOTE = "works-in";

/** A session, open or closed by its editor, as far as a clean-up needs to know it. */
export interface StoredSession {
  readonly name: string;
  readonly dir: string;
  readonly state: "running" | "interrupted" | "ended" | "damaged";
  readonly closed: boolean;
  /** Unknown for one that is damaged, or has yet to start. */
  readonly cwd?: string;
}

export function storedSessions(dataDir: string): StoredSession[] {
  return ["sessions", "closed"].flatMap((root) =>
    subdirectories(join(dataDir, root)).map((name): StoredSession => {
      const place = { name, dir: join(dataDir, root, name), closed: root === "closed" };
      try {
        if (isHostAlive(place.dir)) {
          return { ...place, state: "running", cwd: readRecord(place.dir)?.cwd };
        }
        const record = readRecord(place.dir);
        const hasEnded = !record || readOutcome(place.dir, record.id);
        return { ...place, state: hasEnded ? "ended" : "interrupted", cwd: record?.cwd };
      } catch {
        return { ...place, state: "damaged" };
      }
    })
  );
}

/** Whether `session` works in `worktree`. A damaged one may, unless it is known whose that is. */
export function worksIn(worktree: string, { name, state, cwd }: StoredSession): boolean {
  if (state !== "damaged") return cwd !== undefined && isWithin(worktree, cwd);
  return (readTask(worktree)?.session ?? name) === name;
}

/** Notes that the run in `runDir` has work left to do in `cwd`; or without `cwd`, that it has none. */
export function noteRunDirectory(runDir: string, cwd?: string): void {
  const note = join(runDir, RUN_NOTE);
  if (cwd === undefined) discard(note);
  else if (cwd.includes("/worktrees/")) Deno.writeTextFileSync(note, cwd, { mode: 0o600 });
}

/** The flow runs that have work left to do in `worktree`, and may have no process there now. */
export function runsIn(dataDir: string, worktree: string): string[] {
  return subdirectories(join(dataDir, "runs")).filter((run) => {
    const note = join(dataDir, "runs", run, RUN_NOTE);
    return exists(note) && isWithin(worktree, Deno.readTextFileSync(note));
  });
}

/** The processes whose directory is in `worktree`, such as `zsh (812)`. */
export function processesIn(worktree: string): string[] {
  const inside = `${realPath(worktree)}/`;
  return workingDirectories().filter(({ cwd }) => `${cwd}/`.startsWith(inside))
    .map(({ pid, program }) => `${program} (${pid})`);
}

function workingDirectories(): { pid: string; program: string; cwd: string }[] {
  if (!platform.hasProc) {
    const lsof = new Deno.Command("/usr/sbin/lsof", { args: ["-nP", "-Fcn", "-d", "cwd"] });
    return [...decode(lsof.outputSync().stdout).matchAll(/^p(\d+)\nc(.*)\n(?:f.*\n)?n(.*)/gm)]
      .map(([, pid, program, cwd]) => ({ pid, program, cwd }));
  }
  return subdirectories("/proc").filter((name) => /^\d+$/.test(name)).flatMap((pid) => {
    try {
      const cwd = Deno.readLinkSync(`/proc/${pid}/cwd`);
      return [{ pid, program: Deno.readTextFileSync(`/proc/${pid}/comm`).trim(), cwd }];
    } catch {
      return []; // It has ended, or is another user's.
    }
  });
}
