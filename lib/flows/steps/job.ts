/**
 * A command that outlives its runner, for steps that need no terminal.
 *
 * A detached shell supervises it and keeps everything in one directory: `stdout`, `stderr`, the
 * exit `status`, `cut` if it was ended early, and `lost` if some output could not be written. The
 * job's processes inherit the directory's lock, so a later runner can tell whether any is alive.
 */
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync } from "node:fs";
import { join } from "node:path";
import { inheritedEnvironment } from "../../environment.ts";
import { Failure } from "../../failure.ts";
import { makePrivateDir, sessionFile } from "../../store/layout.ts";
import { isHostAlive } from "../../store/lock.ts";
import { checkLaunchable } from "../../terminal/executable.ts";
import { platform } from "../../platform.ts";
import { endProcessTree, isAnyBusy } from "../../terminal/process_tree.ts";
import { pause } from "../../wait.ts";

/** Deno can lock a file, but cannot hand the locked descriptor to a child. */
const libc = Deno.dlopen(platform.libc, {
  flock: { parameters: ["i32", "i32"], result: "i32" },
}).symbols;
const LOCK_EXCLUSIVE = 2;
const POLL_MS = 50;
/** A process left in the background may hold the output open for good. */
const DRAIN_MS = 1_000;
/** A slow disk or a busy machine gets this much longer to save the last of the output. */
const SLOW_DRAIN_MS = 60_000;
/** The supervisor's own timeout, for when no runner is alive, lets the runner's come first. */
const WATCHDOG_DELAY_S = 3;
/** Keeps a command that prints for ever from filling the disk. */
export const MAX_OUTPUT_BYTES = 1024 ** 3;
/** Room for the status and for a complaint of `cat`, taken while the disk still has some. */
const RESERVED_BYTES = 256;

// Output goes through pipes because `echo >/dev/stderr` would truncate a file. The traps let the
// status be written after the command's own `kill 0`. A full disk may refuse a new file, so a loss
// is marked by renaming one.
const SUPERVISOR = `
  job_dir=$1 job_seconds=$2 job_stdin=$3; shift 3
  echo $$ >"$job_dir/pid"
  exec 9<&0
  trap : HUP INT TERM
  keep() {
    trap '' HUP INT TERM
    ulimit -c 0; ulimit -f ${MAX_OUTPUT_BYTES / platform.fileLimitUnit}
    PATH=/usr/bin:/bin:$PATH
    cat 2<>"$job_dir/intact" >"$job_dir/$1" || mv "$job_dir/intact" "$job_dir/lost"
  }
  watch() {
    trap 'kill $!; exit' USR1
    command -p sleep "$job_seconds" &
    wait $! && echo timeout >"$job_dir/cut" && kill -KILL 0
  }
  { {
    trap : HUP INT TERM PIPE
    [ -z "$job_seconds" ] || { watch >/dev/null 2>&1 3>&- & }
    "$@" <"$job_stdin" 3>&-
    echo $? 1<>"$job_dir/status"
    [ -z "$job_seconds" ] || kill -USR1 $! 2>/dev/null
  } 2>&1 >&3 | keep stderr; } 3>&1 | keep stdout
`;

/** What a job runs. */
export interface JobSpec {
  command: string[];
  cwd: string;
  /** Changes to this process's environment; `undefined` removes a variable. */
  env: Record<string, string | undefined>;
  /** A file to read as standard input. */
  stdin?: string;
  timeoutMs?: number;
}

/** How a job ended. */
export type JobEnd =
  | { reason: "exited"; code: number }
  | { reason: "timeout" | "stopped" | "unknown" };

/** The job in one directory, whichever runner started it. */
export class Job {
  readonly #dir: string;
  readonly #exited = new AbortController();
  #supervisor?: ChildProcess;

  constructor(dir: string) {
    this.#dir = dir;
  }

