/** Calls to the API, and the state that a view needs of one. */
import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../failure.ts";
import { currentToken, forgetRefusedToken } from "./token.tsx";

/** A path under `/api`, with each part kept whole. */
export function pathOf(...parts: string[]): string {
  return `api/${parts.map(encodeURIComponent).join("/")}`;
}

/** Gets `path` or, with a `body`, posts to it. Throws an error whose message can be shown. */
export async function call<T>(path: string, body?: object): Promise<T> {
  const token = currentToken();
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw new Error("The server cannot be reached. Try again when the connection is back.");
  });
  if (response.status === 401) forgetRefusedToken(token);
  if (response.ok) return await response.json();
  // A proxy's own errors are not JSON.
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error ?? `The server answered ${response.status}. Try again.`);
}

/** What `path` gives. It is fetched again whenever `version` changes. */
export function useFetched<T>(path: string, version?: unknown): { value?: T; error?: string } {
  const [state, setState] = useState<{ path?: string; value?: T; error?: string }>({});
  useEffect(() => {
    let isWanted = true;
    call<T>(path).then((value) => ({ value }), (error) => ({ error: messageOf(error) }))
      .then((result) => isWanted && setState({ path, ...result }));
    return () => void (isWanted = false);
  }, [path, version]);
  return state.path === path ? state : {};
}

/** Something that a button does, one at a time. */
export interface Action {
  readonly isBusy: boolean;
  /** Why the last one failed. */
  readonly error?: string;
  run(work: () => Promise<unknown>): void;
}

export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ isBusy: false });
  return {
    ...state,
    run(work): void {
      if (state.isBusy) return;
      setState({ isBusy: true });
      work().then(() => undefined, messageOf).then((error) => setState({ isBusy: false, error }));
    },
  };
}
