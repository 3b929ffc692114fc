/** One session's host: the child, its socket and its inbox, from the lock to the outcome. */
import { messageOf } from "../failure.ts";
import type { HostSpec } from "../protocol/host_spec.ts";
import type { TurnEnd } from "../protocol/turn_end.ts";
import { listenToBell } from "../store/bell.ts";
import { clearBlocked } from "../store/blocked.ts";
import { dataDirOf, sessionFile } from "../store/layout.ts";
import type { Outcome } from "../store/outcome.ts";
import { takeStopRequest } from "../store/stop.ts";
import { discard } from "../store/stored.ts";
import { readTask, worktreeAround } from "../tasks/task.ts";
import { describeEnding } from "../wire/messages.ts";
import { type EndRequest, runToEnd } from "./ending.ts";
import { chooseIdentity, lockSession, publishIdentity } from "./identity.ts";
import { Listener } from "./listener.ts";
import { settleProgram } from "./program.ts";
import { Reception } from "./reception.ts";
import { addAgent, buildContext, type HostContext } from "./context.ts";
import { StepKeeper } from "./step_keeper.ts";
import { watchForWaiting } from "./waiting_step.ts";

/** How often a host checks, unasked, that its directory is still there. */
const UPKEEP_MS = 2000;

/** A running host. */
export interface Host {
  readonly id: string;
  readonly socket: string;
  /** Resolves when everything is closed: to the outcome, or `undefined` after an interruption. */
  readonly done: Promise<Outcome | undefined>;
  /** Waits a moment for the program to get going. Says whether it has ended for good instead. */
  endsAtOnce(): Promise<boolean>;
  /** Ends the session. */
  stop(): void;
  /** Ends this host and its child, and leaves the session for another host to carry on. */
  interrupt(): void;
}

/** Starts a host in this process. Resolves once the child runs and the socket accepts. */
export async function startHost(given: HostSpec, warn: (message: string) => void): Promise<Host> {
  await using resources = new AsyncDisposableStack();
  const lock = resources.use(await lockSession(given));
  const settled = await settleProgram(given, warn);
  const identity = chooseIdentity(settled);
  const inTree = settled.agent?.delegate || settled.labels?.parentId;
  const delegation = inTree ? await import("./delegation.ts") : undefined;
  const spec = delegation?.equipLead(settled, identity, warn) ?? settled;
  clearBlocked(spec.dir);
  // An earlier agent's status must not pass for this program's.
  discard(sessionFile(spec.dir, "agent.json"));
  const asked = Promise.withResolvers<EndRequest>();
  const context = buildContext(withOwnName(spec), identity, warn);
  const { child, delivery } = context;
  resources.use(child);
  resources.use(context.notifier);
  const finish = (turn: TurnEnd): void => asked.resolve({ reason: "turn", turn });
  if (spec.step && spec.agent?.prompt !== undefined) {
    context.keeper = resources.use(new StepKeeper(context, finish));
  }
  resources.use(await addAgent(context, finish));
  /** A step that is only waiting for its driver keeps its result, however it comes to end. */
  const keepFinishedWork = (): void => {
    const turn = context.keeper?.finishedWork;
    if (turn) finish(turn);
  };

  const launch = await child.prepare(identity.epoch > 1);
  const reception = new Reception(context);
  const listener = resources.use(new Listener(identity.socket, (to) => reception.receive(to)));
  resources.use(reception);
  await listener.bind().catch((error) => {
    if (!spec.step) throw error;
    warn(`${messageOf(error)}; the step runs without a socket`);
  });
  if (spec.record) child.record(spec.record);
  const halfTyped = delivery.recover(identity.epoch > 1);
  if (identity.epoch > 1) context.afterCrash(halfTyped);
  await queueFirstPrompt(context);
  publishIdentity(spec, identity, launch.command);
  await context.budget.set(spec.agent?.budget);
  resources.use(await addCheckpoints(context));
  resources.use(await startSetup(context));
  const stop = (): void => asked.resolve({ reason: "stopped" });
  resources.use(await delegation?.startDelegation(spec, identity, stop, warn));
  const exited = child.start(launch).finally(keepFinishedWork);
  resources.defer(() => context.dropUntyped());
  if (spec.step && !spec.agent) resources.use(watchForWaiting(spec.dir, child, context.keyboard));

  const upkeep = async (): Promise<void> => {
    context.reporter?.retryWrites();
    context.usageLimit.checkClock();
    // On a file system that has no pipes, nobody can ring.
    if (!bell) delivery.poke();
    // Nothing could find or stop a host whose directory is gone.
    const findable = await lock.keep(identity.id);
    if (!findable || takeStopRequest(spec.dir)) stop();
  };
  const answerRing = async (): Promise<void> => {
    await upkeep();
    context.checkpoints?.undos.collect();
    delivery.poke();
    if (lock.inPlace) await listener.bind().catch((error) => spec.step || warn(messageOf(error)));
  };
  const bell: AsyncDisposable | undefined = resources.use(listenToBell(spec.dir, answerRing));
  resources.adopt(setInterval(upkeep, UPKEEP_MS), clearInterval);
  answerRing();
  if (spec.timeoutMs !== undefined) {
    const timer = setTimeout(() => {
      keepFinishedWork();
      asked.resolve({ reason: "timeout" });
    }, spec.timeoutMs);
    resources.defer(() => clearTimeout(timer));
  }
  return {
    id: identity.id,
    socket: identity.socket,
    done: runToEnd(context, exited, asked.promise, resources.move())
      .then((outcome) => tellOfDeath(context, outcome).then(() => outcome)),
    endsAtOnce: () => child.endsAtOnce(),
    stop,
    interrupt: () => asked.resolve({ reason: "interrupted" }),
  };
}

