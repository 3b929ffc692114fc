/** One Web Push message: encrypted for a browser (RFC 8291), and signed for its service (RFC 8292). */
import { lookup } from "node:dns/promises";
import { generateRequestDetails } from "web-push-neo";
import { Failure } from "../../failure.ts";
import { isPublicAddress, type Subscription } from "./subscription.ts";

/** How long a service keeps a message for a phone that is off. */
const KEEP_SECONDS = 12 * 3600;
const TIMEOUT_MS = 30_000;
/** Apple's service wants someone to contact. This is the name that RFC 2606 keeps for nobody. */
const CONTACT = "mailto:relaykit@example.com";

/** The pair of keys by which push services know this server. */
export interface ServerKey {
  readonly publicKey: string;
  readonly privateKey: string;
}

export async function pushMessage(
  to: Subscription,
  key: ServerKey,
  value: object,
): Promise<RequestInit> {
  const { method, headers, body } = await generateRequestDetails(to, JSON.stringify(value), {
    vapidDetails: { ...key, subject: CONTACT },
    TTL: KEEP_SECONDS,
    urgency: "high",
  });
  return { method, headers, body: body && new Uint8Array(body) };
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