  /** The file that holds one of the job's output streams. */
  file(name: "stdout" | "stderr"): string {
    return join(this.#dir, name);
  }

  /** Whether any process of the job is left. */
  get alive(): boolean {
    return isHostAlive(this.#dir);
  }

  /** Why some of the job's output could not be kept, if that is so. */
  get loss(): string | undefined {
    if (!existsSync(join(this.#dir, "lost"))) return undefined;
    const complaint = this.#read("lost").split("\n")[0].split(": ").at(-1);
    return `its output could not be saved: ${complaint || "the process that saves it was killed"}`;
  }

  /** Starts the job, in a directory that has not had one. */
  async start({ command, cwd, env, stdin = "/dev/null", timeoutMs }: JobSpec): Promise<void> {
    checkLaunchable(command, cwd, env.PATH);
    makePrivateDir(this.#dir);
    // Made here, because the supervisor must leave the command's umask as it is.
    for (const name of ["stdout", "stderr", "status", "pid", "cut", "intact"]) {
      const content = name === "intact" || name === "status" ? " ".repeat(RESERVED_BYTES) : "";
      Deno.writeTextFileSync(join(this.#dir, name), content, { mode: 0o600 });
    }
    const seconds = timeoutMs ? String(Math.ceil(timeoutMs / 1000) + WATCHDOG_DELAY_S) : "";
    const lock = openSync(sessionFile(this.#dir, "lock"), "w", 0o600);
    try {
      if (libc.flock(lock, LOCK_EXCLUSIVE) !== 0) throw new Failure(`cannot lock ${this.#dir}`);
      const args = ["-c", SUPERVISOR, "relaykit-step", this.#dir, seconds, stdin, ...command];
      this.#supervisor = spawn("/bin/sh", args, {
        cwd,
        env: { ...inheritedEnvironment(), ...env },
        stdio: [lock, "ignore", "ignore"],
        detached: true,
      });
    } finally {
      closeSync(lock);
    }
    this.#supervisor.once("exit", () => this.#exited.abort());
    await once(this.#supervisor, "spawn");
  }

  /**
   * Waits for the job's end, and ends it after `timeoutMs` or when `stop` aborts. A job that an
   * earlier runner started is ended sooner by its supervisor, which has counted from its start.
   */
  async wait(timeoutMs: number | undefined, stop: AbortSignal): Promise<JobEnd> {
    const deadlineMs = performance.now() + (timeoutMs ?? Infinity);
    let drainedBy = Infinity;
    while (true) {
      const supervised = !this.#exited.signal.aborted;
      const alive = this.alive; // Asked first, since its last act is to write what is read next.
      const cut = this.#read("cut");
      const status = this.#read("status");
      if (cut === "timeout" || cut === "stopped") return { reason: cut };
      if (status) {
        drainedBy = Math.min(drainedBy, performance.now() + DRAIN_MS);
        const drained = !alive || !supervised || this.#savedAll(performance.now() - drainedBy);
        if (drained) return { reason: "exited", code: Number(status) };
      } else if (!alive) return { reason: "unknown" };
      else if (stop.aborted || performance.now() >= deadlineMs) {
        return await this.#cut(stop.aborted ? "stopped" : "timeout");
      }
      await pause(POLL_MS, supervised ? this.#exited.signal : undefined);
    }
  }

  /** Ends whatever the job has left running. */
  async sweep(): Promise<void> {
    // Once an earlier runner's job is gone, its pid may be a stranger's.
    const leader = this.#supervisor?.pid ?? (this.alive && Number(this.#read("pid")));
    if (leader) await endProcessTree(leader);
  }

  /** Whether the output is on disk, `overdueMs` after the time that this usually takes. */
  #savedAll(overdueMs: number): boolean {
    if (overdueMs < 0) return false;
    return overdueMs > SLOW_DRAIN_MS || !isAnyBusy(Number(this.#read("pid")), ["cat"]);
  }

  async #cut(reason: "timeout" | "stopped"): Promise<JobEnd> {
    try {
      Deno.writeTextFileSync(join(this.#dir, "cut"), reason);
    } finally {
      await this.sweep();
    }
    return { reason };
  }

  #read(name: "pid" | "status" | "cut" | "lost"): string {
    const path = join(this.#dir, name);
    return existsSync(path) ? Deno.readTextFileSync(path).trim() : "";
  }
}
