/** Stands in for `@std/streams/to-text`, over `node:stream/consumers`. */
import { text } from "node:stream/consumers";

export function toText(
  stream: ReadableStream<string> | ReadableStream<Uint8Array>,
): Promise<string> {
  return text(stream);
}
