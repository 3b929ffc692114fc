/** What each tool does. Each gives the texts of its result, or throws what the model is to read. */
import { faultOfPrompt } from "../agent/keys/prompt_text.ts";
import type { Session } from "../client/session.ts";
import { Failure, messageOf } from "../failure.ts";
import { describeEnding, type Obstacle, type SessionInfo } from "../protocol/session_info.ts";
import type { TurnEnd } from "../protocol/turn_end.ts";
import { newTaskId, standingOf, takeResults, waiveResults } from "../workers/tasks.ts";
import { describeEnd, pageOf, resultMessage } from "../workers/wording.ts";
import { type LongCall, TimedOut } from "./call.ts";
import type { Team } from "./team.ts";

/** A task for a new worker. */
export interface Job {
  readonly agent: string;
  readonly message: string;
  readonly model?: string;
  readonly worktree?: boolean;
}

function checkMessage(message: string): void {
  const fault = faultOfPrompt(message);
  if (fault) throw new Failure(fault.replace("prompt", "message"));
}

function whereItWorks({ worktree }: Job, { cwd, branch }: SessionInfo): string[] {
  return worktree ? [`Its worktree is ${cwd}, on the branch ${branch}. That is kept.`] : [];
}

export async function handoff(team: Team, job: Job, call: LongCall): Promise<string[]> {
  const { agent: profile, message, model, worktree } = job;
  checkMessage(message);
  await using hired = await team.hire({ profile, model, worktree, forOneCall: true });
  const { worker } = hired;
  const place = whereItWorks(job, await worker.info());
  const signedOut = new AbortController();
  let obstacle: Obstacle | undefined;
  call.status = `${worker.name} is working`;
  const end = await worker.prompt(message, { id: newTaskId("handoff"), from: team.actor })
    .then((turn) =>
      turn.wait({
        signal: AbortSignal.any([call.signal, signedOut.signal]),
        onObstacle(seen): void {
          obstacle = seen;
          call.status = `${worker.name} last had to wait because ${seen.text}`;
          if (seen.kind !== "login") return;
          signedOut.abort(new Failure(`${profile} is not signed in; use another agent`));
        },
      })
    )
    .catch(async (error) => {
      const heldUp = obstacle && (await worker.info()).obstacle;
      const sentences = [`The worker ${worker.name} gave no reply: ${messageOf(error)}.`];
      if (heldUp) {
        sentences.push(
          `It was waiting${heldUp.kind === "limit" ? "" : " for the user"}, since ${heldUp.text}.`,
        );
      }
      if (error instanceof TimedOut) sentences.push("Give a longer timeout, or use assign.");
      throw new Failure([...sentences, "It has been ended.", ...place].join(" "));
    });
  if (end.result !== "finished") {
    throw new Failure([resultMessage(await worker.info(), end), ...place].join("\n\n"));
  }
  const { text, notes } = pageOf(worker.name, end);
  return [text || "[The worker finished, and said nothing.]", ...bracketed([...notes, ...place])];
}

export async function assign(team: Team, job: Job): Promise<string[]> {
  const { agent: profile, message, model, worktree } = job;
  checkMessage(message);
  await using hired = await team.hire({ profile, model, worktree, forOneCall: false });
  const { worker } = hired;
  await worker.prompt(message, { id: newTaskId("assigned"), from: team.actor });
  const place = whereItWorks(job, await worker.info());
  return [[`The worker ${worker.name} has the task.`, howResultComes(team), ...place].join(" ")];
}

function howResultComes({ lead }: Team): string {
  if (!lead.session) return "You have no inbox, so get its result with wait_for_workers.";
  if (lead.depth > 0) {
    return "Call wait_for_workers before you end your turn: your own lead gets only this turn's reply.";
  }
  return "Its result will come to you as a message, after your turn has ended. " +
    "If you need it sooner, call wait_for_workers.";
}

export async function sendMessage(team: Team, message: string, to?: string): Promise<string[]> {
  checkMessage(message);
  const { session, isOwnWorker } = await team.recipient(to);
  if ((await session.info()).state === "ended") {
    throw new Failure(`${session.name} has ended; start a new worker with assign or handoff`);
  }
  const from = team.actor;
  if (isOwnWorker) {
    await session.prompt(message, { id: newTaskId("assigned"), from });
    return [`${session.name} has it as its next task. ${howResultComes(team)}`];
  }
  await session.prompt(`A message from the agent ${from.name ?? "at the top"}:\n\n${message}`, {
    from,
  });
  return [`${session.name} gets it when its present turn has ended. Do not wait for an answer.`];
}

