/**
 * Carries out, on this machine, the calls that `ssh_sessions.ts` makes on another. Every method of
 * `LocalSessions` and `LocalSession` can be called, since the caller could as well run any command.
 */
import { Failure } from "../failure.ts";
import type { Dispatch } from "../ssh/callee.ts";
import { LocalSession } from "./local_session.ts";
import type { LocalSessions } from "./local_sessions.ts";
import { mapShallow, methodsOf, type SessionHandle, SIGNAL } from "./ssh_values.ts";

export function dispatchTo(sessions: LocalSessions): Dispatch {
  return async ({ method, session, args }, signal) => {
    const target = session ? sessions.at(session.name, session.id) : sessions;
    if (!methodsOf(target.constructor).includes(method)) {
      throw new Failure(`relaykit on the far side cannot "${method}"; upgrade it`, "denied");
    }
    // JSON has made null of an argument that was left out.
    const given = args.map((arg) =>
      mapShallow(arg, (value) => value === SIGNAL ? signal : value) ?? undefined
    );
    return mapShallow(await Reflect.get(target, method).apply(target, given), handleOf);
  };
}

function handleOf(value: unknown): unknown {
  if (!(value instanceof LocalSession)) return value;
  const { name, id, warnings } = value;
  return { isSession: true, name, id, warnings } satisfies SessionHandle;
}
