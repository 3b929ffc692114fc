/** Which of a client's requests the driver rejects. */
import type { AgentEvent, AgentRequest } from "../../protocol/agent_messages.ts";
import { whyNoAnswer } from "../machine/dialogs.ts";
import type { State } from "../machine/state.ts";
import type { Profile } from "../profiles/profile.ts";

/** The event that rejects `request`, if it cannot be carried out. */
export function rejectionOf(
  request: AgentRequest,
  state: State,
  profile: Profile,
): AgentEvent | undefined {
  if (request.type === "answer") {
    const message = whyNoAnswer(state, request);
    return message ? { type: "rejected", id: request.request, message } : undefined;
  }
  if (request.type !== "mode") return undefined;
  const modes = (profile.screen.modes ?? []).filter(({ onlyAtStart }) => !onlyAtStart)
    .map(({ id }) => id);
  if (modes.includes(request.mode)) return undefined;
  const known = modes.join(", ") || "none";
  const message = `there is no mode "${request.mode}"; this agent has ${known}`;
  return { type: "rejected", id: "", message };
}
