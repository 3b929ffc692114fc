/** One machine's sessions, kept up to date. Nothing here ever makes the screen wait. */
import type { Whereabouts } from "../client/command_line.ts";
import { type OpenRequest, requestOf, stepRequest } from "../client/requests.ts";
import type { Sessions, StepQuestion } from "../client/session.ts";
import { messageOf } from "../failure.ts";
import type { ActiveRun } from "../protocol/active_run.ts";
import type { Listed } from "../protocol/session_info.ts";
import { pause, within } from "../wait.ts";

/** Human steps and runs have no session to watch, so they are asked for. That also tests the link. */
const QUESTIONS_MS = 1000;
const SILENT_MS = 4000;
const FIRST_RETRY_MS = 2000, MAX_RETRY_MS = 30_000;

/** A line of the list: a session, a human step or a flow run. */
export interface Row {
  /** Unique among all machines. */
  readonly key: string;
  /** The name, after its machine's if that is another. */
  readonly label: string;
  readonly name: string;
  readonly machine: Machine;
  readonly info?: Listed;
  readonly request?: OpenRequest;
  readonly run?: ActiveRun;
  /** For a worker, how many leads are above it in the list. */
  readonly depth?: number;
}

/** What to tell someone who asks of `row` what only a session can do. */
export function whyNoSession({ run }: Row): string {
  if (!run) return "that is a flow's question; a answers it";
  return `that is a flow's run; see 'relaykit flows status ${run.name}'`;
}

export class Machine {
  /** Why its sessions cannot be shown, while they cannot. */
  trouble: string | undefined;
  /** Set while it can be reached. */
  sessions: Sessions | undefined;
  readonly #infos = new Map<string, Listed>();
  #questions: StepQuestion[] = [];
  #runs: ActiveRun[] = [];

  constructor(
    readonly where: Whereabouts,
    private readonly open: (signal: AbortSignal) => Promise<Sessions>,
  ) {
    this.trouble = where.ssh && "connecting";
  }

  get rows(): Row[] {
    const row = (name: string, rest: Pick<Row, "info" | "request" | "run">): Row => {
      const label = this.where.ssh ? `${this.where.ssh}:${name}` : name;
      return { key: label, label, name, machine: this, ...rest };
    };
    if (this.trouble) return [];
    return [
      ...this.#questions.map((question) => row(question.name, { request: stepRequest(question) })),
      // A session may have the same name as a run.
      ...this.#runs.map((run) => row(run.name, { run })).map((each) => ({
        ...each,
        key: `${each.key}/`,
      })),
      ...this.#infos.values().map((info) => row(info.name, { info, request: requestOf(info) })),
    ];
  }

  /** Follows the machine until `signal` aborts, and reconnects when it is lost. */
  async follow(changed: () => void, signal: AbortSignal): Promise<void> {
    for (
      let retryMs = FIRST_RETRY_MS;
      !signal.aborted;
      retryMs = Math.min(2 * retryMs, MAX_RETRY_MS)
    ) {
      const lost = new AbortController();
      const either = AbortSignal.any([signal, lost.signal]);
      try {
        await using sessions = await this.open(either);
        this.#infos.clear();
        for (const info of await sessions.list()) this.#infos.set(info.name, info);
        this.sessions = sessions;
        this.trouble = undefined;
        retryMs = FIRST_RETRY_MS;
        changed();
        await Promise.all([
          this.#watch(sessions, changed, either),
          this.#ask(sessions, changed, either),
        ]);
      } catch (error) {
        this.trouble = `unreachable: ${messageOf(error)}`;
      }
      lost.abort();
      this.sessions = undefined;
      changed();
      await pause(retryMs, signal);
    }
  }

  async #watch(sessions: Sessions, changed: () => void, signal: AbortSignal): Promise<void> {
    for await (const info of sessions.watch(signal)) {
      if (info.state === "removed") this.#infos.delete(info.name);
      else this.#infos.set(info.name, info);
      changed();
    }
  }

  async #ask(sessions: Sessions, changed: () => void, signal: AbortSignal): Promise<void> {
    for (; !signal.aborted; await pause(QUESTIONS_MS, signal)) {
      const asked = Promise.all([sessions.questions(), sessions.activeRuns()]);
      if (!await within(SILENT_MS, asked)) {
        this.trouble = "unreachable: it has stopped answering";
        changed();
      }
      const news = await asked;
      const known = [this.#questions, this.#runs];
      if (!this.trouble && JSON.stringify(news) === JSON.stringify(known)) continue;
      this.trouble = undefined;
      [this.#questions, this.#runs] = news;
      changed();
    }
  }
}
