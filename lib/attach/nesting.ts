/** Refuses an attach that would show a session inside itself, directly or through others. */
import { connectSession } from "../client/local/connect.ts";
import { Failure } from "../failure.ts";
import { SESSION_VARIABLE, sessionDir } from "../store/layout.ts";
import type { Enclosing } from "../wire/messages.ts";

/** The session that this process runs in, if there is one. */
export function enclosingSession(): Enclosing | undefined {
  const session = Deno.env.get(SESSION_VARIABLE);
  if (!session) return undefined;
  try {
    const [dataDir, name] = [Deno.env.get("RELAYKIT_DATA_DIR"), Deno.env.get("RELAYKIT_SESSION")];
    return { session, dir: dataDir && name ? sessionDir(dataDir, name) : undefined };
  } catch {
    return { session };
  }
}

/** The ids of the sessions that show this process's terminal: its own first, then outwards. */
export async function sessionsAround(): Promise<string[]> {
  const own = enclosingSession();
  const found = new Map(own ? [[own.session, own.dir]] : []);
  for (const [session, dir] of found) {
    // A session on another machine, or one that has gone, ends the search in that direction.
    const host = dir && await connectSession(dir, { mode: "view", session }).catch(() => undefined);
    if (!host) continue;
    host.channel.close();
    for (const outer of host.welcome.shownIn ?? []) found.set(outer.session, outer.dir);
  }
  return [...found.keys()];
}

/** Throws if `session` is one of those `around` this process. */
export function refuseNesting(session: string | undefined, around: readonly string[]): void {
  if (!session || !around.includes(session)) return;
  throw new Failure(
    session === around[0]
      ? "this terminal is inside that session; attach from another one"
      : "that session is showing this one, so each would be inside the other; detach there first",
  );
}
