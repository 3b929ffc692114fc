/** One Web Push message: encrypted for a browser (RFC 8291), and signed for its service (RFC 8292). */
import { Buffer } from "node:buffer";
import { createECDH } from "node:crypto";
import { lookup } from "node:dns/promises";
import { sign } from "hono/jwt";
import ece from "http_ece";
import { Failure } from "../../failure.ts";
import { isPublicAddress, type Subscription } from "./subscription.ts";

/** How long a service keeps a message for a phone that is off, and how long a signature is good. */
const KEEP_SECONDS = 12 * 3600;
const TIMEOUT_MS = 30_000;
/** Apple's service wants someone to contact. This is the name that RFC 2606 keeps for nobody. */
const CONTACT = "mailto:relaykit@example.com";

/** The private key by which push services know this server. */
export interface ServerKey {
  readonly x: string;
  readonly y: string;
  readonly d: string;
}

export async function newServerKey(): Promise<ServerKey> {
  const algorithm = { name: "ECDSA", namedCurve: "P-256" };
  const { privateKey } = await crypto.subtle.generateKey(algorithm, true, ["sign"]);
  const { x, y, d } = await crypto.subtle.exportKey("jwk", privateKey);
  return { x: x!, y: y!, d: d! };
}

/** As `applicationServerKey` takes it. */
export function publicKeyOf({ x, y }: ServerKey): string {
  const coordinates = [x, y].map((each) => Buffer.from(each, "base64url"));
  return Buffer.concat([Buffer.of(4), ...coordinates]).toString("base64url");
}

export async function pushMessage(
  { endpoint, keys }: Subscription,
  key: ServerKey,
  value: object,
): Promise<RequestInit> {
  const once = createECDH("prime256v1");
  once.generateKeys();
  const body = ece.encrypt(Buffer.from(JSON.stringify(value)), {
    version: "aes128gcm",
    dh: keys.p256dh,
    authSecret: keys.auth,
    privateKey: once,
  });
  const exp = Math.floor(Date.now() / 1000) + KEEP_SECONDS;
  const claims = { aud: new URL(endpoint).origin, exp, sub: CONTACT };
  const token = await sign(claims, { kty: "EC", crv: "P-256", ...key }, "ES256");
  const headers = {
    Authorization: `vapid t=${token}, k=${publicKeyOf(key)}`,
    "Content-Encoding": "aes128gcm",
    "Content-Type": "application/octet-stream",
    TTL: `${KEEP_SECONDS}`,
    Urgency: "high",
  };
  return { method: "POST", headers, body };
}

/**
 * Sends `message`, unless the name of `endpoint` leads into a local network. A name that is moved
 * there just after this look gets nothing either, since nobody there has its certificate.
 */
export async function postToService(endpoint: string, message: RequestInit): Promise<Response> {
  const { hostname } = new URL(endpoint);
  const found = await lookup(hostname, { all: true });
  if (!found.every(({ address }) => isPublicAddress(address))) {
    throw new Failure(`${hostname} is a local address`);
  }
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  return await fetch(endpoint, { ...message, redirect: "error", signal });
}
