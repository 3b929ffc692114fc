/** The one gate that every answer to an agent's request passes, and every key that could be one. */
import type { AgentEvent, AgentRequest } from "../protocol/agent_messages.ts";
import { type Actor, describeActor, whyNotSteering } from "../protocol/actor.ts";
import type { HostSpec } from "../protocol/host_spec.ts";
import { verdictOf } from "../turns/fold.ts";
import type { TurnRequest } from "../turns/record.ts";
import type { Child } from "./child.ts";
import type { Reporter } from "./reporter.ts";
import { runsAgent } from "./unfollowed_agent.ts";

type Answer = Extract<AgentRequest, { type: "answer" }>;
type Rejection = Omit<Extract<AgentEvent, { type: "rejected" }>, "type" | "id">;

/** Why `from` may not type into the program of `spec`, if it may not. */
export function whyNoKeys(spec: HostSpec, from: Actor | undefined): string | undefined {
  return runsAgent(spec) ? whyNotSteering(from) : undefined;
}

export class AnswerGate {
  /** The answer whose keys are being pressed. Its request stays open in the log until they are. */
  #inHand: { answer: Answer; from: Actor } | undefined;

  constructor(private readonly reporter: Reporter, private readonly child: Child) {}

  /** Why `answer` cannot pass, if it cannot. */
  refusalOf(answer: Answer, from: Actor): Rejection | undefined {
    const forbidden = whyNotSteering(from);
    if (forbidden) return { message: forbidden, code: "agent-cannot-answer" };
    const request = this.reporter.turns.findRequest(answer.request);
    const earlier = request && this.#earlierAnswerTo(request);
    if (!earlier) return undefined;
    return { message: `${earlier}; your answer was not used`, code: "already-answered" };
  }

  /** Gives `answer` to the driver, unless it cannot pass. The request is resolved by its keys. */
  pass(answer: Answer, from: Actor): Rejection | undefined {
    let refusal = this.refusalOf(answer, from);
    if (refusal) return refusal;
    // One question of a form is resolved at once, so the log must know beforehand who answers.
    this.reporter.attribute("resolved", answer.request, from);
    const before = this.#inHand;
    this.#inHand = { answer, from };
    this.child.agent!.handle(answer, (event) => {
      if (event.type === "rejected") refusal = event;
    });
    if (!refusal) return undefined;
    this.#inHand = before;
    this.reporter.attribute("resolved", answer.request, undefined);
    return refusal;
  }

  /** Who gave the latest answer that has passed. */
  get answerer(): Actor | undefined {
    return this.#inHand?.from;
  }

  /** `event` as it is to be logged. If it resolves a request, that is with the verdict. */
  withVerdict(event: AgentEvent): AgentEvent {
    const request = event.type === "resolved" && this.reporter.turns.findRequest(event.request);
    if (!request || event.option === undefined) return event;
    return {
      ...event,
      verdict: event.verdict ?? verdictOf(request, chosen(request, event.option)),
    };
  }

  #earlierAnswerTo(request: TurnRequest): string | undefined {
    const inHand = this.#inHand?.answer.request === request.request ? this.#inHand : undefined;
    const by = request.verdict ? request.by : inHand?.from;
    if (!by) return undefined;
    const labels = inHand && chosen(request, inHand.answer.option).map(({ label }) => label);
    const choice = request.verdict ? request.choice : labels?.join(", ");
    const how = choice === undefined ? "at the terminal" : `"${choice}"`;
    return `already answered ${how} by ${describeActor(by)}`;
  }
}

function chosen({ options }: TurnRequest, ids: string): TurnRequest["options"] {
  return options.filter(({ id }) => ids.split(",").includes(id));
}
