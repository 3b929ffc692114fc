/** Lands a session's work, and then ends the session and takes its worktree away. */
import { lockDirectory } from "../../directory_lock.ts";
import { Failure } from "../../failure.ts";
import { exists } from "../../files.ts";
import { checkoutOf } from "../../git/branch.ts";
import { dirname, join } from "../../path.ts";
import type { SessionInfo } from "../../protocol/session_info.ts";
import type { Landed, LandingPlan, LandOptions } from "../../protocol/task_types.ts";
import { dataDirOf } from "../../store/layout.ts";
import { wakeFollowers } from "../../store/lock.ts";
import { descriptionOf, subjectOf } from "../../tasks/account.ts";
import { AgentsProblem } from "../../tasks/land/context.ts";
import { type LandedWork, landWorktree, planLanding } from "../../tasks/land/land.ts";
import { writeLanded } from "../../tasks/land/landed_file.ts";
import { removeWorktree } from "../../tasks/remove.ts";
import { isWithin, realPath, SETUP_ID } from "../../tasks/task.ts";
import { describeLimit } from "../../turns/needs.ts";
import type { TurnRecord } from "../../turns/record.ts";
import { commandLine } from "../command_line.ts";
import { turnsWithOrigins } from "./fork_origins.ts";
import { listSessions } from "../local/listing.ts";
import type { Session, Sessions } from "../session.ts";

/**
 * What the set-up or the check left running has just been told to end. And whoever shows the session's
 * diff, as the page does, runs `git` in the worktree on hearing that it has ended.
 */
const LEAVING_MS = 2500;

export async function landSession(
  sessions: Pick<Sessions, "find">,
  session: Session,
  options: LandOptions,
): Promise<Landed> {
  if (options.pr && options.squash) {
    throw new Failure("a pull request is squashed as it is merged; leave out --squash", "usage");
  }
  if (options.message?.trim() === "") throw new Failure("the message is empty", "usage");
  const info = await session.info();
  const { name, id, dir, task, landed } = info;
  const dataDir = dataDirOf(dir, name);
  const isLeftOver = landed && task?.isRemoved;
  const worktree = isLeftOver ? task.worktree : worktreeOf(info);
  // The host types no prompt while this is locked: it would run on a merge that may be taken back.
  using _held = await lockDirectory(dir, {
    signal: options.signal,
    waiting: () => options.onProgress?.(`Waiting for another landing of ${name}.\n`),
  });
  const work = isLeftOver
    ? { ...landed, isNew: false }
    : await landWork(sessions, session, worktree, dataDir, options);
  if (options.keep) return work;

  const { into, commit, pullRequest } = work;
  writeLanded(dir, { id, from: task?.from, destination: { into, commit, pullRequest } });
  await session.stop();
  await session.gone();
  if (!task || realPath(task.worktree) !== realPath(worktree)) {
    return { ...work, kept: { name, worktree, reason: "relaykit did not make it" } };
  }
  const landedOn = `refs/heads/${into}`;
  const wasThere = exists(task.worktree);
  const removal = await removeWorktree(dataDir, task.worktree, { landedOn, waitMs: LEAVING_MS });
  wakeFollowers(dir);
  if (removal.kept === undefined) return wasThere ? { ...work, removed: removal } : work;
  return { ...work, kept: { name, worktree, reason: removal.kept } };
}

export async function planSessionLanding(
  sessions: Pick<Sessions, "find">,
  session: Session,
  into: string | undefined,
): Promise<LandingPlan> {
  const plan = await planLanding(worktreeOf(await session.info()), into);
  return { ...plan, subject: subjectOf(await turnsWithOrigins(sessions, session), session.name) };
}

/** The linked worktree in which the agent really works, whoever made it. */
function worktreeOf({ name, step, directory, task }: SessionInfo): string {
  if (step) throw new Failure(`"${name}" is a flow's step, whose flow decides what is merged`);
  if (task?.isRemoved) {
    throw new Failure(`the worktree of "${name}" has been removed, so there is nothing to land`);
  }
  // On the way up from a submodule, whose `.git` is a file too.
  for (let top = checkoutOf(directory); top; top = checkoutOf(dirname(top))) {
    const link = join(top, ".git");
    if (!Deno.statSync(link).isFile) break;
    if (/\/worktrees\/[^/]+$/.test(Deno.readTextFileSync(link))) return top;
  }
  if (task && isWithin(task.worktree, directory)) return task.worktree;
  throw new Failure(
    `"${name}" works in ${directory}, which is no worktree of its own; commit there with git, ` +
      "or start a task with 'relaykit new --worktree'",
  );
}

async function landWork(
  sessions: Pick<Sessions, "find">,
  session: Session,
  worktree: string,
  dataDir: string,
  options: LandOptions,
): Promise<LandedWork> {
  const { name } = session;
  const turns = await turnsWithOrigins(sessions, session);
  const info = await session.info();
  if (!options.force) refuseUnfinished(info, turns.findLast(({ kind }) => !kind));
  if (info.state === "running") refuseIfBusy(dataDir, worktree);
  try {
    return await landWorktree(worktree, {
      ...options,
      subject: subjectOf(turns, name),
      description: descriptionOf(turns),
      refuseIfBusy: () => Promise.try(() => refuseIfBusy(dataDir, worktree)),
    });
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    let message = `"${name}" has not landed: ${error.message}`;
    if (error instanceof AgentsProblem) {
      const first = await session.isRunning() ? "" : " once it is restarted";
      message += `. To hand this to the agent${first}: ${
        commandLine({}, "send", name, error.prompt)
      }`;
    }
    throw Object.assign(new Failure(message, error.kind, error.code), { cause: error });
  }
}

/** `last` is the session's last turn that was a prompt. */
function refuseUnfinished({ name, state, agent }: SessionInfo, last: TurnRecord | undefined): void {
  const isCut = last && !last.result && state !== "running";
  if (!isCut && last?.result !== "failed") return;
  const [what, next] = isCut
    ? ["lost its host in the middle of a turn", `'relaykit restart ${name}' finishes that`]
    : agent?.state === "limited"
    ? [describeLimit(agent), `'relaykit wait ${name}' waits for its task`]
    : [`failed in its last turn (${last.error})`, "have it finish the work"];
  throw new Failure(
    `"${name}" ${what}; ${next}, or land it as it is with --force`,
    "failed",
    "busy",
  );
}

/** Half of a turn is not for landing, nor is work that a waiting prompt is about to go on with. */
function refuseIfBusy(dataDir: string, worktree: string): void {
  for (const row of listSessions(dataDir)) {
    if (row.state === "damaged" || row.state === "ended") continue;
    if (!isWithin(worktree, row.directory)) continue;
    const { name, agent, inbox, task } = row;
    const isSettingUp = agent && task?.setup && inbox?.failed?.id !== SETUP_ID;
    if (agent?.turn || agent?.state === "working" || isSettingUp) {
      const next = row.request
        ? `it asks something, which 'relaykit answer ${name}' shows`
        : `'relaykit wait ${name}' waits for it`;
      throw new Failure(`"${name}" is at work; ${next}`, "failed", "busy");
    }
    if (inbox?.pending) {
      throw new Failure(
        `"${name}" has prompts waiting; see 'relaykit inbox ${name}'`,
        "failed",
        "busy",
      );
    }
  }
}
