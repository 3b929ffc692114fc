/**
 * Follows one turn in Continue's log. A turn has finished only if the log says that its loop of
 * requests came to its end. An error is not logged, and looks there just as a cancel does.
 */
import * as z from "../../../deps/zod.ts";
import type { Signal } from "../../evidence/evidence.ts";
import { Answer } from "./answer.ts";
import type { LogLine } from "./log.ts";

/** How long an error takes to reach the screen. */
const BROKEN_OFF_GRACE_MS = 300;

const CallUpdate = z.object({
  toolCallId: z.string(),
  updates: z.object({
    status: z.enum(["done", "errored", "canceled"]),
    output: z.optional(z.array(z.object({ content: z.string() }))),
  }),
});
const FirstChunk = z.object({ chunkCount: z.literal(1) });
const ContextCheck = z.object({ contextLimit: z.int() });

export class ContinueTurn {
  /** How many loops are open. A subagent and a compaction each run one within the turn's own. */
  #loops = 0;
  #answer = new Answer();
  #contextSize: number | undefined;
  readonly #openCalls = new Set<string>();
  /** A compaction has ended, whose summary is about to replace the history. */
  #hasSummary = false;

  *take({ message, data }: Pick<LogLine, "message" | "data">): Generator<Signal> {
    switch (message) {
      case "streamChatResponse called":
        this.#loops++;
        return;
      case "streamChatResponse complete":
        if (--this.#loops === 0) yield { type: "stop", graceMs: 0 };
        else this.#hasSummary = this.#openCalls.size === 0;
        return;
      case "Compaction failed":
      case "Subagent execution failed":
        this.#loops = 1;
        return;
      case "Updated tool call state":
        return yield* this.#onCallUpdate(data);
      case "Set entire history":
        return yield* this.#onRewrite();
    }
    if (this.#loops === 1) yield* this.#takeOwn(message, data);
  }

  *#takeOwn(message: string, data: unknown): Generator<Signal> {
    switch (message) {
      case "Context usage check":
        this.#contextSize = ContextCheck.safeParse(data).data?.contextLimit;
        return;
      case "Received chunk":
        if (FirstChunk.safeParse(data).success) this.#answer = new Answer();
        return yield* this.#answer.take(data);
      case "Stream complete":
        return yield { ...this.#answer.summary, contextSize: this.#contextSize };
      case "Added assistant message":
        for (const call of this.#answer.calls) {
          this.#openCalls.add(call.id);
          yield call;
        }
    }
  }

  /**
   * But for a summary, Continue sets its whole history only when a loop breaks off. That may be the
   * loop of a cancelled turn whose command has run on until now, which takes this turn with it.
   */
  *#onRewrite(): Generator<Signal> {
    if (!this.#hasSummary && this.#loops > 0) {
      yield { type: "stop", graceMs: BROKEN_OFF_GRACE_MS, brokenOff: true };
    }
    this.#hasSummary = false;
  }

  *#onCallUpdate(data: unknown): Generator<Signal> {
    const update = CallUpdate.safeParse(data).data;
    if (!update || !this.#openCalls.delete(update.toolCallId)) return;
    const { status, output } = update.updates;
    const text = output?.map(({ content }) => content).join("\n");
    yield {
      type: "tool",
      id: update.toolCallId,
      status: status === "done" ? "completed" : "failed",
      output: text,
      verdict: text === "Permission denied by user"
        ? "denied"
        : status === "errored"
        ? "allowed"
        : undefined,
    };
  }
}
