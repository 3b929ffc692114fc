/** Calls to the API, and the state that a view needs of one. */
import { useEffect, useRef, useState } from "preact/hooks";
import { Failure, messageOf } from "../../failure.ts";
import { tellFailure } from "./notices.tsx";
import { currentToken, forgetRefusedToken } from "./token.tsx";

const RETRY_MS = 2000;

/** A path under `/api`, with each part kept whole. */
export function pathOf(...parts: string[]): string {
  return `api/${parts.map(encodeURIComponent).join("/")}`;
}

/**
 * Gets `path` or, with a `body`, posts to it. Throws a `Failure` whose message can be shown, also if
 * there is no reply within `timeoutMs`.
 */
export async function call<T>(path: string, body?: object, timeoutMs?: number): Promise<T> {
  const token = currentToken();
  const signal = timeoutMs ? AbortSignal.timeout(timeoutMs) : undefined;
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
    signal,
  }).catch(() => {
    const message = signal?.aborted
      ? "The server has not replied, so this may or may not have been done."
      : "The server cannot be reached. Try again when the connection is back.";
    throw new Failure(message, "unreachable");
  });
  if (response.status === 401) forgetRefusedToken(token);
  if (response.ok) return await response.json();
  // A proxy's own errors are not JSON.
  const { error, code, ...cause } = await response.json().catch(() => ({}));
  if (error !== undefined) throw Object.assign(new Failure(error, "failed", code), { cause });
  throw new Failure(`The server answered ${response.status}. Try again.`, "unreachable");
}

/** What `path` gives. It is fetched again whenever `version` changes, and until it is reached. */
export function useFetched<T>(path: string, version?: unknown): { value?: T; error?: string } {
  const [state, setState] = useState<{ path?: string; value?: T; error?: string }>({});
  // On a slow link every reply may come after the next version is asked for, and must still show.
  // One for a path that has been left must not.
  const calls = useRef({ begun: 0, shown: 0, path });
  calls.current.path = path;
  useEffect(() => {
    let isWanted = true;
    const number = ++calls.current.begun;
    async function load(): Promise<void> {
      try {
        const value = await call<T>(path);
        if (number < calls.current.shown || path !== calls.current.path) return;
        calls.current.shown = number;
        setState({ path, value });
      } catch (error) {
        if (!isWanted) return;
        setState({ path, error: messageOf(error) });
        const isOutage = error instanceof Failure && error.kind === "unreachable";
        if (isOutage) setTimeout(() => isWanted && load(), RETRY_MS);
      }
    }
    load();
    return () => void (isWanted = false);
  }, [path, version]);
  return state.path === path ? state : {};
}

/** A number that goes up every `ms`, if that is given. */
export function useTicks(ms: number | undefined): number {
  const [ticks, setTicks] = useState(0);
  useEffect(() => {
    if (ms === undefined) return;
    const timer = setInterval(() => setTicks((count) => count + 1), ms);
    return () => clearInterval(timer);
  }, [ms]);
  return ticks;
}

/** Something that a button does, one at a time. */
export interface Action {
  readonly isBusy: boolean;
  /** Why the last one failed. */
  readonly error?: string;
  run(work: () => Promise<unknown>): void;
}

/** If the reader has moved on by the time that it fails, a notice says so, and names `subject`. */
export function useAction(subject: string): Action {
  const isShown = useRef(true);
  useEffect(() => () => void (isShown.current = false), []);
  const [state, setState] = useState<Omit<Action, "run">>({ isBusy: false });
  return {
    ...state,
    run(work): void {
      if (state.isBusy) return;
      setState({ isBusy: true });
      work().then(() => undefined, messageOf).then((error) => {
        if (error && !isShown.current) tellFailure(subject, `${subject}: ${error}`);
        setState({ isBusy: false, error });
      });
    },
  };
}
