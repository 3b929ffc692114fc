/**
 * Start terminal agents, prompt them, answer them and follow what they do. Sessions made here and by
 * the `relaykit` command are the same kind, and either can reach both.
 *
 * @example Follow a turn event by event.
 * ```ts
 * import { openSessions } from "@relaykit/relaykit";
 *
 * await using sessions = await openSessions();
 * const session = await sessions.start({ command: ["python3"], agent: { promptPattern: ">>> $" } });
 * const turn = await session.prompt("print('hello')");
 * for await (const event of turn.events()) console.log(event.seq, event.type, event.from.kind);
 * await session.stop();
 * ```
 *
 * @module
 */
import "./lib/deno_version.ts";

export {
  readScreen,
  type ScreenView,
  sendMessage,
  type SendOptions,
} from "./lib/client/by_name.ts";
export { type OpenOptions, openSessions } from "./lib/client/open.ts";
export type * from "./lib/client/session.ts";
export { Failure, type FailureKind } from "./lib/failure.ts";
export type { Fault } from "./lib/flows/file/fault.ts";
export type { Entry } from "./lib/flows/journal/entries.ts";
export { openRuns } from "./lib/flows/open.ts";
export type * from "./lib/flows/runs.ts";
export type { OutputOptions } from "./lib/flows/views/step_output.ts";
export type * from "./lib/flows/views/types.ts";
export {
  type HostedSession,
  type HostOptions,
  hostSession,
  type SessionEnd,
} from "./lib/host/embed.ts";
export type {
  AgentEvent,
  AgentStatus,
  DialogRequest,
  Option,
  ToolEvent,
  Usage,
  Verdict,
} from "./lib/protocol/agent_messages.ts";
export type { ActiveRun } from "./lib/protocol/active_run.ts";
export type { AgentSpec } from "./lib/protocol/agent_spec.ts";
export type { Allowance, Rules } from "./lib/protocol/allowance.ts";
export type { TurnBrief } from "./lib/history/brief.ts";
export type { Recap, RecapOptions, SessionRecap } from "./lib/history/recap.ts";
export type { Found, Hit } from "./lib/history/search.ts";
export type { Cost } from "./lib/turns/cost.ts";
export { blame, checkBlame, writeBlameNotes } from "./lib/blame/blame.ts";
export type * from "./lib/protocol/blame.ts";
export type { Checkpoint } from "./lib/protocol/checkpoint.ts";
export type * from "./lib/protocol/diff.ts";
export type { Undone, UndoOptions } from "./lib/protocol/undo.ts";
export type { Source, TurnEnd } from "./lib/protocol/turn_end.ts";
export type { Actor, EventOf, SessionEvent, Stamp } from "./lib/protocol/events.ts";
export type { Outcome } from "./lib/protocol/outcome.ts";
export type {
  DamagedSession,
  InboxSummary,
  Listed,
  Message,
  MessageState,
  Obstacle,
  RemovedSession,
  SessionInfo,
} from "./lib/protocol/session_info.ts";
export type { StartSpec } from "./lib/protocol/start_spec.ts";
export type * from "./lib/protocol/task_types.ts";
export type { Part, ToolPart, TurnRecord, TurnRequest } from "./lib/turns/record.ts";

// A compiled program has no other executable to start a host with, so it starts itself, and the
// host runs here in place of the program's own code.
if (Deno.build.standalone && Deno.args[0] === "sidechannel" && /^(host|reap)$/.test(Deno.args[1])) {
  await (await import("./lib/host/main.ts")).runHelper(Deno.args);
}
if (Deno.build.standalone && Deno.args[0] === "flows" && Deno.args[1] === "runner") {
  Deno.exit(await (await import("./lib/flows/runner/detached.ts")).runRunnerProcess());
}
