/** Where a CAO server is, and the token that it wants. */
import { Failure } from "../failure.ts";

export const DEFAULT_CAO_URL = "http://127.0.0.1:9889";
/** A flag would show the token to every user of the machine. */
export const TOKEN_VARIABLE = "RELAYKIT_CAO_TOKEN";

export interface CaoAddress {
  /** With no slash at its end. */
  readonly url: string;
  readonly token?: string;
}

export function caoAddress(given: string): CaoAddress {
  const url = URL.parse(given);
  if (!url || !/^https?:$/.test(url.protocol) || url.search || url.hash) {
    throw new Failure(`--cao takes a URL like ${DEFAULT_CAO_URL}, not "${given}"`, "usage");
  }
  if (url.username || url.password) {
    throw new Failure(`--cao takes no password; put a token in ${TOKEN_VARIABLE}`, "usage");
  }
  const token = Deno.env.get(TOKEN_VARIABLE)?.trim() || undefined;
  if (token && !/^[!-~]+$/.test(token)) {
    throw new Failure(`${TOKEN_VARIABLE} must hold only the token, without "Bearer"`, "usage");
  }
  return { url: url.href.replace(/\/+$/, ""), token };
}
