/** Wires together the parts of a host that its clients work with. */
import type { Agent, AgentPort } from "../agent/agent.ts";
import { encode } from "../bytes.ts";
import { writeDriveMark } from "../store/drive_mark.ts";
import type { AgentEvent } from "../protocol/agent_messages.ts";
import type { HostSpec } from "../protocol/host_spec.ts";
import type { TurnEnd } from "../protocol/turn_end.ts";
import { Clients } from "./clients.ts";
import { Child } from "./child.ts";
import { Delivery, type Handover, type Recipient } from "./delivery.ts";
import { Drivers } from "./drivers.ts";
import type { Identity } from "./identity.ts";
import { Keyboard } from "./keyboard.ts";
import { Notifier } from "./notifier.ts";
import { Reporter } from "./reporter.ts";
import { Failure } from "../failure.ts";
import { Typist } from "./typist.ts";
import { missedProfile, UnfollowedAgent } from "./unfollowed_agent.ts";

/** What the other parts know of `step_keeper.ts`, which decides when a step is over. */
export interface Keeper {
  readonly held: string | undefined;
  readonly finishedWork: TurnEnd | undefined;
  follow(event: AgentEvent): AgentEvent;
}

export interface HostContext {
  readonly spec: HostSpec;
  readonly identity: Identity;
  readonly child: Child;
  readonly keyboard: Keyboard;
  readonly clients: Clients;
  readonly delivery: Delivery;
  readonly reporter: Reporter | undefined;
  readonly notifier: Notifier;
  readonly drivers: Drivers;
  /** Set for a flow step that runs an agent. */
  keeper?: Keeper;
  /** Set in a Git checkout. It may keep a prompt from the agent for a moment. */
  beforeSubmitting?: () => Promise<void>;
  /** Must return before anyone gets a way to write. It throws if a flow step cannot be marked. */
  markDriven(): void;
  /** As the host leaves, fails the prompts that were for it alone. */
  dropUntyped(): void;
  warn(message: string): void;
}

export function buildContext(
  spec: HostSpec,
  identity: Identity,
  warn: HostContext["warn"],
): HostContext {
  const child = new Child(spec, identity.id, {
    output: () => clients.outputArrived(),
    crashed(): void {
      clients.statusChanged();
      notifier.died("crashed, and is being started again");
    },
    restarted(): void {
      keyboard.clearDraft();
      delivery.childRestarted();
      clients.statusChanged();
    },
    warning: warn,
  });
  const keyboard = new Keyboard(child);
  const clients: Clients = new Clients(child, () => ({
    type: "status",
    size: child.screen.size,
    restarting: child.restarting,
    inbox: delivery.status,
    held: context.keeper?.held,
  }));
  const reporter = spec.agent && new Reporter({
    spec,
    agent: spec.agent,
    session: identity.id,
    broadcast: (event) => clients.agentEvent(event),
    typedAt: () => keyboard.typedAt,
  });
  const watched = (): boolean => [...clients.members].some(({ feed }) => feed);
  const notifier = new Notifier({ spec, watched, warn });
  reporter?.listeners.push((event, from) => notifier.see(event, from));
  let marked = !spec.step;
  const markDriven = (): void => {
    if (!marked) writeDriveMark(spec.dir);
    marked = true;
  };
  const delivery = new Delivery({
    dir: spec.dir,
    recipient: reporter
      ? agentRecipient(child, reporter)
      : plainRecipient(spec, child, keyboard, warn),
    beforeTyping: ({ from }) => from?.kind === "flow" ? undefined : markDriven(),
    inspect(inbox): void {
      for (const turn of reporter?.announced ?? []) {
        if (inbox.stateOf(turn) === "dropped") reporter?.withdraw(turn, { result: "cancelled" });
      }
    },
    wake(): string | undefined {
      const wake = reporter?.takeWake();
      return spec.wake ?? (child.agent?.remembers ? wake : undefined);
    },
    changed: () => clients.statusChanged(),
    warning: warn,
  });
  const dropUntyped = (): void => {
    const error = child.agentError ?? "its host went away";
    for (const turn of reporter?.announced ?? []) {
      reporter?.withdraw(turn, { result: "failed", error, interrupted: true });
    }
    delivery.dropTransient();
  };
  const parts = { child, keyboard, clients, delivery, reporter, notifier, drivers: new Drivers() };
  const context: HostContext = { spec, identity, ...parts, markDriven, dropUntyped, warn };
  return context;
}

/** Loads the turn driver, if the spec asks for one, and gives it the child. */
export async function addAgent(
  context: HostContext,
  finish: (end: TurnEnd) => void,
): Promise<Agent | undefined> {
  const { spec, identity, child, keyboard, delivery, reporter, keeper, warn } = context;
  if (!spec.agent || !reporter) return undefined;
  const port: AgentPort = {
    spec: spec.agent,
    command: spec.command,
    dir: spec.dir,
    session: identity.id,
    cwd: spec.cwd,
    env: child.env,
    screen: child.screen,
    write: async (text) => void await child.write(encode(text)),
    drafting: () => keyboard.drafting,
    clearDraft: () => keyboard.clearDraft(),
    holdKeys: () => keyboard.hold(),
    beforeSubmitting: () => context.beforeSubmitting?.(),
    lineLimit: () => child.pty?.lineLimit,
    conversation: reporter.conversation ?? spec.agent.conversation,
    adopts: reporter.adopts || spec.agent.conversation !== undefined,
    hasHadTurns: () => reporter.hasHadTurns,
    emit(event): void {
      if (keeper) return reporter.event(keeper.follow(event));
      reporter.event(event);
      if (event.type === "end" && event.turn === identity.id && !event.interrupted) {
        queueMicrotask(() => finish(event));
      }
    },
    logFault: () => reporter.fault,
    readyChanged: () => delivery.poke(),
  };
  const { openAgent } = await import("../agent/open.ts");
  child.agent = await openAgent(port);
  const wantsConversation = (reporter.adopts && reporter.hadTurns) || spec.agent.conversation;
  if (wantsConversation && !child.agent.remembers) {
    const program = spec.agent.profile ?? "a program that is known only by its prompt";
    const lost = `${program} cannot bring that conversation back`;
    if (spec.agent.resume !== "if-able") throw new Failure(`${lost}; start a new one`);
    warn(`${lost}, so it starts a new one`);
  }
  return child.agent;
}

function plainRecipient(
  spec: HostSpec,
  child: Child,
  keyboard: Keyboard,
  warn: HostContext["warn"],
): Recipient {
  const typist = new Typist(child, keyboard);
  const profile = spec.step ? undefined : missedProfile(spec.command);
  if (!profile) return typist;
  warn(
    `without --agent ${profile}, its turns and approvals are not followed; try 'relaykit new --agent ${profile}'`,
  );
  return new UnfollowedAgent(child, typist);
}

function agentRecipient(child: Child, reporter: Reporter): Recipient {
  return {
    obstacle: () => child.agent!.ready ? undefined : "agent",
    async submit(id, text, { from }): Promise<Handover> {
      reporter.attribute("prompt", id, from);
      const submission = await child.agent!.submit(id, text, from?.kind === "editor");
      const end = reporter.lastEnd;
      const cancelled = end?.turn === id && end.cancelledBy === "caller";
      return submission === "uncertain" && cancelled ? "withdrawn" : submission;
    },
  };
}
