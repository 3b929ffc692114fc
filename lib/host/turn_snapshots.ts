/** Takes snapshots of an agent's checkout round each turn, for `relaykit diff`. */
import { messageOf } from "../failure.ts";
import { Snapshotter } from "../git/snapshot.ts";
import type { AgentEvent } from "../protocol/agent_messages.ts";
import { appendMark, type Mark, snapshotStore } from "../store/snapshot_marks.ts";
import { readLogSpan } from "../store/turn_log.ts";
import { within } from "../wait.ts";

/** The most that a prompt waits for its snapshot. Past this, the one before stands in. */
const PROMPT_WAIT_MS = 200;
/** The most that the last snapshot delays the end of a host. */
const END_WAIT_MS = 1500;
/** Enough to say that files were left out, and which kind. */
const MAX_NAMED_FILES = 20;

type Result = Pick<Mark, "tree" | "error" | "skipped">;

export class TurnSnapshots implements AsyncDisposable {
  readonly #snapshotter: Snapshotter;
  readonly #conversation: number;
  /** The newest snapshot that is complete, and the newest that was asked for. */
  #complete: Result | undefined;
  #newest: Promise<Result>;
  #waiting: Promise<Result> | undefined;
  #unfinished = 0;
  #drafting = false;
  /** Callers' turns with no snapshot yet. It is taken while the agent draws the pasted prompt. */
  readonly #unmarked = new Set<string>();

  /** `top` is the checkout's top directory. The log must have been opened. */
  constructor(private readonly dir: string, top: string) {
    this.#snapshotter = new Snapshotter(top, snapshotStore(dir));
    this.#conversation = readLogSpan(dir).start;
    this.#newest = Promise.resolve({});
    this.#take().then((result) => this.#mark({ moment: "start", ...result }));
  }

  /** Gives a snapshot a moment to finish before a prompt is submitted. */
  async beforePrompt(): Promise<void> {
    await within(PROMPT_WAIT_MS, this.#take());
    for (const turn of this.#unmarked) this.#markBefore(turn);
  }

  see(event: AgentEvent): void {
    if (event.type === "status") {
      // A person's turn is known only once it has begun, so its snapshot is taken as they type.
      if (event.draft && !this.#drafting) this.#take();
      this.#drafting = event.draft === true;
    } else if (event.type === "prompt") {
      if (event.by === "caller") this.#unmarked.add(event.turn);
      else this.#markBefore(event.turn);
    } else if (event.type === "end") {
      if (this.#unmarked.has(event.turn)) this.#markBefore(event.turn);
      this.#take().then((result) => this.#mark({ moment: "after", turn: event.turn, ...result }));
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const result = await within(END_WAIT_MS, this.#take());
    if (result) this.#mark({ moment: "end", ...result });
  }

  #markBefore(turn: string): void {
    this.#unmarked.delete(turn);
    const late = this.#unfinished > 0 || undefined;
    const mark = (result: Result): void => this.#mark({ moment: "before", turn, late, ...result });
    if (this.#complete) mark(this.#complete);
    else this.#newest.then(mark);
  }

  /** A snapshot that begins after this call. Calls that come before it begins share it. */
  #take(): Promise<Result> {
    if (this.#waiting) return this.#waiting;
    this.#unfinished++;
    return this.#newest = this.#waiting = this.#newest.then(async () => {
      this.#waiting = undefined;
      const result = await this.#snapshotter.take().then(
        ({ tree, skipped }): Result => ({ tree, skipped: skipped.slice(0, MAX_NAMED_FILES) }),
        (error): Result => ({ error: messageOf(error) }),
      );
      this.#unfinished--;
      return this.#complete = result;
    });
  }

  #mark(mark: Omit<Mark, "conversation">): void {
    try {
      appendMark(this.dir, { conversation: this.#conversation, ...mark });
    } catch {
      // On a full disk the turn has no snapshot, which `diff` says.
    }
  }
}
