/** Qwen Code's transcript. It has only prompts that were taken, and only the model's own words. */
import * as z from "../../../deps/zod.ts";
import { endsInFailure, isOld, type Signal, type ToolSignal } from "../../evidence/evidence.ts";
import { GoalState } from "./stream.ts";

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
  /** A goal has been met, paused or dropped. The stream does not tell of that. */
  | { type: "goalOver" }
  /** The call of this id has left a subagent at work. */
  | { type: "background"; id: string }
  /** One of the model's own calls has ended. Only here does a command have its exit status. */
  | { type: "result"; call: ToolSignal }
  | Extract<Signal, { type: "tokens" }>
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
const Text = z.catch(z.string(), "");
const Response = z.object({
  functionResponse: z.object({ response: z.object({ output: Text, error: Text }) }),
});
const Background = z.object({ status: z.literal("background") });
const GoalChange = z.object({
  subtype: z.literal("goal_state"),
  systemPayload: z.object({ snapshot: GoalState }),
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
    message: z.catch(z.object({ parts: z.array(Response) }), { parts: [] }),
    toolCallResult: z.object({
      callId: z.string(),
      status: Text,
      resultDisplay: z.optional(z.unknown()),
    }),
  }),
  z.object({
    type: z.literal("system"),
    systemPayload: z.object({
      uiEvent: z.union([
        z.object({ function_name: z.string(), function_args: z.unknown(), success: z.boolean() }),
        z.object({
          response_id: z.string(),
          model: z.string(),
          input_token_count: z.int(),
          output_token_count: z.int(),
          cached_content_token_count: Count,
        }),
      ]),
    }),
  }),
]);

/** What a line says, unless it was written before `since`, by an earlier run. */
export function entryOf(line: unknown, since: number): Entry | undefined {
  const stamp = Stamped.safeParse(line).data;
  if (!stamp || isOld(stamp.timestamp, since)) return undefined;
  const goals = GoalChange.safeParse(line).data?.systemPayload.snapshot;
  if (goals) return goals.goal?.status === "active" ? undefined : { type: "goalOver" };
  const record = Record.safeParse(line).data;
  switch (record?.type) {
    case "user":
      // The stream has no such prompt, and goes on as in one exchange.
      if (record.subtype === "goal_runtime") return undefined;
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
    case "tool_result": {
      const { callId: id, status, resultDisplay: shown } = record.toolCallResult;
      if (Background.safeParse(shown).success) return { type: "background", id };
      const { output = "", error = "" } = record.message.parts[0]?.functionResponse.response ?? {};
      // Later versions count a command that has failed as an error.
      const ran = status === "success" || endsInFailure(error);
      const call: ToolSignal = {
        type: "tool",
        id,
        status: ran && !endsInFailure(error || output) ? "completed" : "failed",
        output: error || (typeof shown === "string" ? shown : output),
        verdict: ran ? "allowed" : error.includes("User did not allow") ? "denied" : undefined,
      };
      return { type: "result", call };
    }
    case "system": {
      const event = record.systemPayload.uiEvent;
      if ("function_name" in event) {
        const { function_name: name, function_args: input, success: succeeded } = event;
        return { type: "called", name, input, succeeded };
      }
      const { response_id: id, model, output_token_count: output } = event;
      const cached = event.cached_content_token_count ?? 0;
      return { type: "tokens", id, model, input: event.input_token_count - cached, cached, output };
    }
  }
}
