/** Starts a session in a new worktree, with the files and the conversation that another has had. */
import { rmSync } from "node:fs";
import { profileFor } from "../../agent/profiles/lookup.ts";
import { restartArgs, withoutDirectory } from "../../agent/launch/user_args.ts";
import { Recorder } from "../../checkpoints/recorder.ts";
import { restoreCheckpoint } from "../../checkpoints/restore.ts";
import { Failure } from "../../failure.ts";
import { exists } from "../../files.ts";
import { checkoutOf } from "../../git/branch.ts";
import { commitOf, repositoryOf } from "../../git/worktree.ts";
import { join } from "../../path.ts";
import type { Checkpoint } from "../../protocol/checkpoint.ts";
import { MAX_MESSAGE_BYTES, type SessionInfo } from "../../protocol/session_info.ts";
import type { StartSpec } from "../../protocol/start_spec.ts";
import type { ForkOptions } from "../../protocol/task_types.ts";
import { readLaunch } from "../../store/launch_file.ts";
import { cacheDir, makePrivateDir } from "../../store/layout.ts";
import { eventsBackwards } from "../../store/turn_log.ts";
import { HANDOVER_ID, handoverOf } from "../../tasks/account.ts";
import { pausedOperation } from "../../tasks/losses.ts";
import { readTask } from "../../tasks/task.ts";
import { originLabels, turnsWithOrigins } from "./fork_origins.ts";
import { type LaunchedHost, withHostSpec } from "../starting/launch.ts";
import { ROOMY_SIZE } from "../starting/new_agent.ts";
import { ownRecord } from "../local/read_info.ts";
import { refuseUsedName } from "../starting/same_session.ts";
import type { Forked, Session, Sessions } from "../session.ts";
import { startInNewWorktree } from "../starting/start.ts";
import { findTurn, ownerOf, SessionCheckpoints } from "../changes/stretches.ts";

/** Leaves room for the account before it. */
const MAX_PROMPT_BYTES = MAX_MESSAGE_BYTES - (256 << 10);

/** The moment from which a fork goes on. */
interface Moment extends Disposable {
  /** How many turns came before it. */
  readonly turn: number;
  /** Whether the conversation has nothing after it. */
  readonly isLatest: boolean;
  readonly files: Checkpoint;
}

/** `open` gives the session that a host has just been started for. */
export async function forkSession(
  sessions: Pick<Sessions, "find">,
  source: Session,
  options: ForkOptions,
  open: (host: LaunchedHost) => Session,
): Promise<Forked> {
  const info = await source.info();
  const { dataDir } = ownerOf(info);
  await refuseBadFork(sessions, info, options);
  using moment = await momentOf(source, info, options.turn);
  const program = await programOf(info, options.agent, moment);
  const turns = await turnsWithOrigins(sessions, source, moment.turn);

  const from = await originOf(info, moment.files);
  const task = info.task?.from === from ? readTask(info.task.worktree) : undefined;
  const commit = moment.files.head && await commitOf(from, moment.files.head);
  const spec: StartSpec = {
    ...program,
    name: options.name,
    nameAfter: `${info.name.replace("/", "-").slice(0, 20)}-${options.agent ?? "fork"}`,
    cwd: from,
    worktree: { base: task?.base ?? info.landed?.into, setup: task?.setup },
    size: ROOMY_SIZE,
    labels: originLabels(info, moment.turn),
    watchStart: true,
  };
  const notes = commit || !moment.files.head
    ? []
    : ["the commit that it was at is gone, so what that had is uncommitted on the base"];
  const { top: origin } = moment.files;
  const paused = moment.isLatest && origin && await pausedOperation(origin).catch(() => undefined);
  if (paused) {
    notes.push(`"${info.name}" is in the middle of a ${paused}; the fork has only its files`);
  }
  const fill = async (top: string): Promise<void> => {
    notes.push(...await restoreCheckpoint({ ...ownerOf(info), top }, moment.files));
  };
  const session = open(
    await withHostSpec(
      dataDir,
      spec,
      (settled) => startInNewWorktree(dataDir, settled, { commit, fill }),
    ),
  );

  // A program that reads lines, such as a shell, would run each line of an account.
  const canRead = turns.length > 0 && profileFor(program.agent!).screen.input !== undefined;
  const conversation = program.agent?.fork ? "forked" : canRead ? "account" : "none";
  if (await session.isRunning()) {
    if (conversation === "account") {
      await session.prompt(handoverOf(turns, options.prompt), { id: HANDOVER_ID });
    } else if (options.prompt !== undefined) await session.prompt(options.prompt);
  }
  return { session, turn: moment.turn, conversation, notes };
}

