/** Ends everything that a child started. A process group is not enough: shells make many. */
import { pollUntil } from "../wait.ts";
import { libc } from "./libc.ts";
import { type Platform, platform } from "../platform.ts";

/** How long processes get to leave by themselves before SIGKILL. */
const GRACE_MS = 2000;

interface Process {
  readonly pid: number;
  readonly parent: number;
  readonly session: number;
  /** Whether it is waiting for something, as opposed to running, stopped or held up by a disk. */
  readonly asleep: boolean;
  readonly name: string;
}

function linuxProcesses(): Process[] {
  return [...Deno.readDirSync("/proc")].filter(({ name }) => /^\d+$/.test(name)).flatMap(
    ({ name }) => {
      try {
        const stat = Deno.readTextFileSync(`/proc/${name}/stat`);
        const [state, parent, , session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
        const program = stat.slice(stat.indexOf("(") + 1, stat.lastIndexOf(")"));
        const ids = { pid: +name, parent: +parent, session: +session };
        return state === "Z" ? [] : [{ ...ids, asleep: state === "S", name: program }];
      } catch {
        return []; // It ended after the directory was read.
      }
    },
  );
}

/** The live processes in a listing by `ps -axo pid=,ppid=,state=,ucomm=`. */
export function processesIn(listing: string, sessionOf: (pid: number) => number): Process[] {
  return [...listing.matchAll(/^ *(\d+) +(\d+) +([^Z\s])\S* *(.*)$/gm)]
    .map(([, pid, parent, state, name]) => ({
      pid: +pid,
      parent: +parent,
      session: sessionOf(+pid),
      asleep: state === "S" || state === "I",
      name: name.trim(),
    }));
}

function listProcesses(system: Platform): Process[] {
  if (system.hasProc) return linuxProcesses();
  const { stdout } = new Deno.Command("/bin/ps", { args: ["-axo", "pid=,ppid=,state=,ucomm="] })
    .outputSync();
  return processesIn(new TextDecoder().decode(stdout), (pid) => libc.getsid(pid));
}

/** Of `all`, the members of `sessions` and their descendants, whose own sessions join the set. */
export function membersAmong(all: readonly Process[], sessions: Set<number>): number[] {
  const members = new Set<number>();
  for (let known = -1; known !== members.size;) {
    known = members.size;
    for (const { pid, parent, session } of all) {
      if (!sessions.has(session) && !members.has(parent)) continue;
      members.add(pid);
      // One that has just died has the session -1, and so has every stranger that has just died.
      if (session > 0) sessions.add(session);
    }
  }
  return [...members];
}

/** Whether any process with one of `names`, in the session of `leader`, has work in hand. */
export function isAnyBusy(leader: number, names: readonly string[]): boolean {
  return listProcesses(platform)
    .some(({ session, name, asleep }) => session === leader && names.includes(name) && !asleep);
}

/** Whether no process of ours is left in `group`. */
export function groupHasEnded(group: number): boolean {
  return group > 0 && libc.kill(-group, 0) < 0;
}

function signalAll(pids: number[], signal: Deno.Signal): void {
  for (const pid of pids) {
    try {
      Deno.kill(pid, signal);
    } catch {
      // It has ended, or belongs to another user now, as after sudo.
    }
  }
}

/**
 * Ends the session that `leader` leads or led, and every descendant of its members: first by
 * SIGHUP and SIGTERM, then by SIGKILL. A daemon that has left both session and family is spared.
 */
export async function endProcessTree(leader: number, system: Platform = platform): Promise<void> {
  const sessions = new Set([leader]);
  const living = (): number[] => membersAmong(listProcesses(system), sessions);
  const members = living();
  if (members.length === 0) return;
  for (const signal of ["SIGHUP", "SIGTERM", "SIGCONT"] as const) signalAll(members, signal);
  if (await pollUntil(() => living().length === 0, GRACE_MS)) return;
  await pollUntil(() => {
    const left = living();
    signalAll(left, "SIGKILL");
    return left.length === 0;
  }, GRACE_MS);
}
