/**
 * `checkpoints/undo.json` in a session's directory: an undo that has been decided on. It is written
 * before the first file is touched, and removed once the log has the undo. Whoever finds it after a
 * kill finishes the job.
 */
import * as z from "../deps/zod.ts";
import { exists } from "../files.ts";
import { join } from "../path.ts";
import { ActorSchema } from "../protocol/events.ts";
import { UndoEvent } from "../protocol/undo.ts";
import { LogFiles } from "../store/log_files.ts";
import { discard, type Format, readStored, writeStored } from "../store/stored.ts";
import { recentEvents } from "../store/turn_log.ts";
import { CHECKPOINTS } from "./store.ts";

const Plan = z.object({
  event: UndoEvent,
  by: ActorSchema,
  notes: z.array(z.string()),
  /** Every file has been written. */
  done: z.boolean(),
});
export type UndoPlan = z.infer<typeof Plan>;
const FORMAT: Format<UndoPlan> = { what: "unfinished undo", version: 1, schema: Plan };

export class PendingUndo {
  readonly #path: string;

  constructor(private readonly sessionDir: string) {
    this.#path = join(sessionDir, CHECKPOINTS, "undo.json");
  }

  /** An undo holds this throughout, and a host for each checkpoint, which a prompt waits for. */
  async lock(): Promise<Disposable> {
    const dir = join(this.sessionDir, CHECKPOINTS);
    if (!exists(dir)) Deno.mkdirSync(dir, { mode: 0o700 });
    const lock = Deno.openSync(dir);
    if (!lock.tryLockSync(true)) await lock.lock(true);
    return lock;
  }

  read(): UndoPlan | undefined {
    return exists(this.#path) ? readStored(this.#path, FORMAT) : undefined;
  }

  write(plan: UndoPlan): void {
    writeStored(this.#path, FORMAT, plan);
  }

  remove(): void {
    discard(this.#path);
  }

  isLogged({ event: { id } }: UndoPlan): boolean {
    using files = new LogFiles(this.sessionDir);
    // No turn begins while an undo is under way, so it is the last one in the log.
    const [last] = recentEvents(files, /^\{"type":"undo"/, () => Infinity);
    return last?.type === "undo" && last.id === id;
  }
}
