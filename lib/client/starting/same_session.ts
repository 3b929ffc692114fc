/** What a given name means to whoever starts an agent, when a session has that name already. */
import { Failure, NameTaken } from "../../failure.ts";
import { exists } from "../../files.ts";
import { checkoutOf } from "../../git/branch.ts";
import { repositoryOf } from "../../git/worktree.ts";
import type { SessionInfo } from "../../protocol/session_info.ts";
import { isWithin, realPath, shortRef } from "../../tasks/task.ts";
import type { Session, Sessions } from "../session.ts";

/** What was asked for in so many words. Defaults are no part of it. */
export interface Asked {
  readonly agent?: string;
  readonly cwd?: string;
  readonly worktree?: boolean;
  readonly branch?: string;
  readonly base?: string;
  readonly hasPrompt: boolean;
  /** The asker's own directory. It is absent if the session is on another machine. */
  readonly here?: string;
}

/** Whether a new session of the same name would hide something: a worktree, or a conversation. */
export async function isWorthKeeping(session: Session): Promise<boolean> {
  const { state, task, inbox } = await session.info();
  if (state !== "ended" || (task && !task.isRemoved) || inbox?.stranded) return true;
  for await (const { type } of session.events({ after: "conversation", until: "now" })) {
    if (type === "prompt") return true;
  }
  return false;
}

/** Throws if `name` belongs to a session that is worth keeping. */
export async function refuseUsedName(
  sessions: Pick<Sessions, "find">,
  name: string | undefined,
): Promise<void> {
  const session = name === undefined ? undefined : await sessions.find(name);
  if (!session || !await isWorthKeeping(session)) return;
  throw new NameTaken(`there is a session "${name}" already; open that, or choose another name`);
}

/** Throws unless `info` is the session that was asked for. */
export async function refuseOtherSession(info: SessionInfo, asked: Asked): Promise<void> {
  const difference = await differenceOf(info, asked);
  if (!difference) return;
  const { name, state, profile } = info;
  const ways = state === "ended"
    ? `'relaykit prune ${name}' frees it`
    : `'relaykit ${asked.hasPrompt && profile ? "send" : "attach"} ${name}' reaches that one`;
  throw new Failure(
    `"${name}" ${difference}; choose another name, or ${ways}`,
    "failed",
    "other-session",
  );
}

async function differenceOf(info: SessionInfo, asked: Asked): Promise<string | undefined> {
  const { profile, task, branch, cwd } = info;
  if (asked.agent !== undefined && asked.agent !== profile) {
    return "is a session of another program";
  }
  if (asked.hasPrompt && !profile) return "is not an agent, so it gets no prompt";
  if (asked.here && !exists(cwd)) return `worked in ${cwd}, which is gone`;
  if (!await isSamePlace(info, asked)) return `works in ${task?.from ?? cwd}`;
  if (asked.worktree && !task) return `has no worktree, and works in ${cwd}`;
  // `origin/fix` asks for the branch that tracks it.
  if (
    asked.branch !== undefined && ![asked.branch, withoutRemote(asked.branch)].includes(branch!)
  ) {
    return `is on the branch ${branch}`;
  }
  const base = asked.base && shortRef(asked.base);
  if (base && base !== "HEAD" && task?.base && !task.base.startsWith(base)) {
    if (withoutRemote(task.base) !== base) return `started from ${task.base}`;
  }
  return undefined;
}

function withoutRemote(branch: string): string {
  return branch.slice(branch.indexOf("/") + 1);
}

async function isSamePlace({ cwd, task }: SessionInfo, asked: Asked): Promise<boolean> {
  const own = [cwd, ...task?.from ? [task.from] : []];
  if (asked.here === undefined) {
    // On another machine, a path that is not absolute starts at the home directory.
    const given = asked.cwd?.replace(/^~?\.?\/?|\/+$/g, "");
    return given === undefined || own.some((path) => path.endsWith(`/${given}`));
  }
  const place = realPath(asked.cwd ?? asked.here);
  if (own.some((path) => realPath(path) === place)) return true;
  const top = checkoutOf(place);
  // From no project in particular, a bare name can only mean the session that has it.
  if (!top) return asked.cwd === undefined && !asked.hasPrompt && !asked.worktree;
  if (!task) return asked.cwd === undefined && checkoutOf(realPath(cwd)) === top;
  if (asked.cwd !== undefined && task.from && !isWithin(task.worktree, place)) return false;
  return await repositoryOf(top) === await repositoryOf(task.worktree);
}
