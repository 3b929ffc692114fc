/** Qwen Code's transcript. It has only prompts that were taken, and only the model's own words. */
import * as z from "../../../deps/zod.ts";
import { isOld } from "../../evidence/evidence.ts";

export type Entry =
  /** An `automatic` one is the report of a subagent, a monitor or a timer. */
  | { type: "prompt"; text: string; session: string; automatic: boolean }
  | {
    type: "answer";
    text: string;
    hasCalls: boolean;
    model?: string;
    tokens?: number;
    contextSize?: number;
  }
  /** The call of this id has left a subagent at work. */
  | { type: "background"; id: string }
  /** A call has ended, which may be a subagent's. */
  | { type: "called"; name: string; input: unknown; succeeded: boolean };

const Count = z.catch(z.optional(z.int()), undefined);
const Message = z.object({
  parts: z.array(z.object({
    text: z.catch(z.string(), ""),
    thought: z.optional(z.boolean()),
    functionCall: z.optional(z.unknown()),
  })),
});
const Stamped = z.object({ timestamp: z.string(), sessionId: z.string() });
const Record = z.discriminatedUnion("type", [
  z.object({ type: z.literal("user"), subtype: z.optional(z.string()), message: Message }),
  z.object({
    type: z.literal("assistant"),
    model: z.optional(z.string()),
    message: Message,
    usageMetadata: z.optional(z.object({ totalTokenCount: Count })),
    contextWindowSize: Count,
  }),
  z.object({
    type: z.literal("tool_result"),
    toolCallResult: z.object({
      callId: z.string(),
      resultDisplay: z.object({ status: z.literal("background") }),
    }),
  }),
  z.object({
    type: z.literal("system"),
    systemPayload: z.object({
      uiEvent: z.object({
        function_name: z.string(),
        function_args: z.unknown(),
        success: z.boolean(),
      }),
    }),
  }),
]);

/** What a line says, unless it was written before `since`, by an earlier run. */
export function entryOf(line: unknown, since: number): Entry | undefined {
  const stamp = Stamped.safeParse(line).data;
  const record = stamp && !isOld(stamp.timestamp, since) && Record.safeParse(line).data;
  if (!record) return undefined;
  switch (record.type) {
    case "user":
      return {
        type: "prompt",
        // Later parts are the files that it names.
        text: record.message.parts[0]?.text ?? "",
        session: stamp.sessionId,
        automatic: record.subtype === "notification" || record.subtype === "cron",
      };
    case "assistant": {
      const parts = record.message.parts.filter(({ thought }) => !thought);
      return {
        type: "answer",
        text: parts.map(({ text }) => text).join(""),
        hasCalls: parts.some(({ functionCall }) => functionCall),
        model: record.model,
        tokens: record.usageMetadata?.totalTokenCount,
        contextSize: record.contextWindowSize,
      };
    }
    case "tool_result":
      return { type: "background", id: record.toolCallResult.callId };
    case "system": {
      const { function_name, function_args, success } = record.systemPayload.uiEvent;
      return { type: "called", name: function_name, input: function_args, succeeded: success };
    }
  }
}
