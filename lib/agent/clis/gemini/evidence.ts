/** Gemini CLI: the transcript of a session whose id relaykit chose. It marks no turn's end. */
import { join } from "node:path";
import * as z from "../../../deps/zod.ts";
import { subdirectories } from "../../../store/layout.ts";
import { Tail } from "../../tail.ts";
import {
  type Evidence,
  isOld,
  type Moment,
  providerMessage,
  type Signal,
} from "../../evidence/evidence.ts";
import type { LaunchContext } from "../cli.ts";

const SEARCH_GAP_MS = 100;
const OWN_SESSION = /^(-r|--resume|--session-id|--session-file)(=|$)/;
const STATUSES: Record<string, "completed" | "failed"> = {
  success: "completed",
  error: "failed",
  cancelled: "failed",
};

const Message = z.object({
  id: z.string(),
  timestamp: z.string(),
  type: z.enum(["user", "gemini", "info", "error"]),
  content: z.union([z.string(), z.array(z.object({ text: z.catch(z.string(), "") }))]),
  toolCalls: z._default(
    z.array(z.object({
      id: z.string(),
      name: z.string(),
      args: z.unknown(),
      status: z.string(),
      resultDisplay: z.catch(z.optional(z.string()), undefined),
    })),
    [],
  ),
});

/** Reads a transcript, in which a message is written again whenever it changes. */
export class GeminiTranscript {
  readonly #conversation: string;
  readonly #since: number;
  readonly #seen = new Set<string>();

  constructor(conversation: string, since: number) {
    this.#conversation = conversation;
    this.#since = since;
  }

  *take(record: unknown): Generator<Signal> {
    const message = Message.safeParse(record).data;
    if (!message || isOld(message.timestamp, this.#since)) return;
    const { id, type, content, toolCalls } = message;
    // Later parts of a user's message are the files that it names.
    const text = typeof content === "string" ? content : content[0]?.text ?? "";
    if (!this.#seen.has(id)) {
      this.#seen.add(id);
      yield* this.#first(type, id, text);
    }
    for (const { id, name, args: input, status, resultDisplay: output } of toolCalls) {
      yield { type: "tool", id, name, input, output, status: STATUSES[status] ?? "started" };
    }
  }

  *#first(type: z.infer<typeof Message>["type"], id: string, text: string): Generator<Signal> {
    if (type === "user" && text && !text.startsWith("<session_context>")) {
      yield { type: "prompt", text, conversation: this.#conversation };
    } else if (type === "gemini") {
      yield { type: "text", message: id, text };
      yield { type: "answered" };
    } else if (type === "error" && text.startsWith("[API Error")) {
      yield { type: "end", result: "failed", error: providerMessage(text) };
    } else if (type === "info" && text === "Request cancelled.") {
      yield { type: "end", result: "cancelled" };
    }
  }
}

function transcripts(root: string, conversation: string): string[] {
  return subdirectories(root)
    .filter((project) => subdirectories(join(root, project)).includes("chats"))
    .flatMap((project) =>
      [...Deno.readDirSync(join(root, project, "chats"))]
        .filter(({ name }) => name.endsWith(`-${conversation.slice(0, 8)}.jsonl`))
        .map(({ name }) => join(root, project, "chats", name))
    );
}

export function openGemini({ args, env, conversation: resumed }: LaunchContext): Evidence {
  const conversation = resumed ?? crypto.randomUUID();
  const named = !resumed && !args.some((arg) => OWN_SESSION.test(arg));
  const root = join(env.GEMINI_CLI_HOME || env.HOME || "/", ".gemini", "tmp");
  const transcript = new GeminiTranscript(conversation, Date.now());
  const tails = new Map<string, Tail>();
  let searchedAt = -Infinity;
  let heard = false;
  return {
    launch: { args: named ? [`--session-id=${conversation}`] : [] },
    get origin(): string {
      return [...tails.keys()].at(-1) ?? "its transcript, not found yet";
    },
    *poll({ expecting }: Moment): Generator<Signal> {
      if (expecting && !heard && performance.now() - searchedAt > SEARCH_GAP_MS) {
        for (const path of transcripts(root, conversation)) {
          if (!tails.has(path)) tails.set(path, new Tail(path));
        }
        searchedAt = performance.now();
      }
      for (const tail of tails.values()) {
        for (const signal of tail.read().flatMap((record) => transcript.take(record))) {
          heard = true;
          yield signal;
        }
      }
    },
  };
}
