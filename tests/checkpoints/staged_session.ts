/** A session without processes: a host's own log and checkpoints, round turns that are scripts. */
import { openSessions } from "../../lib/client/open.ts";
import { Reporter } from "../../lib/host/reporter.ts";
import { TurnCheckpoints } from "../../lib/host/turn_checkpoints.ts";
import { listenToBell } from "../../lib/store/bell.ts";
import { sessionDir } from "../../lib/store/layout.ts";
import { takeLock } from "../../lib/store/lock.ts";
import { writeRecord } from "../../lib/store/record.ts";

export class StagedSession {
  #held = new AsyncDisposableStack();

  /** Starts the session `name` in the directory `cwd` of a `Checkout`. */
  static async start(checkout, name = "a", cwd = checkout.top) {
    const staged = new StagedSession(checkout, name, cwd);
    const dir = sessionDir(checkout.dataDir, name);
    staged.#held.use(await takeLock(dir));
    staged.#held.use(listenToBell(dir, () => staged.checkpoints.undos.collect()));
    staged.#held.use(staged.checkpoints);
    staged.session = await (await openSessions({ dataDir: checkout.dataDir })).open(name);
    return staged;
  }

  constructor(checkout, name, cwd) {
    const dir = sessionDir(checkout.dataDir, name);
    const id = crypto.randomUUID();
    const spec = { name, dir, cwd, command: ["agent"] };
    Deno.mkdirSync(dir, { recursive: true });
    const record = { id, epoch: 1, socket: "", agent: "claude", step: false };
    writeRecord(dir, { ...spec, ...record, startedAt: Date.now() });
    this.checkout = checkout;
    this.reporter = new Reporter({
      spec,
      agent: { profile: "claude" },
      session: id,
      broadcast() {},
      complete: (status) => status,
    });
    const warn = (message) => {
      throw new Error(message);
    };
    this.checkpoints = new TurnCheckpoints({ spec, warn, keyboard: {} }, this.reporter);
    this.emit({ type: "status", state: "idle" });
  }

  emit(event, from) {
    this.reporter.event(event, from);
  }

  /** `work` is a script, or a function that gets the turn's id. Resolves when all is logged. */
  async turn(work, prompt = "do it") {
    const turn = crypto.randomUUID();
    this.emit({ type: "prompt", turn, text: prompt, by: "caller" });
    await this.checkpoints.beforePrompt();
    this.emit({ type: "turn", turn, state: "submitted" });
    if (typeof work === "function") await work(turn);
    else this.checkout.sh(work, this.reporter.turns.directory);
    const logged = this.next(({ moment }) => moment === "after");
    this.emit({ type: "end", turn, result: "finished", reply: "Done.", source: "exact" });
    await logged;
  }

  /** Resolves at the next event that passes `test`. */
  next(test) {
    return new Promise((resolve) => {
      this.reporter.listeners.push((event) => test(event) && resolve(event));
    });
  }

  [Symbol.asyncDispose]() {
    return this.#held.disposeAsync();
  }
}
