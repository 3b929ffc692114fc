/** Serves what a client on the socket asks of the agent. A prompt goes to the inbox, like any other. */
import { faultOfPrompt } from "../agent/keys/prompt_text.ts";
import { messageOf } from "../failure.ts";
import type { AgentEvent, AgentRequest } from "../protocol/agent_messages.ts";
import { type Actor, whyNotSteering } from "../protocol/actor.ts";
import { type Allowance, allRules } from "../protocol/allowance.ts";
import { amendLaunch } from "../store/launch_file.ts";
import type { HostContext } from "./context.ts";

const MAX_WAITING_PROMPTS = 100;

/** The client that asks. */
export interface Asker {
  readonly mayWrite: boolean;
  readonly mayAnswer: boolean;
  readonly from: Actor;
  reply(event: AgentEvent): void;
}

export async function serveAgentRequest(
  context: HostContext,
  request: AgentRequest,
  { mayWrite, mayAnswer, from, reply }: Asker,
): Promise<void> {
  const { child: { agent }, reporter, gate, delivery, socketPrompts } = context;
  const id = "turn" in request ? request.turn : "request" in request ? request.request : "";
  const reject = (message: string, code?: string): void =>
    reply({ type: "rejected", id, message, code });
  if (!agent || !reporter || !gate) return reject("this session does not follow an agent's turns");
  const allowed = request.type === "explain" ||
    (request.type === "answer" || request.type === "allow" ? mayAnswer : mayWrite);
  if (!allowed) return reject("a viewer cannot do that");

  switch (request.type) {
    case "prompt": {
      const fault = whyNoPrompt(context, id) ?? faultOfPrompt(request.text);
      if (fault) return reject(fault);
      const announce = (): void => socketPrompts.announce(id, request.text);
      return await delivery.enqueue(id, request.text, { from, transient: true }, announce)
        .catch((error) => reject(messageOf(error)));
    }
    case "answer": {
      try {
        // Choosing among the agent's own options is no influence on a flow step, but free text is.
        if (request.text !== undefined && !gate.refusalOf(request, from)) context.markDriven();
      } catch (error) {
        return reject(messageOf(error));
      }
      const refusal = gate.pass(request, from);
      return refusal && reject(refusal.message, refusal.code);
    }
    case "allow": {
      const forbidden = whyNotSteering(from);
      if (forbidden) return reject(forbidden);
      return await allow(context, request)
        .then(
          (facts) => reply({ type: "explanation", facts }),
          (error) => reject(messageOf(error)),
        );
    }
    case "mode": {
      const forbidden = whyNotSteering(from);
      if (forbidden) return reject(forbidden);
      break;
    }
    case "cancel": {
      const turn = reporter.turns.open.find(({ continues }) => continues === id)?.id ?? id;
      reporter.attribute("end", turn, from);
      delivery.unqueue(turn);
      context.usageLimit.cancel(turn);
      return agent.handle({ ...request, turn }, reply);
    }
  }
  agent.handle(request, reply);
}

/** Adds to what the agent may do unasked, also after a restart. Gives all that it now may. */
async function allow(context: HostContext, more: Allowance): Promise<Record<string, string>> {
  const { spec: { dir, agent }, identity, rules, budget } = context;
  await rules!.add(more);
  Object.assign(agent!, allRules(agent!, more), { budget: more.budget ?? agent!.budget });
  const { allowRun, allowEdit } = agent!;
  amendLaunch(dir, identity.id, { allowRun, allowEdit, budget: agent!.budget });
  await budget.set(more.budget);
  return { allowRun: `${allowRun}`, allowEdit: `${allowEdit}`, budget: agent!.budget ?? "none" };
}

function whyNoPrompt({ reporter, socketPrompts }: HostContext, turn: string): string | undefined {
  const waiting = socketPrompts.ids;
  if (reporter?.hasTurn(turn) || waiting.includes(turn)) {
    return `there is already a turn "${turn}"; make up a new id`;
  }
  if (waiting.length < MAX_WAITING_PROMPTS) return undefined;
  return `${MAX_WAITING_PROMPTS} prompts are waiting already`;
}
