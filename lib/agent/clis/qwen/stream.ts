/** The events that Qwen Code writes beside its screen when it is given `--json-file`. */
import * as z from "../../../deps/zod.ts";
import type { ToolSignal } from "../../evidence/evidence.ts";

export type StreamEvent =
  /** A prompt has been submitted. A hook of the user's may yet reject it. */
  | { type: "submitted"; session: string; text: string }
  /** A goal is set, which will send the model on when it stops. */
  | { type: "goal" }
  /** The model begins to answer. */
  | { type: "opened" }
  /** A text or a thought is complete. A retry of one that was not goes on in the same one. */
  | { type: "paused" }
  | { type: "text" | "thought"; text: string }
  | ToolSignal
  /** The model's answer is over, by its own choice or not, and the user's hooks have run. */
  | { type: "closed" };

const Text = z.catch(z.string(), "");
const Block = z.object({
  type: z.string(),
  text: Text,
  id: Text,
  name: Text,
  input: z.optional(z.unknown()),
  tool_use_id: Text,
  is_error: z.catch(z.boolean(), false),
  content: Text,
});
export const GoalState = z.object({ goal: z.nullish(z.object({ status: Text })) });
const Line = z.discriminatedUnion("type", [
  z.object({
    type: z.enum(["user", "assistant"]),
    session_id: z.string(),
    message: z.object({ content: z.array(Block) }),
  }),
  z.object({
    type: z.literal("stream_event"),
    event: z.object({
      type: z.string(),
      delta: z.optional(z.object({ text: Text, thinking: Text })),
      goal_state: z.optional(GoalState),
    }),
  }),
]);

export function* eventsIn(json: unknown): Generator<StreamEvent> {
  const line = Line.safeParse(json).data;
  if (!line) return;
  if (line.type === "stream_event") {
    const { type, delta, goal_state } = line.event;
    if (type === "message_start") yield { type: "opened" };
    else if (type === "content_block_stop") yield { type: "paused" };
    else if (type === "message_stop") yield { type: "closed" };
    else if (goal_state?.goal?.status === "active") yield { type: "goal" };
    else if (delta?.text) yield { type: "text", text: delta.text };
    else if (delta?.thinking) yield { type: "thought", text: delta.thinking };
  } else {
    const { content } = line.message;
    if (line.type === "user" && content.every(({ type }) => type !== "tool_result")) {
      const text = content.map(({ text }) => text).join("");
      yield { type: "submitted", session: line.session_id, text };
    }
    for (const { type, id, name, input, tool_use_id, is_error, content: output } of content) {
      if (type === "tool_use") yield { type: "tool", id, name, input, status: "started" };
      if (type === "tool_result") {
        yield { type: "tool", id: tool_use_id, output, status: is_error ? "failed" : "completed" };
      }
    }
  }
}
