/** Which sessions an editor can name. One that an editor started has its name as its id. */
import type { SessionInfo } from "@agentclientprotocol/sdk";
import { closedNames, readConversation, type StoredConversation } from "../client/local/closed.ts";
import type { Session, Sessions } from "../client/session.ts";
import { Failure } from "../failure.ts";
import type { AcpOptions } from "./options.ts";
import { titleOf } from "./tool_calls.ts";

const OWN_NAME = /^acp-[0-9a-f]{8}$/;

/** An editor keeps ids for months, so a name is never one that a later session would take. */
export function newName(): string {
  return `acp-${crypto.randomUUID().slice(0, 8)}`;
}

/** The id of a joined session. It does not fit a later session of the same name. */
export function joinedId({ name, id }: Pick<Session, "name" | "id">): string {
  return `${name}#${id.slice(0, 8)}`;
}

/** The conversation under `name`, if it is with the agent that `options` serve. */
function served(options: AcpOptions, name: string): StoredConversation | undefined {
  const { dataDir, agent, command } = options;
  const stored = readConversation(dataDir, name);
  if (!stored || !agent) return stored;
  const same = agent.profile
    ? agent.profile === stored.agent.profile
    : !stored.agent.profile && JSON.stringify(command) === JSON.stringify(stored.command);
  return same ? stored : undefined;
}

/** The session that `id` names, if `options` serve it. */
export async function findEntry(
  sessions: Sessions,
  options: AcpOptions,
  id: string,
): Promise<StoredConversation & { name: string } | undefined> {
  const name = options.join ?? id;
  if (options.join === undefined) {
    if (!OWN_NAME.test(id)) return undefined;
  } else {
    const joined = await sessions.find(name);
    if (!joined || !id.startsWith(joinedId(joined))) return undefined;
  }
  const stored = served(options, name);
  return stored && { ...stored, name };
}

/** The sessions that `options` serve, the most recent first. */
export async function listEntries(sessions: Sessions, options: AcpOptions): Promise<SessionInfo[]> {
  const { join: joined } = options;
  const open = (await sessions.list()).filter((session) => session.state !== "damaged");
  // Zed closes a session whenever it releases its view, and finds it again only in this list.
  const closed = joined ? [] : closedNames(options.dataDir);
  const infos = [...open.map(({ name }) => name), ...closed].flatMap((name) => {
    if (joined ? name !== joined : !OWN_NAME.test(name)) return [];
    try {
      const stored = served(options, name);
      if (!stored) return [];
      const session = open.find((session) => session.name === name);
      return {
        sessionId: joined ? joinedId(session!) : name,
        cwd: session?.cwd ?? stored.cwd,
        title: stored.firstPrompt && titleOf(stored.firstPrompt),
        updatedAt: new Date(stored.updatedAt ?? session?.startedAt ?? 0).toISOString(),
      };
    } catch (error) {
      // A later release's log says so when it is loaded, and does not hide the others.
      if (error instanceof Failure) return [];
      throw error;
    }
  });
  return infos.sort((a, b) => b.updatedAt.localeCompare(a.updatedAt));
}
