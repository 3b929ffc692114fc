/** The host's part in an undo, whose files a client changes: it logs the undo, and tells the agent. */
import { PendingUndo, type UndoPlan } from "../checkpoints/pending_undo.ts";
import type { Place } from "../checkpoints/recorder.ts";
import type { Reporter } from "./reporter.ts";
import type { UndoNotes } from "./undo_notes.ts";

export class Undos {
  readonly #pending: PendingUndo;
  #loggedId: string | undefined;

  constructor(
    private readonly owner: Omit<Place, "top">,
    private readonly reporter: Reporter,
    private readonly notes: UndoNotes,
  ) {
    this.#pending = new PendingUndo(owner.sessionDir);
    // Once a new turn has begun, an `undo` is meant for that one.
    reporter.listeners.push((event) => {
      notes.see(event);
      const isInTurn = event.type === "checkpoint" && reporter.turns.open.length > 0;
      if (isInTurn && this.#loggedId) this.#forget();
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
    return this.notes.addTo(prompt);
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
}
