/** The client's end of the framed dialect. */
import { concat, encode } from "../bytes.ts";
import type { Channel } from "./channel.ts";
import { encodeFrame, type Frame, FRAMED_GREETING, HEADER_BYTES, ProtocolError } from "./frames.ts";
import type { Hello } from "./client_messages.ts";
import { HostMessage, type Refusal, type Welcome } from "./messages.ts";

/** Something that a host sent. Bytes hold only until the next read. */
export type FromHost =
  | HostMessage
  | { readonly type: "output"; readonly offset: number; readonly bytes: Uint8Array }
  | { readonly type: "paint"; readonly bytes: Uint8Array };

/** Reads the next thing from a host, passing over messages that a later release may add. */
export async function readFromHost(channel: Channel): Promise<FromHost | undefined> {
  for (let frame; (frame = await channel.readFrame());) {
    const message = fromHost(frame);
    if (message) return message;
  }
  return undefined;
}

/** What a host's `frame` says; nothing, if it is a message of a later release. */
export function fromHost(frame: Frame): FromHost | undefined {
  if (frame.type === "output") return frame;
  if (frame.type === "paint") return { type: "paint", bytes: frame.bytes };
  if (frame.type !== "message") throw new ProtocolError("a host sent an input frame");
  return HostMessage.safeParse(frame.json).data;
}

/** Greets a host. Gives `undefined` if the peer hangs up, as one that is only plain does. */
export async function greet(
  channel: Channel,
  hello: Omit<Hello, "type">,
): Promise<Welcome | Refusal | undefined> {
  const frame = encodeFrame({ type: "message", json: { type: "hello", ...hello } });
  channel.write(concat([encode(FRAMED_GREETING), frame]));
  const answer = await readFromHost(channel);
  if (!answer || answer.type === "welcome" || answer.type === "refused") return answer;
  throw new ProtocolError(`a host answered the greeting with "${answer.type}"`);
}

const INPUT_BYTES = 64 << 10;
/** Every input frame is built in here, since a new array is the costliest step in a key's way. */
const inputFrame = new Uint8Array(HEADER_BYTES + INPUT_BYTES);

/** Sends keys for the child, in frames of a modest size. */
export function sendInput(channel: Channel, bytes: Uint8Array): void {
  for (let at = 0; at < bytes.length; at += INPUT_BYTES) {
    const part = bytes.length > INPUT_BYTES ? bytes.subarray(at, at + INPUT_BYTES) : bytes;
    channel.writeBorrowed(encodeFrame({ type: "input", bytes: part }, inputFrame));
  }
}
