/** A message on its way into an inbox. */
import { encode } from "../bytes.ts";
import { Failure } from "../failure.ts";
import type { Actor } from "../protocol/events.ts";
import { MAX_MESSAGE_BYTES } from "../protocol/session_info.ts";

const MAX_ID_LENGTH = 256;

/** Who sent a message. One that the first release stored has no sender. */
export interface Sender {
  readonly from?: Actor;
  /** Its sender takes it as failed when the host leaves, so no later host may type it. */
  readonly transient?: boolean;
  /** It is one of the CLI's own commands, and is typed as one. */
  readonly command?: boolean;
}

/** A message that is within the limits, and ready to be queued. */
export interface NewMessage extends Sender {
  readonly id: string;
  readonly body: Uint8Array;
  readonly digest: string;
}

export async function newMessage(id: string, text: string, sender: Sender): Promise<NewMessage> {
  const body = encode(text);
  if (id.length === 0 || id.length > MAX_ID_LENGTH) {
    throw new Failure(`a message's id may have ${MAX_ID_LENGTH} characters`, "usage");
  }
  if (body.length > MAX_MESSAGE_BYTES) throw new Failure("a message may have 1 MiB; send a path");
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", body)).toHex();
  return { id, body, digest, ...sender };
}
