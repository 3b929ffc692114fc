/**
 * A command that outlives its runner, for steps that need no terminal.
 *
 * A detached shell supervises it and keeps everything in one directory: `stdout`, `stderr`, the
 * exit `status`, and `cut` if it was ended early. The job's processes inherit the directory's
 * lock, so a later runner can tell whether any of them is alive.
 */
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../failure.ts";
import { makePrivateDir, sessionFile } from "../store/layout.ts";
import { isHostAlive } from "../store/lock.ts";
import { checkLaunchable } from "../terminal/executable.ts";
import { endProcessTree } from "../terminal/process_tree.ts";
import { pause } from "../wait.ts";

/** Deno can lock a file, but cannot hand the locked descriptor to a child. */
const libc = Deno.dlopen(Deno.build.os === "darwin" ? "libSystem.B.dylib" : "libc.so.6", {
  flock: { parameters: ["i32", "i32"], result: "i32" },
}).symbols;
const LOCK_EXCLUSIVE = 2;
const POLL_MS = 50;
/** A process left in the background may hold the output open for good. */
const DRAIN_MS = 1_000;
/** The supervisor's own timeout, for when no runner is alive, lets the runner's come first. */
const WATCHDOG_DELAY_S = 3;
/** Keeps a command that prints for ever from filling the disk. */
export const MAX_OUTPUT_BYTES = 1024 ** 3;

// Output goes through pipes because `echo >/dev/stderr` would truncate a file. The traps let the
// status be written after the command's own `kill 0`.
const SUPERVISOR = `
  job_dir=$1 job_seconds=$2 job_stdin=$3; shift 3
  echo $$ >"$job_dir/pid"
  exec 9<&0
  trap : HUP INT TERM
  keep() {
    trap '' HUP INT TERM
    ulimit -c 0; ulimit -f ${MAX_OUTPUT_BYTES / 512}
    PATH=/usr/bin:/bin:$PATH
    exec cat >"$job_dir/$1"
  }
  watch() {
    trap 'kill $!; exit' USR1
    command -p sleep "$job_seconds" &
    wait $! && echo timeout >"$job_dir/cut" && kill -KILL 0
  }
  { {
    trap : HUP INT TERM
    [ -z "$job_seconds" ] || { watch >/dev/null 2>&1 3>&- & }
    "$@" <"$job_stdin" 3>&-
    echo $? >"$job_dir/status"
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

  /** Starts the job, in a directory that has not had one. */
  async start({ command, cwd, env, stdin = "/dev/null", timeoutMs }: JobSpec): Promise<void> {
    checkLaunchable(command, cwd, env.PATH);
    makePrivateDir(this.#dir);
    const seconds = timeoutMs ? String(Math.ceil(timeoutMs / 1000) + WATCHDOG_DELAY_S) : "";
    const lock = openSync(sessionFile(this.#dir, "lock"), "w", 0o600);
    try {
      if (libc.flock(lock, LOCK_EXCLUSIVE) !== 0) throw new Failure(`cannot lock ${this.#dir}`);
      const args = ["-c", SUPERVISOR, "relaykit-step", this.#dir, seconds, stdin, ...command];
      this.#supervisor = spawn("/bin/sh", args, {
        cwd,
        env: { ...Deno.env.toObject(), ...env },
        stdio: [lock, "ignore", "ignore"],
        detached: true,
      });
    } finally {
      closeSync(lock);
    }
    this.#supervisor.once("exit", () => this.#exited.abort());
    await once(this.#supervisor, "spawn");
  }

  /** Waits for the job's end, and ends it at `deadlineMs` or when `stop` aborts. */
  async wait(deadlineMs: number, stop: AbortSignal): Promise<JobEnd> {
    let drainedBy = Infinity;
    while (true) {
      const supervised = !this.#exited.signal.aborted;
      const alive = this.alive; // Asked first, since its last act is to write what is read next.
      const cut = this.#read("cut");
      const status = this.#read("status");
      if (cut === "timeout" || cut === "stopped") return { reason: cut };
      if (status) {
        drainedBy = Math.min(drainedBy, Date.now() + DRAIN_MS);
        const drained = !alive || !supervised || Date.now() >= drainedBy;
        if (drained) return { reason: "exited", code: Number(status) };
      } else if (!alive) return { reason: "unknown" };
      else if (stop.aborted || Date.now() >= deadlineMs) {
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

  async #cut(reason: "timeout" | "stopped"): Promise<JobEnd> {
    try {
      Deno.writeTextFileSync(join(this.#dir, "cut"), reason);
    } finally {
      await this.sweep();
    }
    return { reason };
  }

  #read(name: "pid" | "status" | "cut"): string {
    const path = join(this.#dir, name);
    return existsSync(path) ? Deno.readTextFileSync(path).trim() : "";
  }
}
