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

/** The lines of `text`, without their LF or CRLF. Put any limit on their length in front of this. */
export async function* linesOf(text: ReadableStream<string>): AsyncIterable<string> {
  // Loaded here, so that a host with no stream to split does not load it.
  const { TextLineStream } = await import("./deps/std_streams.ts");
  yield* text.pipeThrough<string>(new TextLineStream());
}
