/**
 * Runs the set-up command of a new worktree, and lets no prompt through until it has passed. A
 * failure is held like a failed turn: `inbox retry` runs it again, and `inbox flush` does without.
 */
import { encode } from "../bytes.ts";
import { messageOf } from "../failure.ts";
import { checkoutOf } from "../git/branch.ts";
import { join } from "../path.ts";
import type { AgentStatus } from "../protocol/agent_messages.ts";
import type { Inbox } from "../store/inbox.ts";
import type { FailedTurn } from "../store/inbox_failures.ts";
import { runShellCommand } from "../tasks/shell_command.ts";
import { readTask, SETUP_ID, SETUP_LOG, type Task, writeTask } from "../tasks/task.ts";
import { printable } from "../terminal/printable.ts";
import type { HostContext, Preparation } from "./context.ts";

const MAX_LOG_BYTES = 16 << 20;
/** Each change of the status is an event in the log. */
const PROGRESS_MS = 1000;
const QUOTED_LENGTH = 200;

export class Setup implements Preparation, Disposable {
  readonly #closed = new AbortController();
  /** It is `failed` only once the inbox knows. */
  #state: "running" | "failed" | "over" = "running";
  #failure: FailedTurn | undefined;
  #progress = "";

  constructor(
    private readonly context: HostContext,
    private readonly worktree: string,
    private readonly task: Task,
  ) {}

  get isPending(): boolean {
    return this.#state !== "over";
  }

  start(): void {
    this.context.delivery.write((inbox) => {
      if (inbox.summary().failed?.id === SETUP_ID) inbox.failures.release();
      inbox.move(SETUP_ID, ["queued", "stranded"], "dropped");
    }, false);
    this.#run();
  }

  complete(status: AgentStatus): AgentStatus {
    const isAtRest = ["starting", "idle", "failed"].includes(status.state);
    if (this.#state !== "running" || !isAtRest) return status;
    return {
      ...status,
      state: "starting",
      reason: undefined,
      waiting: `setting up: ${this.#progress}`,
    };
  }

  inspect(inbox: Inbox): void {
    if (this.#state !== "failed") return;
    const { failed, pending, behindFailure } = inbox.summary();
    if (inbox.stateOf(SETUP_ID) === "queued") {
      inbox.move(SETUP_ID, ["queued"], "dropped");
      this.#run();
    } else if (!failed) this.#finish();
    // Unlike a failed turn, it also holds what is sent afterwards.
    else if (pending !== behindFailure) inbox.failures.add(this.#failure!);
  }

  /** Ends the command, and whatever it has left running, such as a development server. */
  [Symbol.dispose](): void {
    this.#closed.abort();
  }

  async #run(): Promise<void> {
    const { spec, child, delivery, reporter, notifier } = this.context;
    const command = this.task.setup!;
    const logPath = join(spec.dir, SETUP_LOG);
    this.#state = "running";
    this.#progress = lastLineOf(command);
    let tail = "";
    const timer = setInterval(() => {
      this.#progress = lastLineOf(tail) || this.#progress;
      reporter?.statusChanged();
    }, PROGRESS_MS);
    const ending = await Promise.try(() => {
      Deno.writeTextFileSync(logPath, "", { mode: 0o600 });
      let size = 0;
      return runShellCommand(command, {
        cwd: this.worktree,
        env: { ...child.env, RELAYKIT_SOURCE: checkoutOf(this.task.from) ?? this.task.from },
        signal: this.#closed.signal,
        output(text): void {
          tail = (tail + text).slice(-10 * QUOTED_LENGTH);
          if (size <= MAX_LOG_BYTES) size += append(logPath, text);
        },
      });
    }).catch((error) => `could not run: ${messageOf(error)}`);
    clearInterval(timer);
    if (this.#closed.signal.aborted) return;
    if (!ending) {
      this.#finish();
      return reporter?.statusChanged();
    }
    const said = lastLineOf(tail);
    const error = `the set-up ${ending}${said && ` (${said})`}; its output is in ${logPath}`;
    const failure = this.#failure = { id: SETUP_ID, error, prompt: command };
    delivery.write((inbox) => {
      inbox.failures.add(failure);
      this.#state = "failed";
    });
    notifier.failed(failure);
  }

  #finish(): void {
    const { worktree, context } = this;
    try {
      writeTask(worktree, { ...readTask(worktree) ?? this.task, isSetUp: true });
    } catch (error) {
      context.warn(`${messageOf(error)}; the next restart will run the set-up again`);
    }
    this.#state = "over";
    context.delivery.poke();
  }
}

/** Gives how many bytes it was. On a full disk the command goes on, unlogged. */
function append(path: string, text: string): number {
  const bytes = encode(text);
  try {
    Deno.writeFileSync(path, bytes, { append: true });
  } catch {
    // The status still has its last line.
  }
  return bytes.length;
}

function lastLineOf(output: string): string {
  // deno-lint-ignore no-control-regex
  const lines = output.replace(/\x1b\[[0-?]*[ -/]*[@-~]/g, "").trim().split(/[\r\n]/);
  return printable(lines.at(-1)!.trim().slice(0, QUOTED_LENGTH).toWellFormed());
}
