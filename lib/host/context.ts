/** Wires together the parts of a host that its clients work with. */
import type { Agent, AgentPort } from "../agent/agent.ts";
import { encode } from "../bytes.ts";
import { Failure } from "../failure.ts";
import { writeDriveMark } from "../store/drive_mark.ts";
import { dataDirOf } from "../store/layout.ts";
import type { Inbox } from "../store/inbox.ts";
import type { AgentEvent, AgentStatus } from "../protocol/agent_messages.ts";
import type { HostSpec } from "../protocol/host_spec.ts";
import type { TurnEnd } from "../protocol/turn_end.ts";
import { AnswerGate } from "./answer_gate.ts";
import { Budget } from "./budget.ts";
import { Clients } from "./clients.ts";
import { Child } from "./child.ts";
import { Delivery, type Handover, type Recipient } from "./delivery.ts";
import { Drivers } from "./drivers.ts";
import { FailedTurns } from "./failed_turns.ts";
import type { Identity } from "./identity.ts";
import { Keyboard } from "./keyboard.ts";
import { Notifier } from "./notifier.ts";
import { Reporter } from "./reporter.ts";
import { RuleAnswers } from "./rule_answers.ts";
import { SocketPrompts } from "./socket_prompts.ts";
import { Typist } from "./typist.ts";
import { missedProfile, UnfollowedAgent } from "./unfollowed_agent.ts";
import { UsageLimit } from "./usage_limit.ts";

/** What the other parts know of `step_keeper.ts`, which decides when a step is over. */
export interface Keeper {
  readonly held: string | undefined;
  readonly finishedWork: TurnEnd | undefined;
  follow(event: AgentEvent): AgentEvent;
}

/** What the other parts know of `turn_checkpoints.ts`, which records the checkout round each turn. */
export interface Checkpoints extends AsyncDisposable {
  /** A turn has ended, and an edit that was made now could still pass for its work. */
  readonly isBehind: boolean;
  complete(status: AgentStatus): AgentStatus;
  /** These resolve when a prompt, or a person's Enter, may go to the agent. */
  beforePrompt(): Promise<void>;
  beforeEnter(): Promise<void> | undefined;
  readonly undos: {
    /** Logs an undo that a client has carried out. */
    collect(): void;
    /** `prompt`, with a note of the undos that the agent has not heard of. */
    withNote(prompt: string): string;
  };
}

/** What the other parts know of `setup.ts`, which prepares a new worktree. */
export interface Preparation {
  /** No message may be typed yet. */
  readonly isPending: boolean;
  complete(status: AgentStatus): AgentStatus;
  inspect(inbox: Inbox): void;
}

export interface HostContext {
  readonly spec: HostSpec;
  readonly identity: Identity;
  readonly child: Child;
  readonly keyboard: Keyboard;
  readonly clients: Clients;
  readonly delivery: Delivery;
  readonly failedTurns: FailedTurns;
  readonly usageLimit: UsageLimit;
  readonly budget: Budget;
  readonly socketPrompts: SocketPrompts;
  /** These three are set if an agent's turns are followed. */
  readonly reporter: Reporter | undefined;
  readonly gate: AnswerGate | undefined;
  readonly rules: RuleAnswers | undefined;
  readonly notifier: Notifier;
  readonly drivers: Drivers;
  /** Set for a flow step that runs an agent. */
  keeper?: Keeper;
  /** Set in a worktree whose set-up has yet to pass. */
  setup?: Preparation;
  checkpoints?: Checkpoints;
  /** Must return before anyone gets a way to write. It throws if a flow step cannot be marked. */
  markDriven(): void;
  /** Takes up or holds the turn that a crash has cut short. `halfTyped` is a message's id. */
  afterCrash(halfTyped?: string): void;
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
  const keyboard = new Keyboard(
    child,
    (who) => reporter?.typed(who),
    () => context.checkpoints?.beforeEnter(),
  );
  const clients: Clients = new Clients(child, () => ({
    type: "status",
    size: child.screen.size,
    restarting: child.restarting,
    inbox: delivery.status,
    held: context.keeper?.held,
  }));
  const socketPrompts = new SocketPrompts((event) => clients.agentEvent(event));
  const reporter: Reporter | undefined = spec.agent && new Reporter({
    spec,
    agent: spec.agent,
    session: identity.id,
    broadcast: (event) => socketPrompts.broadcast(event),
    complete: (status): AgentStatus =>
      [context.checkpoints, failedTurns, usageLimit, budget, rules, context.setup]
        .reduce((sofar, part) => part?.complete(sofar) ?? sofar, status),
  });
  const gate = reporter && new AnswerGate(reporter, child);
  const rules = reporter && gate && new RuleAnswers({ spec, reporter, gate, warn });
  const watched = (): boolean => [...clients.members].some(({ feed }) => feed);
  const notifier = new Notifier({ spec, watched, warn });
  reporter?.listeners.push((event, touched) => {
    notifier.see(event, touched);
    if (event.type === "prompt") usageLimit.turnBegan(touched.turn!);
    if (touched.turn?.result && (event.type === "end" || event.type === "tokens")) budget.recount();
    if (event.type !== "end" || !touched.turn) return;
    failedTurns.turnEnded(touched.turn);
    if (event.interrupted && child.restarting) afterCrash();
  });
  let marked = !spec.step;
  const markDriven = (): void => {
    if (!marked) writeDriveMark(spec.dir);
    marked = true;
  };
  const delivery: Delivery = new Delivery({
    dir: spec.dir,
    recipient: reporter
      ? agentRecipient(child, reporter, (text) => context.checkpoints?.undos.withNote(text) ?? text)
      : plainRecipient(spec, child, keyboard, warn),
    beforeTyping: ({ from }) => from?.kind === "flow" ? undefined : markDriven(),
    isHeld: () => context.setup?.isPending || budget.isHolding,
    inspect(inbox): void {
      context.setup?.inspect(inbox);
      usageLimit.inspect(inbox);
      for (const turn of socketPrompts.ids) {
        if (inbox.stateOf(turn) === "dropped") {
          socketPrompts.withdraw(turn, { result: "cancelled" });
        }
      }
    },
    wake: spec.wake,
    changed(): void {
      clients.statusChanged();
      reporter?.statusChanged();
    },
    warning: warn,
  });
  const budget = new Budget({
    dataDir: dataDirOf(spec.dir, spec.name),
    name: spec.name,
    changed(): void {
      reporter?.statusChanged();
      delivery.poke();
    },
    warn,
  });
  const usageLimit: UsageLimit = new UsageLimit(delivery, reporter);
  const failedTurns: FailedTurns = new FailedTurns(
    delivery,
    usageLimit,
    (failure) => notifier.failed(failure),
  );
  const afterCrash = (halfTyped?: string): void => {
    if (!reporter || !child.agent) return;
    const { remembers } = child.agent;
    const last = reporter.turns.lastSubmitted;
    failedTurns.afterCrash({ last, halfTyped, remembers, wake: spec.wake });
  };
  const dropUntyped = (): void => {
    const error = child.agentError ?? "its host went away";
    for (const turn of socketPrompts.ids) {
      socketPrompts.withdraw(turn, { result: "failed", error, interrupted: true });
    }
    delivery.dropTransient();
  };
  const parts = { child, keyboard, clients, delivery, reporter, notifier, drivers: new Drivers() };
  const ofTurns = {
    failedTurns,
    usageLimit,
    budget,
    socketPrompts,
    gate,
    rules,
    afterCrash,
    dropUntyped,
  };
  const context: HostContext = { spec, identity, ...parts, ...ofTurns, markDriven, warn };
  return context;
}

