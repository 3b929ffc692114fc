/** Takes a checkpoint of the agent's checkout before and after each turn, and logs it. */
import { changedPaths } from "../checkpoints/compare.ts";
import { type Place, Recorder } from "../checkpoints/recorder.ts";
import { messageOf } from "../failure.ts";
import { statIfThere } from "../files.ts";
import { checkoutOf } from "../git/branch.ts";
import { join } from "../path.ts";
import type { AgentStatus } from "../protocol/agent_messages.ts";
import type { Checkpoint, CheckpointEvent } from "../protocol/checkpoint.ts";
import type { SessionEvent } from "../protocol/events.ts";
import { setBlocked } from "../store/blocked.ts";
import { dataDirOf } from "../store/layout.ts";
import type { TurnRecord } from "../turns/record.ts";
import { within } from "../wait.ts";
import type { Checkpoints, HostContext } from "./context.ts";
import type { Reporter } from "./reporter.ts";
import { UndoNotes } from "./undo_notes.ts";
import { Undos } from "./undos.ts";

/** The most that a prompt waits: one from the inbox, and a person's Enter with the keys behind it. */
const PROMPT_WAIT_MS = 300_000, ENTER_WAIT_MS = 5000;
/** A wait this long is shown, as what holds the session up. */
const LONG_MS = 500;
/** The most that checkpoints delay the end of a host. `stop` kills one after 10 s. */
const END_WAIT_MS = 6000;
const MAX_LOGGED_FILES = 200;

export class TurnCheckpoints implements Checkpoints {
  readonly undos: Undos;
  readonly #owner: Omit<Place, "top">;
  readonly #startedAt = Date.now();
  /** One for each checkout that the agent has worked in, and the one that it is in now. */
  readonly #recorders = new Map<string, Recorder>();
  #recorder: Recorder | undefined;
  /** Everything is done in order, so that the log has the checkpoints in order. */
  #queue: Promise<void> = Promise.resolve();
  #latest: Checkpoint | undefined;
  /** A person's turn is known only once it has begun. This was taken before their Enter went in. */
  #atEnter: Checkpoint | undefined;
  /** The turns that have ended, and whose checkpoint is still to come. */
  #endsDue = 0;
  /** How many turns have begun without waiting for a checkpoint. */
  #unawaited = 0;
  readonly #closing = Promise.withResolvers<void>();
  #isClosed = false;

  constructor(private readonly context: HostContext, private readonly reporter: Reporter) {
    const { dir, name } = context.spec;
    this.#owner = { dataDir: dataDirOf(dir, name), sessionDir: dir };
    const notes = new UndoNotes(context);
    context.keyboard.beforeDraft = (key) => notes.before(key);
    this.undos = new Undos(this.#owner, reporter, notes);
    this.#enter(checkoutOf(reporter.turns.directory));
    this.#enqueue(async () => this.#log("start", await this.#take()));
    reporter.listeners.push((event, { turn }) => this.#see(event, turn));
  }

  get isBehind(): boolean {
    return this.#endsDue > 0;
  }

  /** An agent is not at rest until its last turn's changes are recorded. */
  complete(status: AgentStatus): AgentStatus {
    return status.state === "idle" && this.isBehind ? { ...status, state: "working" } : status;
  }

  beforePrompt(): Promise<void> {
    const turn = this.reporter.turns.open.findLast(({ submitted }) => !submitted)?.id;
    return this.#waitForOne(PROMPT_WAIT_MS, (checkpoint, inexact) => {
      this.#log("before", checkpoint, { turn, inexact });
    });
  }

