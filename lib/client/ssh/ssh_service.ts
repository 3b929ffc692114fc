/**
 * Carries out, on this machine, the calls that `ssh_sessions.ts` makes on another. Every method of
 * `LocalSessions` and `LocalSession` can be called, since the caller could as well run any command.
 */
import { Failure } from "../../failure.ts";
import type { Dispatch } from "../../ssh/callee.ts";
import { LocalSession } from "../local/local_session.ts";
import type { LocalSessions } from "../local/local_sessions.ts";
import {
  LISTENER,
  mapShallow,
  methodsOf,
  type SessionHandle,
  SIGNAL,
  type Told,
} from "./ssh_values.ts";

export function dispatchTo(sessions: LocalSessions): Dispatch {
  return async ({ method, session, args }, signal) => {
    const target = session ? sessions.at(session.name, session.id) : sessions;
    if (!methodsOf(target.constructor).includes(method)) {
      throw new Failure(`relaykit on the far side cannot "${method}"; upgrade it`, "denied");
    }
    const told = new TransformStream<Told, Told>();
    const writer = told.writable.getWriter();
    let hasListener = false;
    const revive = (value: unknown): unknown => {
      if (value !== LISTENER) return value === SIGNAL ? signal : value;
      hasListener = true;
      return (...args: unknown[]): void => void writer.write({ args }).catch(() => {});
    };
    // JSON has made null of an argument that was left out.
    const given = args.map((arg) => mapShallow(arg, revive) ?? undefined);
    const result = Promise.try(() => Reflect.get(target, method).apply(target, given))
      .then((value) => mapShallow(value, handleOf));
    if (!hasListener) return await result;
    // A failure comes after all that was told before it.
    result.catch(() => {}).then(() => writer.close()).catch(() => {});
    return (async function* (): AsyncIterable<Told> {
      try {
        yield* told.readable;
        yield { result: await result };
      } finally {
        await result.catch(() => {});
      }
    })();
  };
}

function handleOf(value: unknown): unknown {
  if (!(value instanceof LocalSession)) return value;
  const { name, id, warnings } = value;
  return { isSession: true, name, id, warnings } satisfies SessionHandle;
}
