/** What a request must get past. Whoever does has a shell as this user. */
import { createHash, timingSafeEqual } from "node:crypto";
import type { Context, MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import { concat, decode } from "../bytes.ts";

/** Holds the longest message, of 1 MiB, even if JSON has made most of it a few times longer. */
export const MAX_BODY_BYTES = 4 << 20;
/** A browser cannot give a WebSocket a header, so it offers this subprotocol and the token. */
const TOKEN_PROTOCOL = "bearer.";
const LOOPBACK_NAMES = ["127.0.0.1", "localhost", "[::1]"];

const SECURITY_HEADERS: Readonly<Record<string, string>> = {
  "Content-Security-Policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "X-Content-Type-Options": "nosniff",
  "X-Frame-Options": "DENY",
  "Referrer-Policy": "no-referrer",
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Resource-Policy": "same-origin",
  "Cache-Control": "no-store",
};

/** The error that answers a request with `status`. */
export function refusal(status: HTTPException["status"], message: string): HTTPException {
  return new HTTPException(status, { message });
}

export const securityHeaders: MiddlewareHandler = async (context, next) => {
  await next();
  // The answer to a WebSocket's handshake cannot be changed.
  if (context.res.status === 101) return;
  for (const [name, value] of Object.entries(SECURITY_HEADERS)) {
    context.res.headers.set(name, value);
  }
  // Only a caller that has shown the token may keep a connection, of which there are only so many.
  if (!context.get("hasToken")) context.res.headers.set("Connection", "close");
};

/** The name in a `Host` header, without its port, or `undefined` if it holds anything else. */
export function hostNameOf(host: string): string | undefined {
  return /^[\w.:[\]-]+$/.test(host) ? URL.parse(`http://${host}`)?.hostname : undefined;
}

/**
 * Refuses a name that is not ours, which is how a page that rebinds its DNS arrives, and any
 * request from another site's page. The port is free, since ssh may forward from any.
 */
export function ownSiteOnly(otherNames: readonly string[]): MiddlewareHandler {
  const names = new Set([...LOOPBACK_NAMES, ...otherNames]);
  return async (context, next) => {
    const host = context.req.header("Host")?.toLowerCase() ?? "";
    if (!names.has(hostNameOf(host) ?? "")) {
      throw refusal(403, "this server does not answer to that host name; see --allow-host");
    }
    const origin = context.req.header("Origin");
    if (origin !== undefined && !isOwnOrigin(origin, host, otherNames)) {
      throw refusal(403, "a page of another origin may not call this server");
    }
    await next();
  };
}

function isOwnOrigin(origin: string, host: string, otherNames: readonly string[]): boolean {
  if (origin === `http://${host}` || origin === `https://${host}`) return true;
  // A TLS proxy may put its upstream's address in Host.
  return otherNames.some((name) => origin === `https://${name}`);
}

export function tokenOnly(token: string): MiddlewareHandler {
  const digest = (text: string): Uint8Array => createHash("sha256").update(text).digest();
  const expected = digest(token);
  return async (context, next) => {
    if (!timingSafeEqual(digest(tokenOf(context) ?? ""), expected)) {
      context.header("WWW-Authenticate", "Bearer");
      throw refusal(401, "send the token that 'relaykit web' printed, as Authorization: Bearer");
    }
    context.set("hasToken", true);
    await next();
  };
}

function tokenOf(context: Context): string | undefined {
  const bearer = /^Bearer +(\S+)$/i.exec(context.req.header("Authorization") ?? "");
  if (bearer) return bearer[1];
  if (!wantsWebSocket(context)) return undefined;
  return protocolsOf(context).find((protocol) => protocol.startsWith(TOKEN_PROTOCOL))
    ?.slice(TOKEN_PROTOCOL.length);
}

export function wantsWebSocket({ req }: Context): boolean {
  return req.header("Upgrade")?.toLowerCase() === "websocket";
}

/** The subprotocols that a WebSocket offers. */
export function protocolsOf({ req }: Context): string[] {
  return req.header("Sec-WebSocket-Protocol")?.split(",").map((each) => each.trim()) ?? [];
}

/** A request's body. Hono's `bodyLimit` would copy the request, at which Deno prints a warning. */
export async function smallBodyOf({ req }: Context): Promise<string> {
  const tooLarge = refusal(413, `a request's body may have ${MAX_BODY_BYTES >> 20} MiB`);
  if (Number(req.header("Content-Length")) > MAX_BODY_BYTES) throw tooLarge;
  const chunks = [];
  let length = 0;
  for await (const chunk of req.raw.body?.values({ preventCancel: true }) ?? []) {
    length += chunk.length;
    if (length > MAX_BODY_BYTES) throw tooLarge;
    chunks.push(chunk);
  }
  return decode(concat(chunks));
}