  beforeEnter(): Promise<void> | undefined {
    // In a turn, Enter answers a dialog or queues a prompt in the CLI.
    if (!this.#recorder || this.reporter.turns.open.length > 0) return undefined;
    return this.#waitForOne(ENTER_WAIT_MS, (checkpoint, inexact) => {
      if (checkpoint.imports) this.#log("other", checkpoint);
      this.#atEnter = inexact ? undefined : withoutImports(checkpoint);
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await within(END_WAIT_MS, this.#enqueue(async () => this.#log("end", await this.#take())));
    this.#isClosed = true;
    this.#closing.resolve();
    await Promise.all(this.#recorders.values().map((each) => each[Symbol.asyncDispose]()));
  }

  #see(event: SessionEvent, turn: TurnRecord | undefined): void {
    if (event.type === "directory") this.#enqueue(() => this.#follow(event.path, turn));
    else if (event.type === "undo") {
      this.#enqueue(async () => this.#log("other", await this.#take()));
    } else if (event.type === "prompt" && event.by !== "caller") {
      const awaited = event.by === "person" ? this.#atEnter : undefined;
      this.#atEnter = undefined;
      if (!awaited) this.#unawaited++;
      this.#enqueue(() => {
        const checkpoint = awaited ?? (this.#latest && withoutImports(this.#latest));
        this.#log("before", checkpoint, { turn: event.turn, inexact: !awaited });
      });
    } else if (event.type === "end" && turn && this.#recorder) this.#turnEnded(turn);
  }

  #turnEnded(turn: TurnRecord): void {
    const unawaited = this.#unawaited;
    this.#atEnter = undefined;
    this.#endsDue++;
    this.#enqueue(async () => {
      // A prompt that never reached the agent has no checkpoints.
      const checkpoint = turn.changes && await this.#take();
      const inexact = this.#unawaited !== unawaited;
      const paths = checkpoint &&
        await changedPaths(this.#owner, turn.changes!.before, checkpoint).catch(() => undefined);
      const named = { files: paths?.slice(0, MAX_LOGGED_FILES), fileCount: paths?.length };
      this.#endsDue--;
      if (!this.#isClosed) this.reporter.statusChanged();
      this.#log("after", checkpoint, { turn: turn.id, inexact, ...named });
    });
  }

  /**
   * Takes a checkpoint, and waits for it. If the wait ends first, the agent may be at work while it
   * is taken, so the one before it is given to `use` in its place.
   */
  async #waitForOne(
    ms: number,
    use: (checkpoint: Checkpoint, inexact: boolean) => void,
  ): Promise<void> {
    const { dir } = this.context.spec;
    let isLate = false;
    const done = this.#enqueue(async () => {
      // The agent may have run `git init`.
      if (!this.#recorder) this.#enter(checkoutOf(this.reporter.turns.directory));
      const earlier = this.#latest;
      const checkpoint = await this.#take();
      if (!checkpoint) return;
      if (!isLate || !earlier?.tree) return use(checkpoint, isLate);
      this.#log("other", checkpoint);
      use(withoutImports(earlier), true);
    });
    let isShown = false;
    const timer = setTimeout(() => setBlocked(dir, "checkpoint", isShown = true), LONG_MS);
    await within(ms, Promise.race([done, this.#closing.promise]));
    isLate = true;
    clearTimeout(timer);
    if (isShown) setBlocked(dir, "checkpoint", false);
  }

  /** Moves to the checkout that holds `directory`. `turn` was open when the agent went there. */
  async #follow(directory: string, turn: TurnRecord | undefined): Promise<void> {
    const top = checkoutOf(directory);
    // Outside any checkout, the agent can still change the one that it came from.
    if (!top || top === this.#recorder?.place.top) return;
    const left = await this.#take();
    this.#log("other", left);
    const madeAt = statIfThere(join(top, ".git"));
    const isNew = !this.#recorders.has(top) && madeAt?.isFile &&
      madeAt.mtime!.getTime() >= this.#startedAt;
    this.#enter(top);
    const now = (await this.#take())!;
    // The agent may have written there already, but a worktree that it made began as a commit.
    const created = isNew ? await this.#recorder!.asCreated(now).catch(() => undefined) : undefined;
    this.#log("other", created ?? now);
    if (!turn?.submitted && !turn?.changes) return;

    const { earlier = [], ...before } = turn.changes?.before ?? {};
    const stretches = left && before.tree !== left.tree
      ? [...earlier, { before, after: left }]
      : earlier;
    const checkpoint = { ...withoutImports(created ?? now), earlier: stretches };
    const inexact = turn.changes?.exact === false || !created;
    this.#log("before", checkpoint, { turn: turn.id, inexact });
  }

  #enter(top: string | undefined): void {
    if (!top) return;
    this.#recorder = this.#recorders.get(top) ?? new Recorder({ ...this.#owner, top });
    this.#recorders.set(top, this.#recorder);
  }

  async #take(): Promise<Checkpoint | undefined> {
    if (!this.#recorder || this.#isClosed) return undefined;
    // Without the session's directory there is no lock, and the checkpoint says what is wrong.
    using _noUndo = await this.undos.settle().catch(() => undefined);
    return this.#latest = await this.#recorder.take();
  }

  #enqueue(work: () => void | Promise<void>): Promise<void> {
    return this.#queue = this.#queue.then(work)
      .catch((error) => this.context.warn(`a checkpoint failed: ${messageOf(error)}`));
  }

  #log(
    moment: CheckpointEvent["moment"],
    checkpoint: Checkpoint | undefined,
    { inexact, ...more }: Partial<CheckpointEvent> = {},
  ): void {
    if (!checkpoint || this.#isClosed) return;
    const event = { type: "checkpoint", moment, checkpoint, ...more } as const;
    this.reporter.event({ ...event, inexact: inexact || undefined }, { kind: "host" });
  }
}

/** For logging a checkpoint again: what came in before it must count only once. */
function withoutImports({ imports: _, ...checkpoint }: Checkpoint): Checkpoint {
  return checkpoint;
}
