import { concat, decode } from "../bytes.ts";
import { Failure } from "../failure.ts";
import { linesOf } from "../lines.ts";
import type { Channel } from "../wire/channel.ts";

/** The whole lines on `channel`, each of up to `maxBytes`. */
export function readLines(channel: Channel, maxBytes: number): AsyncIterable<string> {
  return linesOf(ReadableStream.from(wholeLines(channel, maxBytes)));
}

/** Holds a line back until its end has come, so that one that the link cut short is left out. */
async function* wholeLines(channel: Channel, maxBytes: number): AsyncIterable<string> {
  let unfinished: Uint8Array[] = [];
  let length = 0;
  for (let bytes; (bytes = await channel.readBytes());) {
    const end = bytes.lastIndexOf(0x0a) + 1;
    if (end > 0) {
      yield decode(concat([...unfinished, bytes.subarray(0, end)]));
      unfinished = [];
      length = 0;
    }
    unfinished.push(bytes.slice(end));
    length += bytes.length - end;
    if (length > maxBytes) throw new Failure(`a line over ssh may have ${maxBytes >> 20} MiB`);
  }
}