/** Records what each of an agent's turns changes. */
async function addCheckpoints(context: HostContext): Promise<AsyncDisposable | undefined> {
  if (!context.reporter) return undefined;
  const { TurnCheckpoints } = await import("./turn_checkpoints.ts");
  return context.checkpoints = new TurnCheckpoints(context, context.reporter);
}

/** Runs the set-up of the worktree that was made for this session, unless that has been done. */
async function startSetup(context: HostContext): Promise<Disposable | undefined> {
  const { dir, name, cwd } = context.spec;
  const worktree = worktreeAround(dataDirOf(dir, name), cwd);
  const task = worktree ? readTask(worktree) : undefined;
  if (!worktree || !task?.setup || task.isSetUp || task.session !== name) return undefined;
  const setup = context.setup = new (await import("./setup.ts")).Setup(context, worktree, task);
  setup.start();
  return setup;
}

/** A failed step is its flow's business, and a clean exit or a stop is no news. */
async function tellOfDeath(
  { spec, notifier }: HostContext,
  outcome: Outcome | undefined,
): Promise<void> {
  if (spec.step) return;
  if (!outcome) await notifier.died("lost its host, which was told to end");
  else if (outcome.reason === "exited" && outcome.code !== 0) {
    await notifier.died(describeEnding(outcome));
  }
}

/** Lets the program find its own session, and the others beside it. */
function withOwnName(spec: HostSpec): HostSpec {
  const own = { RELAYKIT_SESSION: spec.name, RELAYKIT_DATA_DIR: dataDirOf(spec.dir, spec.name) };
  return { ...spec, env: { ...own, ...spec.env } };
}

/** Queues the one turn that a session was started for, under the session's own id. */
async function queueFirstPrompt({ spec, identity, delivery }: HostContext): Promise<void> {
  const text = spec.agent?.prompt;
  if (text === undefined) return;
  const from = spec.step ? { kind: "flow", name: spec.name.split("/")[0] } as const : undefined;
  await delivery.enqueue(identity.id, text, { from, transient: true });
}
