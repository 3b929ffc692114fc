/**
 * A model server on loopback whose behaviour the prompt chooses. The last `mock-VERB WORD` counts:
 *
 * - `mock-script ID` comes from `script(...steps)`. Each request gets the next of those steps.
 * - `mock-say WORD` replies with `replyTo(WORD)`.
 * - `mock-run FILE` says `BEFORE_TOOL`, calls the shell tool with `touch FILE`, then `AFTER_TOOL`.
 * - `mock-stream WORD` streams lines until the request is dropped.
 * - `mock-lines N` streams N lines.
 * - `mock-stall WORD` sends no token until the request is dropped.
 * - `mock-fail WORD` answers HTTP 400 with `mock refuses WORD`.
 */

import { setTimeout as delay } from "node:timers/promises";
import { type Answer, type Call, type Dialect, DIALECTS } from "./mock_dialects.ts";
import type { Said } from "./mock_dialects.ts";

/** Markdown that every CLI renders differently from its source. */
export function replyTo(word: string): string {
  return `# Reply\n\nThe word is **${word}**, café.\n\n- one \`two\`\n\n\`\`\`sh\necho  ${word}\n\`\`\``;
}

export const BEFORE_TOOL = "I will make the file.";
export const AFTER_TOOL = "The tool has answered.";
/** What the model suggests as the user's next prompt. */
export const SUGGESTION = "run the tests";
/** What the model says when a CLI asks for more than its script has. */
export const OFF_SCRIPT = "The script has no more steps.";

/** Goes in a prompt whose request has no tools, which would otherwise be taken for a side request. */
export const WITHOUT_TOOLS = "mock-without-tools";

/** What the model does with one request. */
export interface Step {
  /** Nothing is sent for this long, or until the promise settles. */
  wait?: number | Promise<unknown>;
  /** An HTTP error, in place of all that follows. */
  status?: number;
  error?: string;
  /** More fields of that error, and the headers that come with it. */
  errorFields?: object;
  headers?: Record<string, string>;
  thinking?: string;
  /** A list is streamed slowly, piece by piece. */
  text?: string | string[];
  /** The connection breaks after the text, at once or when the promise settles. */
  cut?: true | Promise<unknown>;
  calls?: Call[];
  /** The provider ends the answer for this reason. */
  stop?: Answer["stop"];
  /** How full the model says that its context is. */
  inputTokens?: number;
  /** How many of those came from the cache. */
  cachedTokens?: number;
}

/** A step may depend on the request, as for an id that a tool has returned. */
export type Script = (Step | ((request: ModelRequest) => Step))[];

/** A request that carried a prompt, as the model saw it. */
export interface ModelRequest {
  /** The user message that holds the last directive. */
  prompt: string;
  conversation: Said[];
  tools: string[];
  /** The whole request. */
  json: string;
  model: string;
}

export interface MockModel extends AsyncDisposable {
  url: string;
  requests: ModelRequest[];
  /** How often a CLI has asked for a summary of its conversation. */
  readonly compactions: number;
  /** The input that it reports for such a request. */
  summarisedTokens?: number;
  /** The least time before an answer. */
  latencyMs: number;
  /** The words that make a prompt play `steps`. */
  script(...steps: Script): string;
  /** Steps for the next requests that no script has a step for, as when a CLI wakes by itself. */
  unprompted(...steps: Step[]): void;
  /** Drops the steps that a CLI did not ask for. */
  forgetScripts(): void;
}

const DIRECTIVE = /mock-(script|say|run|stream|lines|stall|fail) ([\w.-]*\w)/g;
/** How each CLI asks for the summary that replaces its history. */
const COMPACTION =
  /summary of (the|our) conversation|CONTEXT CHECKPOINT COMPACTION|<state_snapshot>|anchored summary|Create a (handoff summary|(structured context|concise) checkpoint)/i;
