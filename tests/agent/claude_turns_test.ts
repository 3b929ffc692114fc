import { assertEquals } from "@std/assert";
import { ClaudeTurns } from "../../lib/agent/clis/claude/turns.ts";

Deno.test("a first turn that fails before its transcript is begun waits for that", () => {
  const common = { session_id: "one", prompt_id: "first", transcript_path: "/project/one.jsonl" };
  const hooks = [
    { ...common, hook_event_name: "UserPromptSubmit", prompt: "Hello" },
    { ...common, hook_event_name: "StopFailure", error: "rate_limit" },
  ];
  const { type, error } = [...new ClaudeTurns().take(hooks, [], 0)].at(-1);
  assertEquals({ type, error }, { type: "stop", error: "rate_limit" });
});
