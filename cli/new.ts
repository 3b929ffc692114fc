import { describeOwnTerminal } from "../lib/attach/terminal_probe.ts";
import { defaultProfile, readableName, ROOMY_SIZE } from "../lib/client/starting/new_agent.ts";
import { isWorthKeeping, refuseOtherSession } from "../lib/client/starting/same_session.ts";
import type { Session, Sessions } from "../lib/client/session.ts";
import { Failure } from "../lib/failure.ts";
import { resolve } from "../lib/path.ts";
import { MAX_MESSAGE_BYTES } from "../lib/protocol/session_info.ts";
import { readSettings } from "../lib/store/settings.ts";
import { terminalSize } from "../lib/terminal/own_terminal.ts";
import { AGENT_FLAGS, ALLOWANCE_FLAGS, allowanceFrom } from "./agent_flags.ts";
import { defineCommand, type Invocation, JSON_FLAG, SSH_FLAG } from "./command.ts";
import { refuseFailedStart } from "./early_end.ts";
import { note, print, printJson, warn } from "./print.ts";
import { sessionsFor, whereabouts } from "./sessions.ts";
import { drives, noteWhereItWorks, showSetup } from "./started.ts";
import { stdinText } from "./stdin.ts";

const FLAGS = {
  agent: { value: "PROFILE", help: 'By default "agent" of the settings, or the first installed' },
  model: { value: "MODEL", help: "The model for the agent to use" },
  cwd: { value: "DIR", help: "Where it works (default: here)" },
  worktree: { help: "Give it a Git worktree and a branch of its own" },
  branch: { value: "BRANCH", help: "Its branch: new, local or remote (default: relaykit/NAME)" },
  base: { value: "REF", help: "What that branch starts from, and lands on (default: HEAD)" },
  setup: { value: "CMD", help: "Run this there first (default: git config relaykit.setup)" },
  prompt: { value: "TEXT", help: "Its first prompt; - reads it from stdin" },
  mode: AGENT_FLAGS.mode,
  delegate: AGENT_FLAGS.delegate,
  ...ALLOWANCE_FLAGS,
  detach: { help: "Print its name and return, instead of driving it" },
  ...JSON_FLAG,
  ...SSH_FLAG,
} as const;

export default defineCommand({
  operands: ["[NAME]"],
  rest: "ARGS...",
  details:
    "ARGS go to the agent's command. A NAME that is running is attached, and one that has a\n" +
    "conversation or a worktree is restarted, if it is the agent and the place that you ask for.",
  flags: FLAGS,
  examples: [
    "relaykit new",
    "relaykit new login-bug --agent codex --worktree --detach --prompt 'Fix the login test'",
  ],
  async run(invocation): Promise<number> {
    const { operands: [name], flags } = invocation;
    if (name?.includes("/")) throw new Failure("a session's name has no '/'", "usage");
    // Bad settings must not leave behind a session that nobody has seen.
    await readSettings();
    const where = whereabouts(invocation);
    let started;
    {
      await using sessions = await sessionsFor(invocation);
      const session = await startAndPrompt(sessions, invocation);
      if (drives(invocation.flags)) await showSetup(session, where);
      started = await session.info();
    }
    if (flags.json) printJson(started);
    if (drives(invocation.flags)) {
      return await (await import("./drive.ts")).drive(started.name, where);
    }
    if (!flags.json) print(started.name);
    noteWhereItWorks(started, where);
    return 0;
  },
});

async function startAndPrompt(
  sessions: Sessions,
  invocation: Invocation<typeof FLAGS>,
): Promise<Session> {
  const { flags } = invocation;
  const prompt = flags.prompt === "-" ? await stdinText() : flags.prompt;
  if (prompt !== undefined) refuseBadPrompt(prompt);
  const earlier = await carryOn(sessions, invocation);
  const session = earlier ?? await start(sessions, invocation);
  session.warnings.forEach(warn);
  await refuseFailedStart(session).catch(async (error) => {
    if (!earlier && wantsWorktree(invocation)) await sessions.prune({ names: [session.name] });
    throw error;
  });
  const allowance = earlier && allowanceFrom(flags);
  if (allowance) await session.allow(allowance);
  if (prompt !== undefined) await session.prompt(prompt);
  return session;
}

/** A prompt that the inbox would refuse must not leave an agent behind that has nothing to do. */
function refuseBadPrompt(prompt: string): void {
  if (prompt.trim() === "") throw new Failure("the prompt is empty", "usage");
  if (new Blob([prompt]).size > MAX_MESSAGE_BYTES) {
    throw new Failure("the prompt is over 1 MiB; put it in a file, and name that", "usage");
  }
}

function wantsWorktree({ flags }: Invocation<typeof FLAGS>): boolean {
  return flags.worktree || (flags.branch ?? flags.base ?? flags.setup) !== undefined;
}

/** The session that has the name already, running, unless a new one may simply take its place. */
async function carryOn(
  sessions: Sessions,
  invocation: Invocation<typeof FLAGS>,
): Promise<Session | undefined> {
  const { operands: [name], flags, rest } = invocation;
  const session = name === undefined ? undefined : await sessions.find(name);
  if (!session || !await isWorthKeeping(session)) return undefined;
  const info = await session.info();
  const { ssh, agent, branch, base, cwd, model, delegate } = flags;
  await refuseOtherSession(info, {
    agent,
    branch,
    base,
    cwd: ssh ? cwd : cwd && resolve(cwd),
    here: ssh ? undefined : Deno.cwd(),
    worktree: wantsWorktree(invocation),
    hasPrompt: flags.prompt !== undefined,
  });
  if (model || flags.mode || (delegate && !info.labels?.leadId) || rest.length > 0) {
    warn(
      `"${name}" exists, and goes on with the model, the mode and the arguments that it was started with`,
    );
  }
  if (info.state === "running") return session;
  if (info.state === "ended") note(`"${name}" had ended, and is started again.`);
  return await sessions.restart(info.name);
}

async function start(sessions: Sessions, invocation: Invocation<typeof FLAGS>): Promise<Session> {
  const { operands: [name], flags: { ssh, branch, model, ...flags }, rest } = invocation;
  const cwd = ssh ? flags.cwd : resolve(flags.cwd ?? ".");
  const profile = flags.agent ?? await defaultProfile(ssh ? undefined : cwd);
  const { cols, rows } = terminalSize();
  const isOnScreen = drives(invocation.flags) && Deno.stdout.isTerminal();
  return await sessions.start({
    name,
    nameAfter: readableName(profile, cwd, branch),
    agent: {
      profile,
      model,
      mode: flags.mode,
      delegate: flags.delegate || undefined,
      ...allowanceFrom(invocation.flags),
    },
    command: rest,
    cwd,
    worktree: wantsWorktree(invocation)
      ? { branch, base: flags.base, setup: flags.setup }
      : undefined,
    // The status line takes the last row.
    size: isOnScreen ? { cols, rows: Math.max(1, rows - 1) } : ROOMY_SIZE,
    terminal: isOnScreen ? describeOwnTerminal() : undefined,
    watchStart: true,
  });
}
