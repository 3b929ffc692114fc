/** The framed dialect's greeting and frames: a type byte, a 32-bit length, then the payload. */
import { decode, encode } from "../bytes.ts";

/** The version of the framed dialect that this release speaks. */
export const PROTOCOL_VERSION = 1;
export const FRAMED_GREETING = `RELAYKIT ${PROTOCOL_VERSION}\n`;

/** Room for a message of 1 MiB, even if JSON escapes every byte of it. */
export const MAX_PAYLOAD_BYTES = 8 << 20;
export const HEADER_BYTES = 5;
const OFFSET_BYTES = 8;
/** What an output frame adds to its bytes. */
export const OUTPUT_OVERHEAD = HEADER_BYTES + OFFSET_BYTES;

const TYPES = { message: 0x4a, output: 0x4f, paint: 0x50, input: 0x49 } as const;
const TYPE_BYTES: readonly number[] = Object.values(TYPES);

export type Frame =
  | { readonly type: "message"; readonly json: unknown }
  | { readonly type: "output"; readonly offset: number; readonly bytes: Uint8Array }
  | { readonly type: "paint" | "input"; readonly bytes: Uint8Array };

/** The peer sent something that is not this protocol. */
export class ProtocolError extends Error {}

/** Encodes `frame`, into `buffer` if one is given. */
export function encodeFrame(frame: Frame, buffer?: Uint8Array): Uint8Array {
  const bytes = frame.type === "message" ? encode(JSON.stringify(frame.json)) : frame.bytes;
  const start = frame.type === "output" ? OUTPUT_OVERHEAD : HEADER_BYTES;
  const whole = buffer?.subarray(0, start + bytes.length) ?? new Uint8Array(start + bytes.length);
  whole[0] = TYPES[frame.type];
  putNumber(whole, 1, HEADER_BYTES, whole.length - HEADER_BYTES);
  if (frame.type === "output") putNumber(whole, HEADER_BYTES, start, frame.offset);
  whole.set(bytes, start);
  return whole;
}

/** How long the frame that starts `bytes` is, once its header has come. */
export function frameLength(bytes: Uint8Array): number | undefined {
  if (bytes.length > 0 && !TYPE_BYTES.includes(bytes[0])) {
    throw new ProtocolError(`unknown frame type ${bytes[0]}`);
  }
  if (bytes.length < HEADER_BYTES) return undefined;
  const length = getNumber(bytes, 1, HEADER_BYTES);
  if (length <= MAX_PAYLOAD_BYTES) return HEADER_BYTES + length;
  throw new ProtocolError(`a frame of ${length} bytes is over the limit of ${MAX_PAYLOAD_BYTES}`);
}

/** Decodes one whole frame. Its bytes are a view of `whole`. */
export function decodeFrame(whole: Uint8Array): Frame {
  if (whole[0] === TYPES.output) {
    if (whole.length < OUTPUT_OVERHEAD) throw new ProtocolError("an output frame has no offset");
    const offset = getNumber(whole, HEADER_BYTES, OUTPUT_OVERHEAD);
    return { type: "output", offset, bytes: whole.subarray(OUTPUT_OVERHEAD) };
  }
  const bytes = whole.subarray(HEADER_BYTES);
  if (whole[0] !== TYPES.message) {
    return { type: whole[0] === TYPES.input ? "input" : "paint", bytes };
  }
  try {
    return { type: "message", json: JSON.parse(decode(bytes)) };
  } catch {
    throw new ProtocolError("a message is not JSON");
  }
}

function putNumber(bytes: Uint8Array, from: number, to: number, value: number): void {
  for (let i = to - 1; i >= from; i--, value = Math.floor(value / 256)) bytes[i] = value % 256;
}

function getNumber(bytes: Uint8Array, from: number, to: number): number {
  let value = 0;
  for (let i = from; i < to; i++) value = value * 256 + bytes[i];
  return value;
}
