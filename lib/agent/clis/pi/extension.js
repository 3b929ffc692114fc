// Loaded into pi for one launch. It writes pi's events to a file beside it, for relaykit to read.
import { appendFileSync } from "node:fs";
import process from "node:process";

const EVENTS = new URL("events.jsonl", import.meta.url);
const HARMLESS = ["read", "grep", "find", "ls"];

function write(event) {
  appendFileSync(EVENTS, `${JSON.stringify(event)}\n`, { mode: 0o600 });
}

export default function relaykit(pi) {
  pi.on("session_start", ({ reason }, { cwd, sessionManager }) => {
    write({ type: "session_start", reason, cwd, session: sessionManager.getSessionId() });
  });
  pi.on("message_update", ({ assistantMessageEvent: { type, delta } }) => {
    if (type === "text_delta" || type === "thinking_delta") write({ type, delta });
  });
  pi.on(
    "message_end",
    (event, { model }) => write({ ...event, contextSize: model?.contextWindow }),
  );
  pi.on("session_compact", ({ type, compactionEntry }, { model }) => {
    write({ type, model: model?.id, usage: compactionEntry.usage });
  });
  for (const type of ["tool_execution_start", "tool_execution_end", "agent_settled"]) {
    pi.on(type, (event) => write(event));
  }

  // pi itself asks about nothing, which a worker of another CLI's must.
  if (process.env.RELAYKIT_PI_ASKS !== "1") return;
  pi.on("tool_call", async ({ toolName, toolCallId, input }, context) => {
    if (HARMLESS.includes(toolName)) return;
    const subject = `${input.command ?? input.path ?? ""}`.split("\n", 1)[0];
    const answer = await context.ui.select(`${subject}\nAllow this call of ${toolName}?`, [
      "Yes",
      "No",
    ]);
    write({ type: "verdict", toolCallId, isAllowed: answer === "Yes" });
    if (answer === "Yes") return;
    context.abort();
    return { block: true, reason: "The user has refused this call." };
  });
}
