/** Claude Code's task list, which its model changes one task at a time. */
import * as z from "../../../deps/zod.ts";
import type { PlanEntry } from "../../../protocol/agent_messages.ts";
import type { Hook } from "./hooks.ts";

const Created = z.object({ task: z.object({ id: z.string(), subject: z.string() }) });
const Update = z.object({
  taskId: z.string(),
  subject: z.optional(z.string()),
  status: z.optional(z.enum(["pending", "in_progress", "completed", "deleted"])),
});

export class TaskList {
  readonly #tasks = new Map<string, PlanEntry>();

  /** The whole list, if the call that has just completed changed it. */
  after({ tool_name, tool_input, tool_response }: Hook): PlanEntry[] | undefined {
    const created = tool_name === "TaskCreate" && Created.safeParse(tool_response).data?.task;
    const update = tool_name === "TaskUpdate" && Update.safeParse(tool_input).data;
    const known = update && this.#tasks.get(update.taskId);
    if (created) this.#tasks.set(created.id, { text: created.subject, status: "pending" });
    else if (!update || !known) return undefined;
    else if (update.status === "deleted") this.#tasks.delete(update.taskId);
    else {
      const { subject = known.text, status = known.status } = update;
      this.#tasks.set(update.taskId, { text: subject, status });
    }
    return [...this.#tasks.values()];
  }
}
