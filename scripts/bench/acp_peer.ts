/** An ACP agent's process, and the least client that the benchmark needs for it. */
import { TextLineStream } from "@std/streams/text-line-stream";
import { encode } from "../../lib/bytes.ts";

export class AcpPeer {
  readonly process: Deno.ChildProcess;
  readonly #input: WritableStreamDefaultWriter<Uint8Array>;
  readonly #lines: ReadableStreamDefaultReader<string>;
  #requests = 0;

  constructor([program, ...args]: string[], options: Deno.CommandOptions) {
    this.process = new Deno.Command(program, { ...options, args, stdin: "piped", stdout: "piped" })
      .spawn();
    this.#input = this.process.stdin.getWriter();
    this.#lines = this.process.stdout.pipeThrough(new TextDecoderStream())
      .pipeThrough(new TextLineStream()).getReader();
  }

  /** Gives the result. Until then, `onText` gets each chunk of the agent's messages as it comes. */
  async call(
    method: string,
    params: object,
    onText?: (text: string) => void,
  ): Promise<Record<string, string>> {
    const id = `bench-${++this.#requests}`;
    await this.#input.write(encode(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`));
    for (let line; (line = (await this.#lines.read()).value);) {
      const message = JSON.parse(line);
      if (message.error) throw new Error(`${method} failed: ${message.error.message}`);
      if (message.id === id) return message.result;
      const update = message.params?.update;
      if (update?.sessionUpdate === "agent_message_chunk") onText?.(update.content.text);
    }
    throw new Error(`the agent exited before it answered ${method}`);
  }

  async hangUp(): Promise<void> {
    await Promise.all([this.#input.close(), this.process.status]);
    await this.#lines.cancel();
  }
}
