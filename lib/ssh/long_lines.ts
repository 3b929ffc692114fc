import { concat, decode } from "../bytes.ts";
import { Failure } from "../failure.ts";
import type { Channel } from "../wire/channel.ts";

/**
 * The whole lines on `channel`, with memory only for the line in hand. One that the link cut short
 * has no line feed and is left out, so half a message is never acted on.
 */
export async function* readLines(channel: Channel, maxBytes: number): AsyncIterable<string> {
  let parts: Uint8Array[] = [];
  let length = 0;
  for (let bytes; (bytes = await channel.readBytes());) {
    for (let newline; (newline = bytes.indexOf(0x0a)) >= 0; bytes = bytes.subarray(newline + 1)) {
      yield decode(concat([...parts, bytes.subarray(0, newline)]));
      parts = [];
      length = 0;
    }
    parts.push(bytes.slice());
    length += bytes.length;
    if (length > maxBytes) throw new Failure(`a line over ssh may have ${maxBytes >> 20} MiB`);
  }
}
