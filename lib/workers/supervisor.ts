/** Starts one lead's workers, and carries their results to its inbox. */
import { installedProfiles } from "../agent/profiles/installed.ts";
import { ROOMY_SIZE } from "../client/starting/new_agent.ts";
import type { Session, Sessions } from "../client/session.ts";
import * as z from "../deps/zod.ts";
import { Failure, messageOf, NameTaken } from "../failure.ts";
import type { Rules } from "../protocol/allowance.ts";
import type { Listed, SessionInfo } from "../protocol/session_info.ts";
import type { StartSpec } from "../protocol/start_spec.ts";
import { pause } from "../wait.ts";
import { workerPermissions } from "./permissions.ts";
import { reportResults, requeueResults, standingOf } from "./tasks.ts";
import {
  isWorkerOf,
  type Lead,
  MAX_DEPTH,
  MAX_WORKERS_IN_TREE,
  MAX_WORKERS_OF_LEAD,
  workerLabels,
} from "./tree.ts";

/** How soon to try again when a result could not be queued, as on a full disk. */
const RETRY_MS = 2000;

/** All that a model may choose about a worker. It chooses no command, flag or directory. */
export const WorkerRequest = z.object({
  profile: z.string(),
  model: z.optional(z.string()),
  worktree: z.optional(z.boolean()),
  /** It is for one handoff, and is of no use once whoever waits for that has gone. */
  forOneCall: z.boolean(),
});
export type WorkerRequest = z.infer<typeof WorkerRequest>;

export interface SupervisorOptions {
  /** What was added to the lead's environment. */
  readonly env?: StartSpec["env"];
  /** The lead's profile, and its arguments. */
  readonly profile?: string;
  readonly command?: readonly string[];
  /** The rules that the lead was started with, which its workers have too. */
  readonly rules?: Rules;
  warn(message: string): void;
}

export class Supervisor implements AsyncDisposable {
  readonly #closed = new AbortController();
  /** Workers start one at a time, so that the limits hold for calls that come together. */
  #starting: Promise<unknown> = Promise.resolve();
  #reporting: Promise<void> | undefined;

  constructor(
    private readonly sessions: Sessions,
    private readonly lead: Lead,
    private readonly options: SupervisorOptions,
  ) {}

  /** Takes over the workers that the lead had before a restart. */
  async resume(): Promise<void> {
    const { id, session } = this.lead;
    if (session && session.id !== id) await requeueResults(session);
    if ((await this.#workers()).length > 0) this.#reporting ??= this.#report();
  }

  start(request: WorkerRequest): Promise<Session> {
    const started = this.#starting.then(() => this.#startNow(request));
    this.#starting = started.catch(() => {});
    return started;
  }

  /** Starts and reports no more. If the lead has ended, it ends the workers too. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.#closed.abort();
    await Promise.all([this.#starting, this.#reporting]);
    const lead = await this.lead.session?.info().catch(() => undefined);
    if (lead && lead.state !== "ended") return;
    const left = (await this.#workers()).filter(({ state }) => state !== "ended");
    await Promise.allSettled(left.map(async ({ name }) => (await this.sessions.open(name)).stop()));
  }

  async #workers(): Promise<SessionInfo[]> {
    return (await this.sessions.list()).filter((row) => isWorkerOf(this.lead.id, row));
  }

  async #startNow({ profile, model, worktree, forOneCall }: WorkerRequest): Promise<Session> {
    const { sessions, lead } = this;
    if (this.#closed.signal.aborted) throw new Failure("your session is ending");
    const rows = await sessions.list();
    checkLimits(lead, rows);
    const installed = installedProfiles(lead.cwd);
    const found = installed.find(({ name }) => name === profile);
    if (!found) {
      const names = installed.map(({ name }) => name).join(", ") || "none";
      throw new Failure(`there is no installed agent "${profile}"; those here are: ${names}`);
    }
    if (model?.startsWith("-")) throw new Failure(`"${model}" is not the name of a model`);

    this.#reporting ??= this.#report();
    const leadMode = (await lead.session?.info())?.agent?.mode;
    const { mode, command, env } = workerPermissions(found, { ...this.options, mode: leadMode });
    const spec: StartSpec = {
      command,
      agent: { profile, model, mode, delegate: found.mcp !== undefined, ...this.options.rules },
      cwd: lead.cwd,
      env: { ...this.options.env, ...env },
      size: ROOMY_SIZE,
      worktree: worktree ? {} : undefined,
      labels: workerLabels(lead),
      tethered: forOneCall || !lead.session,
    };
    // The name of an ended worker is not used again, since its reply may still be wanted.
    const taken = new Set(rows.map(({ name }) => name));
    const stem = `${namePart(lead.session?.name ?? "mcp")}.${namePart(profile)}`;
    for (let number = 1;; number++) {
      const name = `${stem}-${number}`;
      try {
        if (!taken.has(name)) return await sessions.start({ ...spec, name });
      } catch (error) {
        if (!(error instanceof NameTaken)) throw error;
      }
    }
  }

  async #report(): Promise<void> {
    const { session } = this.lead;
    const { signal } = this.#closed;
    for (let lastFault; session && !signal.aborted; await pause(RETRY_MS, signal)) {
      try {
        await this.#reportTo(session, signal);
      } catch (error) {
        const fault = `a worker's result has not reached the inbox yet: ${messageOf(error)}`;
        if (fault !== lastFault && !signal.aborted) this.options.warn(lastFault = fault);
      }
    }
  }

  async #reportTo(lead: Session, signal: AbortSignal): Promise<void> {
    const turns = new Map<string, string | undefined>();
    for await (const row of this.sessions.watch(signal)) {
      if (!isWorkerOf(this.lead.id, row)) continue;
      // No task has ended while the same turn goes on.
      const turn = row.agent?.turn;
      if (turn !== undefined && turn === turns.get(row.name)) continue;
      turns.set(row.name, turn);
      const worker = await this.sessions.find(row.name);
      if (worker?.id === row.id) await reportResults(lead, await standingOf(worker));
    }
  }
}

function checkLimits({ id, treeId, depth }: Lead, rows: readonly Listed[]): void {
  if (depth >= MAX_DEPTH) {
    throw new Failure(
      `you are ${depth} levels below the first lead, which is the limit; do the task yourself`,
    );
  }
  const running = rows.filter((row) => row.state === "running" && row.labels?.treeId === treeId);
  const advice = "which is the limit; end one with stop_worker, or reuse one with send_message";
  if (running.filter((row) => isWorkerOf(id, row)).length >= MAX_WORKERS_OF_LEAD) {
    throw new Failure(`you have ${MAX_WORKERS_OF_LEAD} running workers, ${advice}`);
  }
  if (running.length >= MAX_WORKERS_IN_TREE) {
    throw new Failure(`your tree has ${MAX_WORKERS_IN_TREE} running workers, ${advice}`);
  }
}

/** As much of `name` as leaves room for the rest of a worker's name. */
function namePart(name: string): string {
  const { read } = new TextEncoder().encodeInto(name, new Uint8Array(56));
  return name.slice(0, read).replace("/", ".");
}
