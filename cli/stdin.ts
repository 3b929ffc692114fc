import { MAX_MESSAGE_BYTES } from "../lib/protocol/session_info.ts";

/** Stdin, `whole` or without its last line end. Reading stops once that is too long to be a message. */
export async function stdinText(extent?: "whole"): Promise<string> {
  let text = "";
  for await (const part of Deno.stdin.readable.pipeThrough(new TextDecoderStream())) {
    if ((text += part).length > MAX_MESSAGE_BYTES + 2) break;
  }
  return extent ? text : text.replace(/\r?\n$/, "");
}