/** How Qwen Code sets a second agent to keep its memory, after each turn. */
const MEMORY = /^Managed memory (directory: |has TWO directories)/;
/** How Qwen Code and Claude Code ask what to suggest in their box, after each turn. */
const SUGGESTING = /^\[SUGGESTION MODE: /;
const PIECE_GAP_MS = 100;

function numbered(word: string, count: number): string[] {
  return Array.from({ length: count }, (_, at) => `streamed ${word} ${at + 1}\n\n`);
}

function fixedStep(verb: string, word: string, shell: Call, toolHasRun: boolean): Step {
  if (verb === "run" && toolHasRun) return { text: AFTER_TOOL };
  if (verb === "run") return { text: BEFORE_TOOL, calls: [shell] };
  if (verb === "stream") return { text: numbered(word, 1000) };
  if (verb === "lines") return { text: numbered(word, Number(word)) };
  if (verb === "fail") return { status: 400, error: `mock refuses ${word}` };
  return { wait: verb === "stall" ? 120_000 : 0, text: replyTo(word) };
}

function answerOf(
  { thinking, stop, calls = [], inputTokens = 10, cachedTokens = 0 }: Step,
): Answer {
  const id = `msg_${crypto.randomUUID().replaceAll("-", "")}`;
  return { id, thinking, stop, text: "", calls, inputTokens, cachedTokens };
}

async function* events(dialect: Dialect, step: Step, dropped: AbortSignal) {
  const pause = (ms: number) => delay(ms, undefined, { signal: dropped }).catch(() => {});
  const { wait = 0, text = "" } = step;
  await (typeof wait === "number" ? pause(wait) : Promise.race([wait, pause(120_000)]));
  const answer = answerOf(step);
  yield* dialect.begin(answer);
  for (const piece of Array.isArray(text) ? text : text.match(/.{1,24}/gsu) ?? []) {
    if (dropped.aborted) return;
    yield* dialect.text(piece, answer);
    answer.text += piece;
    if (Array.isArray(text)) await pause(PIECE_GAP_MS);
  }
  await step.cut;
  if (step.cut) throw new Error("the script cuts this stream");
  yield* dialect.end(answer);
}

async function* framed(events: AsyncIterable<object | string>): AsyncGenerator<Uint8Array> {
  for await (const event of events) {
    const name = typeof event === "object" && "type" in event ? `event: ${event.type}\n` : "";
    const data = typeof event === "string" ? event : JSON.stringify(event);
    yield new TextEncoder().encode(`${name}data: ${data}\n\n`);
  }
}

class Model {
  requests: ModelRequest[] = [];
  compactions = 0;
  latencyMs = 0;
  summarisedTokens?: number;
  #scripts: Script[] = [];
  #unprompted: Step[] = [];

  script(...steps: Script): string {
    return `mock-script ${this.#scripts.push(steps) - 1}`;
  }

  unprompted(...steps: Step[]): void {
    this.#unprompted.push(...steps);
  }

  forgetScripts(): void {
    for (const script of this.#scripts) script.length = 0;
  }

  async respond(request: Request, dropped: AbortSignal): Promise<Response> {
    const { pathname } = new URL(request.url);
    if (/count_?tokens/i.test(pathname)) {
      return Response.json({ input_tokens: 10, totalTokens: 10 });
    }
    const dialect = DIALECTS.find(({ path }) => path.test(pathname));
    if (!dialect || request.method !== "POST") return new Response("{}", { status: 404 });

    const body = await request.json();
    const step = this.#stepFor(dialect, body, body.model ?? pathname.match(/models\/(.*):/)?.[1]);
    if (this.latencyMs > 0) await delay(this.latencyMs);
    if (step.status) {
      const error = {
        type: "invalid_request_error",
        code: step.status,
        message: step.error,
        ...step.errorFields,
      };
      return Response.json({ type: "error", error }, {
        status: step.status,
        headers: step.headers,
      });
    }
    if (dialect.whole && !body.stream && !pathname.endsWith(":streamGenerateContent")) {
      return Response.json(
        dialect.whole({ ...answerOf(step), text: [step.text ?? ""].flat().join("") }),
      );
    }
    return new Response(ReadableStream.from(framed(events(dialect, step, dropped))), {
      headers: { "content-type": "text/event-stream" },
    });
  }

  #stepFor(dialect: Dialect, body: object, model: string): Step {
    const conversation = dialect.conversation(body);
    const tools = dialect.tools(body);
    const directives = conversation.flatMap(({ role, text }, at) =>
      role === "tool" ? [] : [...text.matchAll(DIRECTIVE)].map((match) => ({ match, at }))
    );
    // A subagent's report may quote its own script, which has been played by then.
    const { match, at = -1 } =
      directives.findLast(({ match: [, verb, id] }) =>
        verb === "script" ? this.#scripts[Number(id)]?.length > 0 : true
      ) ?? {};
    const [directive = "", verb = "say", word = "nothing"] = match ?? [];
    const last = conversation.at(-1);
    // An earlier summary is quoted in the next request for one, and also starts an ordinary request.
    const isOrdinary = tools.length > 0 && last?.text.includes(SUMMARY);
    if (last?.role === "user" && COMPACTION.test(last.text) && !isOrdinary) {
      this.compactions++;
      return {
        text: `<summary>${SUMMARY} ${directive}</summary>`,
        inputTokens: this.summarisedTokens,
      };
    }
    if (MEMORY.test(last?.text ?? "")) return { text: "There is nothing to remember." };
    if (SUGGESTING.test(last?.text ?? "")) return { text: SUGGESTION };
    // Any other request without tools asks for a title.
    const expectsNoTools = conversation.some(({ text }) => text.includes(WITHOUT_TOOLS));
    if (tools.length === 0 && !expectsNoTools) return { text: "Title" };

    const prompt = conversation[at]?.text ?? "";
    const request = { prompt, conversation, tools, json: JSON.stringify(body), model };
    this.requests.push(request);
    if (verb === "script") {
      const step = this.#scripts[Number(word)].shift()!;
      return typeof step === "function" ? step(request) : step;
    }
    if (this.#unprompted.length > 0) return this.#unprompted.shift()!;
    if (directives.at(-1)?.match[1] === "script") return { text: OFF_SCRIPT };
    const toolHasRun = conversation.slice(at).some(({ role }) => role === "tool");
    return fixedStep(verb, word, dialect.shell(`touch ${word}`, tools), toolHasRun);
  }
}

const SUMMARY = "The mock sums up its work on";

/** Starts the mock on a free loopback port. */
export function startMockModel(): MockModel {
  const model = new Model();
  const stopped = new AbortController();
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    (request, { completed }) => {
      const dropped = new AbortController();
      completed.catch(() => {}).finally(() => dropped.abort());
      return model.respond(request, AbortSignal.any([dropped.signal, stopped.signal]));
    },
  );
  return Object.assign(model, {
    url: `http://127.0.0.1:${server.addr.port}`,
    async [Symbol.asyncDispose]() {
      stopped.abort();
      await server.shutdown();
    },
  });
}
