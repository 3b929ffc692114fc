/** Every command by name. Each loads only when it runs, since start-up time is mostly imports. */
import type { Command } from "./command.ts";

/** A row of the command table. One without a summary is internal, and is not listed. */
export interface CommandEntry {
  readonly summary?: string;
  load(): Promise<{ default: Command }>;
}

/** The commands under the headings of `--help`. */
export const JOBS: Readonly<Record<string, Readonly<Record<string, CommandEntry>>>> = {
  "Carry a task to main": {
    new: { summary: "Start an agent, and drive it", load: () => import("./new.ts") },
    diff: { summary: "Show what an agent changed", load: () => import("./diff.ts") },
    exec: {
      summary: "Run a command or a shell where an agent works",
      load: () => import("./exec.ts"),
    },
    undo: { summary: "Take back what a turn changed", load: () => import("./undo.ts") },
    fork: { summary: "Go on from a session, in a new worktree", load: () => import("./fork.ts") },
    land: { summary: "Bring a task's work to its base branch", load: () => import("./land.ts") },
    blame: { summary: "Say which turn wrote each line", load: () => import("./blame.ts") },
  },
  "Watch and steer agents": {
    top: { summary: "Watch and steer every session, live", load: () => import("./top.ts") },
    ls: { summary: "List sessions", load: () => import("./ls.ts") },
    attach: { summary: "Watch or drive a session", load: () => import("./attach.ts") },
    send: { summary: "Queue a message for a session", load: () => import("./send.ts") },
    answer: { summary: "See and answer what waits for you", load: () => import("./answer.ts") },
    wait: {
      summary: "Wait until agents are idle, or need a person",
      load: () => import("./wait.ts"),
    },
    cancel: { summary: "Interrupt an agent's turn", load: () => import("./cancel.ts") },
    inbox: { summary: "See and steer a session's queue", load: () => import("./inbox.ts") },
  },
  "See what happened": {
    log: { summary: "Print a session's conversation", load: () => import("./log.ts") },
    recap: { summary: "Tell what happened while you were away", load: () => import("./recap.ts") },
    search: { summary: "Find words in past turns", load: () => import("./search.ts") },
    screen: { summary: "Print a session's screen", load: () => import("./screen.ts") },
    play: { summary: "Play a recording", load: () => import("./play.ts") },
  },
  "Start again, stop and clear": {
    restart: { summary: "Bring sessions back as they were", load: () => import("./restart.ts") },
    stop: { summary: "End a session and all its processes", load: () => import("./stop.ts") },
    prune: { summary: "Clear ended sessions", load: () => import("./prune.ts") },
  },
  "Run flows": {
    "flows check": {
      summary: "Find the faults in a flow file",
      load: () => import("./flows/check.ts"),
    },
    "flows run": { summary: "Run a flow, with a journal", load: () => import("./flows/run.ts") },
    "flows resume": { summary: "Continue a run", load: () => import("./flows/resume.ts") },
    "flows runner": { load: () => import("./flows/runner.ts") },
    "flows wait": { summary: "Wait for a run to end", load: () => import("./flows/wait.ts") },
    "flows cancel": { summary: "End a run's processes", load: () => import("./flows/cancel.ts") },
    "flows replay": { summary: "Show what a run did", load: () => import("./flows/replay.ts") },
    "flows status": { summary: "Show where runs stand", load: () => import("./flows/status.ts") },
    "flows compare": {
      summary: "Set two runs side by side",
      load: () => import("./flows/compare.ts"),
    },
    "flows prune": {
      summary: "Remove runs that have ended",
      load: () => import("./flows/prune.ts"),
    },
  },
  "Connect programs, editors and browsers": {
    "sidechannel serve": {
      summary: "Run a program in a terminal that others can attach to",
      load: () => import("./serve.ts"),
    },
    "sidechannel bridge": { load: () => import("./bridge.ts") },
    "sidechannel host": { load: () => import("./host.ts") },
    "sidechannel reap": { load: () => import("./reap.ts") },
    "sidechannel remote": { load: () => import("./remote.ts") },
    web: {
      summary: "Serve the fleet to a browser, and an HTTP API",
      load: () => import("./web.ts"),
    },
    acp: { summary: "Serve a terminal agent to an ACP editor", load: () => import("./acp.ts") },
    mcp: { summary: "Let an agent hand tasks to other agents", load: () => import("./mcp.ts") },
  },
  "Set up": {
    agents: { summary: "List agent profiles", load: () => import("./agents.ts") },
    "agents check": {
      summary: "Try the installed CLIs against their profiles",
      load: () => import("./agents_check.ts"),
    },
    "agents explain": {
      summary: "Say why a session's agent is in its state",
      load: () => import("./agents_explain.ts"),
    },
    completions: { summary: "Print shell completions", load: () => import("./completions.ts") },
  },
};

export const COMMANDS: Readonly<Record<string, CommandEntry>> = Object.assign(
  {},
  ...Object.values(JOBS),
);