/** Loads the turn driver, if the spec asks for one, and gives it the child. */
export async function addAgent(
  context: HostContext,
  finish: (end: TurnEnd) => void,
): Promise<Agent | undefined> {
  const { spec, identity, child, keyboard, delivery, reporter, gate, keeper, warn } = context;
  if (!spec.agent || !reporter || !gate) return undefined;
  const port: AgentPort = {
    spec: spec.agent,
    command: spec.command,
    dir: spec.dir,
    session: identity.id,
    name: spec.name,
    cwd: spec.cwd,
    env: child.env,
    screen: child.screen,
    write: async (text) => void await child.write(encode(text)),
    drafting: () => keyboard.drafting,
    clearDraft: () => keyboard.clearDraft(),
    holdKeys: () => keyboard.hold(),
    beforeSubmitting: () => context.checkpoints?.beforePrompt(),
    lineLimit: () => child.pty?.lineLimit,
    conversation: reporter.conversation ?? spec.agent.conversation,
    adopts: reporter.adopts || spec.agent.conversation !== undefined,
    hasHadTurns: () => reporter.hasHadTurns,
    emit(observed): void {
      const seen = gate.withVerdict(context.rules?.see(observed) ?? observed);
      if (!keeper && seen.type === "end" && seen.turn === identity.id && !seen.interrupted) {
        queueMicrotask(() => finish(seen));
        return reporter.event(seen);
      }
      const event = context.usageLimit.see(seen);
      reporter.event(keeper?.follow(event) ?? event);
    },
    logFault: () => reporter.fault,
    followUp(text): void {
      const { answerer } = gate;
      delivery.write((inbox) => inbox.addFirst(`reason-${crypto.randomUUID()}`, text, answerer));
    },
    // A flow's step has one prompt, which says all that it needs.
    holdInbox: () => spec.step ? undefined : delivery.hold(),
    readyChanged: () => delivery.poke(),
  };
  const { openAgent } = await import("../agent/open.ts");
  child.agent = await openAgent(port);
  await context.rules?.load();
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

function agentRecipient(
  child: Child,
  reporter: Reporter,
  withNote: (text: string) => string,
): Recipient {
  return {
    obstacle: () => child.agent!.ready ? undefined : "agent",
    async submit(id, text, { from, command }): Promise<Handover> {
      reporter.attribute("prompt", id, from);
      const as = command ? "command" : from?.kind === "editor" ? "listed-command" : "text";
      const submission = await child.agent!.submit(id, command ? text : withNote(text), as);
      const cancelled = reporter.turns.turn(id)?.cancelledBy === "caller";
      return submission === "uncertain" && cancelled ? "withdrawn" : submission;
    },
  };
}
