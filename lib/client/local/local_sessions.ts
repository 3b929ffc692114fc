/** The `Sessions` of a data directory on this machine. */
import { Failure } from "../../failure.ts";
import type { Recap, RecapOptions } from "../../history/recap.ts";
import type { Found } from "../../history/search.ts";
import type { ActiveRun } from "../../protocol/active_run.ts";
import { type Actor, describeActor, whyNotSteering } from "../../protocol/actor.ts";
import type { Listed, RemovedSession } from "../../protocol/session_info.ts";
import type { StartSpec } from "../../protocol/start_spec.ts";
import type { Pruned, PruneOptions } from "../../protocol/task_types.ts";
import { enclosingAgent } from "../../store/enclosing_agent.ts";
import { readLaunch } from "../../store/launch_file.ts";
import { sessionDir } from "../../store/layout.ts";
import { hostHasLeft } from "../../store/lock.ts";
import { readOutcome } from "../../store/outcome.ts";
import { answerQuestion, openQuestions } from "../../store/questions.ts";
import { findSession, readRecord } from "../../store/record.ts";
import { activeRuns } from "../../store/run_cards.ts";
import { withHostSpec } from "../starting/launch.ts";
import { describeSession, heldUpSessions, listSessions, watchSessions } from "./listing.ts";
import { LocalSession } from "./local_session.ts";
import type { Sessions, StepAnswered, StepQuestion, StepReply } from "../session.ts";
import { startSession } from "../starting/start.ts";

export class LocalSessions implements Sessions {
  /** `from` is who the log names for what is done through these sessions. */
  constructor(readonly dataDir: string, private readonly from: Actor = { kind: "script" }) {}

  async start(spec: StartSpec): Promise<LocalSession> {
    const { dataDir } = this;
    const { name, id, warnings } = await withHostSpec(
      dataDir,
      spec,
      (settled) => startSession(dataDir, settled),
    );
    return this.at(name, id, warnings);
  }

  async restart(name: string): Promise<LocalSession> {
    const { dir, record } = findSession(this.dataDir, name);
    if (record.step) {
      throw new Failure(`"${name}" is a flow's step; 'relaykit flows resume' runs it`);
    }
    if (!await hostHasLeft(dir)) throw new Failure(`"${name}" is running already`);
    const { id: _, ...launch } = await readLaunch(dir, record);
    if (!readOutcome(dir, record.id)) {
      return await this.start({ ...launch, name, watchStart: true });
    }
    // An ended session stays ended. A new one takes up its conversation, if the agent can.
    const agent = launch.agent && { ...launch.agent, resume: "if-able" as const };
    return await this.start({ ...launch, name, agent, watchStart: true });
  }

  open(name: string): Promise<LocalSession> {
    return Promise.try(() => this.at(name, findSession(this.dataDir, name).record.id));
  }

  find(name: string): Promise<LocalSession | undefined> {
    return Promise.try(() => {
      const record = readRecord(sessionDir(this.dataDir, name));
      return record && this.at(name, record.id);
    });
  }

  /** The session that is known to have had this name and id. */
  at(name: string, id: string, warnings?: readonly string[]): LocalSession {
    return new LocalSession({ dir: sessionDir(this.dataDir, name), name, id }, this.from, warnings);
  }

  list(): Promise<Listed[]> {
    return Promise.try(() => listSessions(this.dataDir));
  }

  watch(signal?: AbortSignal): AsyncIterable<Listed | RemovedSession> {
    return watchSessions(this.dataDir, signal);
  }

  async prune(options?: PruneOptions): Promise<Pruned> {
    return await (await import("../tasks/prune.ts")).prune(this.dataDir, options);
  }

  async recap(options: RecapOptions = {}): Promise<Recap> {
    const { dataDir } = this;
    const describe = (name: string): Listed | undefined => describeSession(dataDir, name);
    const present = { heldUp: heldUpSessions(dataDir), describe };
    return await (await import("../../history/recap.ts")).recap(dataDir, options, present);
  }

  async search(text: string, { limit }: { limit?: number } = {}): Promise<Found> {
    return await (await import("../../history/search.ts")).search(this.dataDir, text, limit);
  }

  activeRuns(): Promise<ActiveRun[]> {
    return Promise.try(() => activeRuns(this.dataDir));
  }

  questions(): Promise<StepQuestion[]> {
    return Promise.try(() => openQuestions(this.dataDir));
  }

  answerQuestion(name: string, reply: StepReply): Promise<StepAnswered> {
    const by = describeActor(this.from);
    return Promise.try(() => {
      const forbidden = whyNotSteering(enclosingAgent() ?? this.from);
      if (forbidden) throw new Failure(forbidden, "failed", "agent-cannot-answer");
      return answerQuestion(this.dataDir, name, { ...reply, by });
    });
  }

  /** Nothing is held open between calls. */
  [Symbol.asyncDispose](): Promise<void> {
    return Promise.resolve();
  }
}
