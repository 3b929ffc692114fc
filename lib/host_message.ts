/** The one message that passes each way between a host and the process that launches it. */

/**
 * Reads that message, which is JSON and a line feed, and leaves `stream` open: its end says that the
 * other side has gone. The text is empty if that came first.
 */
export async function readHostMessage(
  stream: ReadableStream<Uint8Array<ArrayBuffer>>,
): Promise<{ text: string; rest: ReadableStreamDefaultReader<string> }> {
  const rest = stream.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  while (!text.endsWith("\n")) {
    const { value } = await rest.read();
    if (value === undefined) return { text: "", rest };
    text += value;
  }
  return { text, rest };
}
