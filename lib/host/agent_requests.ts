/** Serves what a client on the socket asks of the agent. A prompt goes to the inbox, like any other. */
import { faultOfPrompt } from "../agent/prompt_text.ts";
import { messageOf } from "../failure.ts";
import type { AgentEvent, AgentRequest } from "../protocol/agent_messages.ts";
import type { Actor } from "../protocol/events.ts";
import type { Reporter } from "./reporter.ts";
import type { HostContext } from "./context.ts";

const MAX_WAITING_PROMPTS = 100;

/** The client that asks. */
export interface Asker {
  readonly mayWrite: boolean;
  readonly mayAnswer: boolean;
  readonly from: Actor | undefined;
  reply(event: AgentEvent): void;
}

export async function serveAgentRequest(
  context: HostContext,
  request: AgentRequest,
  { mayWrite, mayAnswer, from, reply }: Asker,
): Promise<void> {
  const { child: { agent }, reporter, delivery } = context;
  const id = "turn" in request ? request.turn : "request" in request ? request.request : "";
  const reject = (message: string): void => reply({ type: "rejected", id, message });
  if (!agent || !reporter) return reject("this session does not follow an agent's turns");
  const allowed = request.type === "explain" || (request.type === "answer" ? mayAnswer : mayWrite);
  if (!allowed) return reject("a viewer cannot do that");
  if (request.type === "answer" && request.text !== undefined) {
    // Choosing among the agent's own options is no influence on a flow step, but free text is.
    try {
      context.markDriven();
    } catch (error) {
      return reject(messageOf(error));
    }
  }

  if (request.type === "prompt") {
    const fault = whyNoPrompt(reporter, id) ?? faultOfPrompt(request.text);
    if (fault) return reject(fault);
    const announce = (): void => {
      reporter.attribute("prompt", id, from);
      reporter.announce(id, request.text);
    };
    return await delivery.enqueue(id, request.text, { from, transient: true }, announce)
      .catch((error) => reject(messageOf(error)));
  }
  if (request.type === "cancel") {
    reporter.attribute("end", id, from);
    delivery.unqueue(id);
  }
  let rejected = false;
  agent.handle(request, (event) => {
    rejected ||= event.type === "rejected";
    reply(event);
  });
  // Choosing takes some keys, so the request is resolved only after this.
  if (request.type === "answer" && !rejected) reporter.attribute("resolved", id, from);
}

function whyNoPrompt(reporter: Reporter, turn: string): string | undefined {
  if (reporter.hasTurn(turn)) return `there is already a turn "${turn}"; make up a new id`;
  if (reporter.announced.length < MAX_WAITING_PROMPTS) return undefined;
  return `${MAX_WAITING_PROMPTS} prompts are waiting already`;
}
