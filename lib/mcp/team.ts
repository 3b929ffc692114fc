/** The agent that this server works for, and the sessions that it may reach. */
import type { Session, Sessions } from "../client/session.ts";
import { Failure } from "../failure.ts";
import type { Actor } from "../protocol/events.ts";
import type { SessionInfo } from "../protocol/session_info.ts";
import { askHostForWorker } from "../workers/starter.ts";
import { Supervisor, type WorkerRequest } from "../workers/supervisor.ts";
import { isWorkerOf, type Lead, leadOf, treeIdOf } from "../workers/tree.ts";

/** The session that the server's environment says it runs in. */
export interface Claim {
  readonly name?: string;
  readonly id?: string;
}

/** A worker that has started. Disposing of it does not end one that was assigned a task. */
export interface Hired extends AsyncDisposable {
  readonly worker: Session;
}

export class Team implements AsyncDisposable {
  /** Who the log names for the messages that this agent sends. */
  readonly actor: Actor;

  private constructor(
    private readonly sessions: Sessions,
    readonly lead: Lead,
    /** What starts workers: the host in this directory, or else this process. */
    private readonly starter: string | Supervisor,
  ) {
    this.actor = { kind: "agent", name: lead.session?.name };
  }

  static async open(
    sessions: Sessions,
    claim: Claim,
    warn: (message: string) => void,
  ): Promise<Team> {
    const session = claim.name ? await sessions.find(claim.name) : undefined;
    const info = await session?.info();
    // A CLI that a person ran in a hosted shell is not the session: that shell would get its results.
    const hosted = info?.profile && (!claim.id || claim.id === info.id);
    const id = crypto.randomUUID();
    const lead = hosted ? await leadOf(session!) : { id, treeId: id, depth: 0, cwd: Deno.cwd() };
    if (hosted && info.labels?.leadId) return new Team(sessions, lead, info.dir);
    const supervisor = new Supervisor(sessions, lead, { warn });
    await supervisor.resume();
    return new Team(sessions, lead, supervisor);
  }

  async hire(request: WorkerRequest): Promise<Hired> {
    const { starter } = this;
    const resources = new AsyncDisposableStack();
    const { name } = typeof starter === "string"
      ? resources.use(await askHostForWorker(starter, request))
      : await starter.start(request);
    const worker = await this.sessions.open(name);
    if (request.forOneCall) resources.defer(async () => void await worker.stop());
    return { worker, [Symbol.asyncDispose]: () => resources.disposeAsync() };
  }

  /** The agent's own workers, running or not, oldest first. */
  async workers(): Promise<SessionInfo[]> {
    const rows = (await this.sessions.list()).filter((row) => isWorkerOf(this.lead.id, row));
    return rows.sort((a, b) => a.startedAt - b.startedAt);
  }

  /** Its own worker of that name. Work is waited for only downwards, so no two wait on each other. */
  async worker(name: string): Promise<Session> {
    const workers = await this.workers();
    if (workers.some((worker) => worker.name === name)) return await this.sessions.open(name);
    if ((await this.#tree()).some((member) => member.name === name)) {
      throw new Failure(
        `${name} is not your worker, so you cannot read, cancel, stop or wait for it: it may be ` +
          "waiting for you, and neither wait would end. Use send_message, and end your turn",
      );
    }
    const names = workers.map((worker) => worker.name).join(", ") || "none";
    throw new Failure(`you have no worker "${name}"; yours are: ${names}`);
  }

  /** Another agent of the same tree; by default, this one's lead. */
  async recipient(name: string | undefined): Promise<{ session: Session; isOwnWorker: boolean }> {
    const own = await this.lead.session?.info();
    const wanted = name ?? own?.labels?.parent;
    const others = (await this.#tree()).filter((member) => member.name !== own?.name);
    const member = others.find((each) => each.name === wanted);
    if (member) {
      const session = await this.sessions.open(member.name);
      return { session, isOwnWorker: isWorkerOf(this.lead.id, member) };
    }
    const running = others.filter(({ state }) => state !== "ended").map((each) => each.name);
    const fault = name === undefined
      ? 'you have no lead with an inbox, so say whom the message is for in "to"'
      : `"${name}" is not another agent of your tree`;
    throw new Failure(`${fault}; you can reach: ${running.join(", ") || "nobody"}`);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (typeof this.starter !== "string") await this.starter[Symbol.asyncDispose]();
  }

  async #tree(): Promise<SessionInfo[]> {
    const rows = (await this.sessions.list()).filter((row) => row.state !== "damaged");
    return rows.filter((row) => treeIdOf(row) === this.lead.treeId);
  }
}
