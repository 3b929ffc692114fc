/** One session's host: the child, its socket and its inbox, from the lock to the outcome. */
import { messageOf } from "../failure.ts";
import type { HostSpec } from "../protocol/host_spec.ts";
import { onDoorbell } from "../store/lock.ts";
import type { Outcome } from "../store/outcome.ts";
import { takeStopRequest } from "../store/stop.ts";
import { type EndRequest, runToEnd } from "./ending.ts";
import { chooseIdentity, lockSession, publishIdentity } from "./identity.ts";
import { Listener } from "./listener.ts";
import { Reception } from "./reception.ts";
import { addAgent, buildStage } from "./stage.ts";

/** A running host. */
export interface Host {
  readonly id: string;
  readonly socket: string;
  /** Resolves when everything is closed: to the outcome, or `undefined` after an interruption. */
  readonly done: Promise<Outcome | undefined>;
  /** Ends the session. */
  stop(): void;
  /** Ends this host and its child, and leaves the session for another host to carry on. */
  interrupt(): void;
}

/** Starts a host in this process. Resolves once the child runs and the socket accepts. */
export async function startHost(spec: HostSpec, warn: (message: string) => void): Promise<Host> {
  await using resources = new AsyncDisposableStack();
  resources.use(await lockSession(spec));
  const identity = chooseIdentity(spec);
  const asked = Promise.withResolvers<EndRequest>();
  const stage = buildStage(spec, identity, warn);
  const { child, delivery } = stage;
  resources.use(child);
  resources.use(await addAgent(stage, (turn) => asked.resolve({ reason: "turn", turn })));

  const launch = await child.prepare(identity.epoch > 1);
  const reception = new Reception(stage);
  const listener = resources.use(new Listener(identity.socket, (to) => reception.receive(to)));
  resources.use(reception);
  await listener.bind().catch((error) => {
    if (!spec.step) throw error;
    warn(`${messageOf(error)}; the step runs without a socket`);
  });
  if (spec.record) child.record(spec.record);
  delivery.recover(identity.epoch > 1);
  publishIdentity(spec, identity, launch.command);
  const exited = child.start(launch);
  const text = spec.agent?.prompt;
  if (text !== undefined) {
    child.agent?.handle({ type: "prompt", turn: identity.id, text }, () => {});
  }

  const answerDoor = (): void => {
    if (takeStopRequest(spec.dir)) asked.resolve({ reason: "stopped" });
    delivery.poke();
    listener.bind().catch((error) => spec.step || warn(messageOf(error)));
  };
  resources.use(onDoorbell(answerDoor));
  answerDoor();
  if (spec.timeoutMs !== undefined) {
    const timer = setTimeout(() => asked.resolve({ reason: "timeout" }), spec.timeoutMs);
    resources.defer(() => clearTimeout(timer));
  }
  return {
    id: identity.id,
    socket: identity.socket,
    done: runToEnd(stage, exited, asked.promise, resources.move()),
    stop: () => asked.resolve({ reason: "stopped" }),
    interrupt: () => asked.resolve({ reason: "interrupted" }),
  };
}
