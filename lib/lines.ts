/** The lines of `text`, without their LF or CRLF. Put any limit on their length in front of this. */
export async function* linesOf(text: ReadableStream<string>): AsyncIterable<string> {
  // Loaded here, so that a host with no stream to split does not load it.
  const { TextLineStream } = await import("./deps/std_streams.ts");
  yield* text.pipeThrough<string>(new TextLineStream());
}
