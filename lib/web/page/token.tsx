/** The token, which comes in the address's fragment and is kept in this origin's storage. */
import { useEffect, useState } from "preact/hooks";

const KEY = "relaykit-token";
const changes = new EventTarget();

export function currentToken(): string | null {
  return localStorage.getItem(KEY);
}

/** How many tokens the server has turned down since this page was opened. */
export let refusals = 0;

function announce(): void {
  changes.dispatchEvent(new Event("change"));
}

/** Keeps `token`, unless the server refuses it. So an old link does not sign out every tab. */
export async function offerToken(token: string): Promise<void> {
  const headers = { Authorization: `Bearer ${token}` };
  const response = await fetch("api/requests", { headers }).catch(() => undefined);
  if (response?.status === 401) refusals++;
  else if (response?.ok || !currentToken()) localStorage.setItem(KEY, token);
  announce();
}

export function forgetRefusedToken(token: string | null): void {
  if (token !== currentToken()) return;
  refusals++;
  localStorage.removeItem(KEY);
  announce();
}

/** The token in `text`, which is one or an address that has one. */
export function tokenIn(text: string): string | undefined {
  return /(?:^|#token=)([\w-]+)$/.exec(text.trim())?.[1];
}

/** Takes it out of the address, so that it is not bookmarked, shared or seen on the screen. */
async function takeFromAddress(): Promise<void> {
  const token = tokenIn(location.hash);
  if (!token) return;
  history.replaceState(null, "", "#/");
  await offerToken(token);
}

/** Resolves once the token that the page was opened with has been tried. */
export const firstTokenTried = takeFromAddress();
addEventListener("hashchange", takeFromAddress);
// Another tab may have been given a new one.
addEventListener("storage", ({ key }) => (key === KEY || key === null) && announce());

/** The token. The component is also drawn again at each refusal. */
export function useToken(): string | null {
  const [, setSeen] = useState("");
  useEffect(() => {
    const update = (): void => setSeen(`${currentToken()} ${refusals}`);
    changes.addEventListener("change", update);
    update();
    return () => changes.removeEventListener("change", update);
  }, []);
  return currentToken();
}
