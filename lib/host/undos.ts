/** The host's part in an undo, whose files a client changes: it logs the undo, and tells the agent. */
import { PendingUndo, type UndoPlan } from "../checkpoints/pending_undo.ts";
import type { Place } from "../checkpoints/recorder.ts";
import type { EventOf } from "../protocol/events.ts";
import { LogFiles } from "../store/log_files.ts";
import { recentEvents } from "../store/turn_log.ts";
import { printable, shellQuote } from "../terminal/printable.ts";
import type { Reporter } from "./reporter.ts";

/** To a shell or a REPL that stands in for an agent, what follows this is a comment. */
const NOTE = "# Note from relaykit:";
/** A line such as `/compact` or `!ls` is not for the model. */
const NOT_FOR_THE_MODEL = /^[/!]/;

export class Undos {
  readonly #pending: PendingUndo;
  #loggedId: string | undefined;

  constructor(private readonly owner: Omit<Place, "top">, private readonly reporter: Reporter) {
    this.#pending = new PendingUndo(owner.sessionDir);
    // Once a new turn has begun, an `undo` is meant for that one.
    reporter.listeners.push(({ type }) => {
      if (type === "checkpoint" && this.#loggedId && reporter.turns.open.length > 0) this.#forget();
    });
  }

  /** Logs an undo whose files have all been written. */
  collect(): void {
    const plan = this.#readPlan();
    if (!plan?.done || plan.event.id === this.#loggedId) return;
    this.#loggedId = plan.event.id;
    if (!this.#pending.isLogged(plan)) this.reporter.event(plan.event, plan.by);
  }

  /** Waits for an undo that is under way, finishes one that was killed, and keeps others out. */
  async settle(): Promise<Disposable> {
    const lock = await this.#pending.lock();
    try {
      const plan = this.#pending.read();
      if (plan && !plan.done) {
        await (await import("../checkpoints/undo.ts")).finishUndo(this.owner, plan);
      }
      this.collect();
    } catch {
      // It stays pending, and the next `undo` says what is wrong.
    }
    return lock;
  }

  /** `prompt`, with a note of the undos that the agent has not heard of. */
  withNote(prompt: string): string {
    const untold = NOT_FOR_THE_MODEL.test(prompt) ? [] : this.#untold();
    if (untold.length === 0) return prompt;
    const gap = prompt.includes("\n") ? "\n\n" : "  ";
    const last = "Read those files again before you rely on them.";
    return `${prompt.trimEnd()}${gap}${NOTE} ${untold.map(sentenceFor).join(" ")} ${last}`;
  }

  #readPlan(): UndoPlan | undefined {
    try {
      return this.#pending.read();
    } catch {
      return undefined; // The next `undo` says that it is damaged.
    }
  }

  #forget(): void {
    if (this.#readPlan()?.event.id === this.#loggedId) this.#pending.remove();
    this.#loggedId = undefined;
  }

  /** Those since the last prompt that could carry a note, less any that cancel out. Oldest first. */
  #untold(): EventOf<"undo">[] {
    using files = new LogFiles(this.owner.sessionDir);
    const untold = new Map<number, EventOf<"undo">>();
    const found = [];
    for (const event of recentEvents(files, /^\{"type":"(undo|prompt)"/, () => Infinity)) {
      if (event.type === "undo") found.unshift(event);
      else if (event.type === "prompt" && event.by === "caller") {
        if (!NOT_FOR_THE_MODEL.test(event.text)) break;
      }
    }
    for (const event of found) if (!untold.delete(event.of)) untold.set(event.of, event);
    return [...untold.values()].filter(({ count }) => count > 0);
  }
}

function sentenceFor({ of, redo, files, count }: EventOf<"undo">): string {
  const names = files.map((path) => shellQuote(printable(path))).join(", ");
  const more = count > files.length ? ` and ${count - files.length} more` : "";
  const how = redo ? "had been undone and are now back" : "were undone on purpose";
  return `the changes that you made for prompt ${of} ${how}, in ${names}${more}.`;
}
