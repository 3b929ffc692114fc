/** The token, which comes in the address's fragment and is kept in this origin's storage. */
import { useEffect, useState } from "preact/hooks";

const KEY = "relaykit-token";
const changes = new EventTarget();

export function currentToken(): string | null {
  return localStorage.getItem(KEY);
}

/** Whether the server has turned down the token that this page had. */
export let wasRefused = false;

export function setToken(token: string): void {
  localStorage.setItem(KEY, token);
  changes.dispatchEvent(new Event("change"));
}

export function forgetRefusedToken(token: string | null): void {
  if (token !== currentToken()) return;
  wasRefused = true;
  localStorage.removeItem(KEY);
  changes.dispatchEvent(new Event("change"));
}

/** The token in `text`, which is one or an address that has one. */
export function tokenIn(text: string): string | undefined {
  return /(?:^|#token=)([\w-]+)$/.exec(text.trim())?.[1];
}

/** Takes it out of the address, so that it is not bookmarked, shared or seen on the screen. */
function takeFromAddress(): void {
  const token = tokenIn(location.hash);
  if (!token) return;
  history.replaceState(null, "", "#/");
  setToken(token);
}

takeFromAddress();
addEventListener("hashchange", takeFromAddress);
// Another tab may have been given a new one.
addEventListener("storage", () => changes.dispatchEvent(new Event("change")));

export function useToken(): string | null {
  const [token, show] = useState(currentToken);
  useEffect(() => {
    const update = (): void => show(currentToken());
    changes.addEventListener("change", update);
    update();
    return () => changes.removeEventListener("change", update);
  }, []);
  return token;
}
