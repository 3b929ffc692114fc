/**
 * Splits a stream of text into lines, without their LF or CRLF. It stands in for `TextLineStream`
 * of `@std`, so that the library needs only npm packages.
 */
export class LineStream extends TransformStream<string, string> {
  constructor() {
    let unfinished = "";
    super({
      transform(text, output): void {
        const parts = text.split("\n");
        parts[0] = unfinished + parts[0];
        unfinished = parts.pop()!;
        for (const line of parts) output.enqueue(line.endsWith("\r") ? line.slice(0, -1) : line);
      },
      flush(output): void {
        if (unfinished !== "") output.enqueue(unfinished);
      },
    });
  }
}

/** Reads the first line of `stream`, leaving it open. */
export async function firstLine(
  stream: ReadableStream<Uint8Array<ArrayBuffer>>,
): Promise<{ line: string | undefined; rest: ReadableStreamDefaultReader<string> }> {
  const rest = stream.pipeThrough(new TextDecoderStream()).pipeThrough(new LineStream())
    .getReader();
  return { line: (await rest.read()).value, rest };
}
