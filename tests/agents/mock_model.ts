/**
 * A model server on loopback whose behaviour the prompt chooses. The last `mock-VERB WORD` counts:
 *
 * - `mock-say WORD` replies with `replyTo(WORD)`.
 * - `mock-run FILE` says `BEFORE_TOOL`, calls the shell tool with `touch FILE`, then `AFTER_TOOL`.
 * - `mock-stream WORD` streams lines until the request is dropped.
 * - `mock-lines N` streams N lines.
 * - `mock-stall WORD` sends no token until the request is dropped.
 * - `mock-fail WORD` answers HTTP 400 with `mock refuses WORD`.
 */

import { setTimeout as delay } from "node:timers/promises";
import { type Call, type Dialect, DIALECTS, type Said } from "./mock_dialects.ts";

/** Markdown that every CLI renders differently from its source. */
export function replyTo(word: string): string {
  return `# Reply\n\nThe word is **${word}**, café.\n\n- one \`two\`\n\n\`\`\`sh\necho  ${word}\n\`\`\``;
}

export const BEFORE_TOOL = "I will make the file.";
export const AFTER_TOOL = "The tool has answered.";

/** A request that carried a prompt, as the model saw it. */
export interface ModelRequest {
  /** The user message that holds the last directive. */
  prompt: string;
  conversation: Said[];
  /** The whole request. */
  json: string;
  model: string;
}

export interface MockModel extends AsyncDisposable {
  url: string;
  requests: ModelRequest[];
}

const DIRECTIVE = /mock-(say|run|stream|lines|stall|fail) ([\w.-]+)/g;

async function* answer(
  dialect: Dialect,
  verb: string,
  word: string,
  dropped: AbortSignal,
): AsyncGenerator<object | string> {
  const id = `msg_${crypto.randomUUID().replaceAll("-", "")}`;
  const pause = (ms: number) => delay(ms, undefined, { signal: dropped }).catch(() => {});
  if (verb === "stall") await pause(120_000);
  yield* dialect.begin(id);
  let streamed = "";
  const lines = { stream: 1000, lines: Number(word) }[verb] ?? 0;
  for (let line = 1; line <= lines && !dropped.aborted; line++) {
    const text = `streamed ${word} ${line}\n\n`;
    streamed += text;
    yield* dialect.text(text, id);
    await pause(100);
  }
  const fixed: Record<string, string> = {
    run: BEFORE_TOOL,
    ran: AFTER_TOOL,
    side: "Title",
    lines: "",
  };
  const text = fixed[verb] ?? replyTo(word);
  for (const piece of text.match(/.{1,24}/gs) ?? []) yield* dialect.text(piece, id);
  const call: Call = { id: id.replace("msg", "call"), command: `touch ${word}` };
  yield* dialect.end(id, streamed + text, verb === "run" ? call : undefined);
}

async function* framed(events: AsyncIterable<object | string>): AsyncGenerator<Uint8Array> {
  for await (const event of events) {
    const name = typeof event === "object" && "type" in event ? `event: ${event.type}\n` : "";
    const data = typeof event === "string" ? event : JSON.stringify(event);
    yield new TextEncoder().encode(`${name}data: ${data}\n\n`);
  }
}

async function respond(
  request: Request,
  requests: ModelRequest[],
  dropped: AbortSignal,
): Promise<Response> {
  const { pathname } = new URL(request.url);
  if (/count_?tokens/i.test(pathname)) return Response.json({ input_tokens: 10, totalTokens: 10 });
  const dialect = DIALECTS.find(({ path }) => path.test(pathname));
  if (!dialect || request.method !== "POST") return new Response("{}", { status: 404 });

  const body = await request.json();
  const conversation = dialect.conversation(body);
  const tools = dialect.tools(body);
  const at = conversation.findLastIndex((s) => s.role === "user" && s.text.match(DIRECTIVE));
  const prompt = conversation[at]?.text ?? "";
  let [, verb, word] = [...prompt.matchAll(DIRECTIVE)].at(-1) ?? ["", "say", "nothing"];
  // A request without tools asks for a title or a summary.
  if (tools.length === 0) verb = "side";
  else {
    const model = body.model ?? pathname.match(/models\/(.*):/)?.[1];
    requests.push({ prompt, conversation, json: JSON.stringify(body), model });
  }
  if (verb === "run" && conversation.slice(at).some(({ role }) => role === "tool")) verb = "ran";
  if (verb === "fail") {
    const error = { type: "invalid_request_error", code: 400, message: `mock refuses ${word}` };
    return Response.json({ type: "error", error }, { status: 400 });
  }
  return new Response(ReadableStream.from(framed(answer(dialect, verb, word, dropped))), {
    headers: { "content-type": "text/event-stream" },
  });
}

/** Starts the mock on a free loopback port. */
export function startMockModel(): MockModel {
  const requests: ModelRequest[] = [];
  const stopped = new AbortController();
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    (request, { completed }) => {
      const dropped = new AbortController();
      completed.catch(() => {}).finally(() => dropped.abort());
      return respond(request, requests, AbortSignal.any([dropped.signal, stopped.signal]));
    },
  );
  return {
    url: `http://127.0.0.1:${server.addr.port}`,
    requests,
    async [Symbol.asyncDispose]() {
      stopped.abort();
      await server.shutdown();
    },
  };
}
