/** The prompts that a lead has given a worker, and how their results reach the lead, once. */
import type { Session } from "../client/session.ts";
import { hasCode } from "../failure.ts";
import { describeEnding, type SessionInfo } from "../protocol/session_info.ts";
import type { TurnEnd } from "../protocol/turn_end.ts";
import { isReported, markReported } from "../store/reported.ts";
import { endOf, type TurnRecord } from "../turns/record.ts";
import { resultMessage } from "./wording.ts";

/** A task's id, which is also its turn's, says whether the result is owed to the lead's inbox. */
const PREFIXES = { assigned: "assigned-", handoff: "handoff-" } as const;
const RESULT_PREFIX = "result-of-";

export interface Task {
  readonly id: string;
  /** Absent while it is queued or being worked on. */
  readonly end?: TurnEnd;
}

/** A worker at one moment. */
export interface Standing {
  readonly worker: Session;
  readonly info: SessionInfo;
  /** Oldest first. */
  readonly tasks: readonly Task[];
}

export function newTaskId(kind: keyof typeof PREFIXES): string {
  return PREFIXES[kind] + crypto.randomUUID();
}

export function isAssigned(task: Task): boolean {
  return task.id.startsWith(PREFIXES.assigned);
}

export async function standingOf(worker: Session): Promise<Standing> {
  // A task goes from the inbox to the log, and ends before its host does. In this order none is missed.
  const info = await worker.info();
  const { messages } = await worker.inbox();
  const ends = endsOfTasks(await worker.turns());
  for (const { id } of messages) if (!ends.has(id)) ends.set(id, undefined);
  const tasks = [...ends]
    .filter(([id]) => Object.values(PREFIXES).some((prefix) => id.startsWith(prefix)))
    .map(([id, end]) => ({ id, end: end && !end.interrupted ? end : cutShort(id, info, end) }));
  return { worker, info, tasks };
}

/** By the id of its prompt, how each task's last try ended. One at a usage limit has not ended. */
function endsOfTasks(turns: readonly TurnRecord[]): Map<string, TurnEnd | undefined> {
  const ends = new Map<string, TurnEnd | undefined>();
  const taskOf = new Map<string | undefined, string>();
  for (const turn of turns) {
    const task = taskOf.get(turn.continues ?? turn.id) ?? turn.id;
    taskOf.set(turn.id, task);
    ends.set(task, turn.goesOnAt === undefined ? endOf({ ...turn, id: task }) : undefined);
  }
  return ends;
}

/** The end of a task that its worker did not see through, unless that worker is still at it. */
function cutShort(turn: string, info: SessionInfo, logged?: TurnEnd): TurnEnd | undefined {
  if (info.state === "running") return logged;
  const { outcome } = info;
  const error = outcome?.error ??
    (outcome ? `its session ${describeEnding(outcome)}` : "its host went away");
  return { type: "end", turn, result: "failed", reply: "", source: "exact", ...logged, error };
}

/** Puts each result that is owed to `lead` in its inbox. */
export async function reportResults(lead: Session, { info, tasks }: Standing): Promise<void> {
  for (const { id, end } of tasks.filter(isAssigned)) {
    if (!end || isReported(info.dir, id)) continue;
    const from = { kind: "agent", name: info.name } as const;
    // The inbox knows a repeated id, so a crash before the mark does not deliver it twice.
    await lead.prompt(resultMessage(info, end), { id: RESULT_PREFIX + id, from }).catch((error) => {
      // Another process was first, and saw a later or an earlier stage of the worker's death.
      if (!hasCode(error, "id-taken")) throw error;
    });
    markReported(info.dir, id);
  }
}

/** The results that the lead has not been given yet. They will now not come through its inbox. */
export async function takeResults(lead: Session | undefined, now: Standing): Promise<TurnEnd[]> {
  const taken = [];
  if (lead) await reportResults(lead, now);
  for (const { id, end } of now.tasks.filter(isAssigned)) {
    if (!end) continue;
    const isNew = lead
      ? await lead.inbox({ type: "drop", id: RESULT_PREFIX + id }).then(() => true, () => false)
      : !isReported(now.info.dir, id);
    markReported(now.info.dir, id);
    if (isNew) taken.push(end);
  }
  return taken;
}

/** Gives up the unfinished tasks: the lead needs no message about an end that it caused itself. */
export function waiveResults({ info, tasks }: Standing): Task[] {
  const open = tasks.filter(({ end }) => !end);
  for (const { id } of open) markReported(info.dir, id);
  return open;
}

/** Queues again the results that an earlier session of the same conversation ended without. */
export async function requeueResults(lead: Session): Promise<void> {
  for (const { id, state } of (await lead.inbox()).messages) {
    if (state === "stranded" && id.startsWith(RESULT_PREFIX)) {
      await lead.inbox({ type: "retry", id });
    }
  }
}