function describeState({ outcome, state, obstacle, agent, inbox }: SessionInfo): string {
  if (outcome) return describeEnding(outcome);
  if (state === "interrupted") return "has lost its host";
  if (agent?.state === "attention") return `waits for the user (${agent.reason})`;
  if (obstacle) return `is held up, since ${obstacle.text}`;
  return `is ${agent?.state === "idle" && inbox?.pending ? "working" : agent?.state ?? "starting"}`;
}

export async function listWorkers(team: Team): Promise<string[]> {
  const lines = (await team.workers()).map((info) => {
    const place = info.cwd === team.lead.cwd ? "" : `, in ${info.cwd}`;
    return `${info.name} (${info.profile}${place}) ${describeState(info)}`;
  });
  return [lines.join("\n") || "You have no workers."];
}

/** Resolves when the worker has no unfinished task, or cannot get on with one. */
async function untilDone(worker: Session, signal: AbortSignal): Promise<void> {
  let turn: string | undefined;
  for await (const { agent, obstacle } of worker.watch(signal)) {
    if (obstacle?.kind === "login" || obstacle?.kind === "failed") return;
    if (turn !== undefined && turn === agent?.turn) continue;
    turn = agent?.turn;
    if ((await standingOf(worker)).tasks.every(({ end }) => end)) return;
  }
}

export async function waitForWorkers(
  team: Team,
  names: readonly string[] | undefined,
  any: boolean,
  call: LongCall,
): Promise<string[]> {
  const wanted = names?.length ? names : (await team.workers()).map(({ name }) => name);
  const workers = await Promise.all([...new Set(wanted)].map((name) => team.worker(name)));
  const results: string[] = [];
  const busy: Session[] = [];
  const collect = async (): Promise<void> => {
    busy.length = 0;
    for (const worker of workers) {
      const standing = await standingOf(worker);
      const ends = await takeResults(team.lead.session, standing);
      results.push(...ends.map((end) => resultMessage(standing.info, end)));
      if (standing.tasks.some(({ end }) => !end)) busy.push(worker);
    }
  };

  // A result is taken out of the inbox only when this call is about to return it.
  if (any) await collect();
  if (results.length === 0) {
    const waits = (any ? busy : workers).map((worker) => untilDone(worker, call.signal));
    call.status = `waiting for ${wanted.join(", ")}`;
    if (waits.length > 0) await (any ? Promise.race(waits) : Promise.all(waits));
    if (!(call.signal.reason instanceof TimedOut)) call.signal.throwIfAborted();
    await collect();
  }
  for (const worker of busy) {
    results.push(`${worker.name} has not finished: it ${describeState(await worker.info())}.`);
  }
  if (results.length > 0) return results;
  return [
    "There is nothing to wait for: no task is unfinished, and you have been given every result. " +
    "read_worker shows one again.",
  ];
}

export async function readWorker(
  team: Team,
  name: string,
  offset: number,
  task?: string,
): Promise<string[]> {
  const { info, tasks } = await standingOf(await team.worker(name));
  const end: TurnEnd | undefined = tasks.findLast((each) => task ? each.id === task : each.end)
    ?.end;
  if (!end && task) throw new Failure(`${name} has no ended task "${task}"; leave "task" out`);
  if (!end) return [`${name} has no reply yet: it ${describeState(info)}.`];
  if (offset > end.reply.length) {
    throw new Failure(`that reply has only ${end.reply.length} characters`);
  }
  const { text, notes } = pageOf(name, end, offset);
  const remarks = [...notes];
  if (end.result !== "finished" || !end.reply) remarks.push(`The worker ${describeEnd(end)}.`);
  if (!task && !tasks.at(-1)?.end) remarks.push("It has a later task, which has not ended.");
  return [text, ...bracketed(remarks)].filter(Boolean);
}

export async function cancelWorker(team: Team, name: string): Promise<string[]> {
  const worker = await team.worker(name);
  const open = waiveResults(await standingOf(worker));
  // The last goes first, or it would begin when the one before it is interrupted.
  for (const { id } of open.toReversed()) await worker.cancel(id);
  if (open.length === 0) return [`${name} had no unfinished task.`];
  return [`${name} has been told to drop its work, and no result will come. It is still running.`];
}

export async function stopWorker(team: Team, name: string): Promise<string[]> {
  const worker = await team.worker(name);
  const open = waiveResults(await standingOf(worker));
  await worker.stop();
  return [`${name} has ended${open.length > 0 ? ", with its task unfinished" : ""}.`];
}

/** Notes go in a block of their own, so that the reply before them stays exact. */
function bracketed(notes: readonly string[]): string[] {
  return notes.length > 0 ? [`[${notes.join(" ")}]`] : [];
}
