/** Wires together the parts of a host that its clients work with. */
import type { Agent, AgentPort } from "../agent/agent.ts";
import { encode } from "../bytes.ts";
import { writeDriveMark } from "../session/drive_mark.ts";
import type { HostSpec } from "../session/host_spec.ts";
import type { TurnEnd } from "../wire/turn_end.ts";
import { Audience } from "./audience.ts";
import { Child } from "./child.ts";
import { Delivery, type Recipient } from "./delivery.ts";
import type { Identity } from "./identity.ts";
import { Keyboard } from "./keyboard.ts";
import { Typist } from "./typist.ts";

export interface Stage {
  readonly spec: HostSpec;
  readonly identity: Identity;
  readonly child: Child;
  readonly keyboard: Keyboard;
  readonly audience: Audience;
  readonly delivery: Delivery;
  /** Must return before anyone gets a way to write. It throws if a flow step cannot be marked. */
  markDriven(): void;
  warn(message: string): void;
}

export function buildStage(spec: HostSpec, identity: Identity, warn: Stage["warn"]): Stage {
  const child = new Child(spec, identity.id, {
    output: () => audience.outputArrived(),
    crashed: () => audience.statusChanged(),
    restarted(): void {
      keyboard.clearDraft();
      delivery.childRestarted();
      audience.statusChanged();
    },
    warning: warn,
  });
  const keyboard = new Keyboard(child);
  const audience: Audience = new Audience(child, () => ({
    type: "status",
    size: child.screen.size,
    restarting: child.restarting,
    inbox: delivery.status,
  }));
  let marked = !spec.step;
  const markDriven = (): void => {
    if (!marked) writeDriveMark(spec.dir);
    marked = true;
  };
  const delivery = new Delivery({
    dir: spec.dir,
    recipient: spec.agent ? agentRecipient(child) : new Typist(child, keyboard),
    beforeTyping: markDriven,
    wake: () => spec.wake ?? child.agent?.interruptedTurnWake(),
    changed: () => audience.statusChanged(),
    warning: warn,
  });
  return { spec, identity, child, keyboard, audience, delivery, markDriven, warn };
}

/** Loads the turn driver, if the spec asks for one, and gives it the child. */
export async function addAgent(
  { spec, identity, child, keyboard, audience, delivery }: Stage,
  finish: (end: TurnEnd) => void,
): Promise<Agent | undefined> {
  if (!spec.agent) return undefined;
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
    lineLimit: () => child.pty?.lineLimit,
    emit: (event) => audience.agentEvent(event),
    readyChanged: () => delivery.poke(),
    finish,
  };
  const { openAgent } = await import("../agent/open.ts");
  return child.agent = await openAgent(port);
}

function agentRecipient(child: Child): Recipient {
  return {
    obstacle: () => child.agent!.ready ? undefined : "agent",
    submit: (id, text) => child.agent!.submit(id, text),
  };
}