async function refuseBadFork(
  sessions: Pick<Sessions, "find">,
  { name, profile }: SessionInfo,
  options: ForkOptions,
): Promise<void> {
  if (!profile) {
    throw new Failure(`"${name}" has no agent, so no turns to fork; use 'relaykit new'`);
  }
  if (options.name?.includes("/")) throw new Failure("a session's name has no '/'", "usage");
  if (options.prompt?.trim() === "") throw new Failure("the prompt is empty", "usage");
  if (new Blob([options.prompt ?? ""]).size > MAX_PROMPT_BYTES) {
    throw new Failure(
      "the prompt of a fork may have 768 KiB; put it in a file, and name that",
      "usage",
    );
  }
  if (options.name === name) throw new Failure("a fork needs a name of its own", "usage");
  await refuseUsedName(sessions, options.name);
}

/** The directory to make the worktree from: where the task began, unless the agent has left that repository. */
async function originOf(info: SessionInfo, { top }: Checkpoint): Promise<string> {
  const repositoryAt = (dir = ""): Promise<string | undefined> =>
    exists(dir) ? repositoryOf(dir).catch(() => undefined) : Promise.resolve(undefined);
  const wanted = await repositoryAt(top);
  for (const dir of [info.task?.from, info.cwd, top]) {
    const repository = await repositoryAt(dir);
    if (repository && repository === (wanted ?? repository)) return dir!;
  }
  throw new Failure(`the repository of "${info.name}" is gone from ${info.task?.from ?? info.cwd}`);
}

/** After turn `number`. By default it is now, with any edits since, unless a turn is under way. */
async function momentOf(
  source: Session,
  info: SessionInfo,
  number?: number | "last",
): Promise<Moment> {
  const [last] = await source.turns({ last: 1 });
  const count = last?.number ?? 0;
  // A turn that waits out a usage limit has come as far as it will, and is the one to take over.
  const isAtWork = info.state === "running" && last !== undefined && !last.result &&
    !info.agent?.limit;
  const top = exists(info.directory) ? checkoutOf(info.directory) : undefined;
  if (number === undefined && !isAtWork && top) {
    return { turn: count, isLatest: true, ...await filesNow(ownerOf(info).dataDir, top) };
  }
  if (number === undefined && !last) {
    throw new Failure(`"${info.name}" worked in ${info.directory}, which is no Git checkout`);
  }
  const turn = await findTurn(info, number ?? count);
  const stretch = new SessionCheckpoints(info).ofTurn(turn).stretches.at(-1);
  const goesBefore = number === undefined && isAtWork;
  const files = goesBefore ? stretch?.before : stretch?.after;
  if (typeof files !== "object") {
    throw new Failure(
      isAtWork && turn.number === count
        ? `turn ${count} is under way; wait for it, or fork after an earlier one with --turn`
        : `turn ${turn.number} has no checkpoint at its end; choose another with --turn`,
    );
  }
  const isLatest = turn.number === count && !isAtWork;
  return { turn: turn.number - Number(goesBefore), isLatest, files, [Symbol.dispose]: () => {} };
}

async function filesNow(dataDir: string, top: string): Promise<Pick<Moment, "files"> & Disposable> {
  // A checkpoint lasts as long as the directory that took it.
  const sessionDir = join(cacheDir(dataDir), `fork-${crypto.randomUUID()}`);
  makePrivateDir(sessionDir);
  await using recorder = new Recorder({ dataDir, sessionDir, top });
  return {
    files: await recorder.take(),
    [Symbol.dispose]: () => rmSync(sessionDir, { recursive: true, force: true }),
  };
}

/** The same agent is started as it was, and in a copy of its conversation if its CLI can make one. */
async function programOf(
  info: SessionInfo,
  wanted: string | undefined,
  { isLatest, turn }: Moment,
): Promise<Pick<StartSpec, "agent" | "command" | "env">> {
  const { agent = {}, command, env } = await readLaunch(info.dir, ownRecord(info));
  const { allowRun, allowEdit, budget, delegate } = agent;
  const ofTheTask = { allowRun, allowEdit, budget, delegate };
  if (wanted !== undefined && wanted !== agent.profile) {
    return { agent: { ...ofTheTask, profile: wanted } };
  }
  const { profile, promptPattern, model, mode } = agent;
  if (!profile) return { agent: { promptPattern }, command, env };
  const { arguments: grammar, fork: canFork } = profileFor(agent);
  const latest = eventsBackwards(info.dir).find((event) => event.type === "conversation");
  const fork = canFork && isLatest && turn > 0 && latest?.id || undefined;
  return {
    agent: { ...ofTheTask, profile, promptPattern, model, mode, fork },
    command: withoutDirectory(restartArgs(command, grammar, true), grammar),
    env,
  };
}
