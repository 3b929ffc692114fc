/**
 * Stands in for `@std/streams/text-line-stream`. `node:readline` cannot serve: it also ends a line
 * at a lone CR and at U+2028, which std keeps as text.
 */
export class TextLineStream extends TransformStream<string, string> {
  constructor() {
    let unfinished = "";
    super({
      transform(chunk, controller) {
        const lines = chunk.split("\n");
        lines[0] = unfinished + lines[0];
        unfinished = lines.pop()!;
        for (const line of lines) {
          controller.enqueue(line.endsWith("\r") ? line.slice(0, -1) : line);
        }
      },
      flush(controller) {
        if (unfinished) controller.enqueue(unfinished);
      },
    });
  }
}
