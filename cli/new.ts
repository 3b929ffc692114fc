import { describeOwnTerminal } from "../lib/attach/terminal_probe.ts";
import { commandLine } from "../lib/client/command_line.ts";
import { defaultProfile, readableName, ROOMY_SIZE } from "../lib/client/new_agent.ts";
import type { Session, Sessions } from "../lib/client/session.ts";
import { Failure } from "../lib/failure.ts";
import { resolve } from "../lib/path.ts";
import { readSettings } from "../lib/store/settings.ts";
import { terminalSize } from "../lib/terminal/own_terminal.ts";
import { printable } from "../lib/terminal/printable.ts";
import { AGENT_FLAGS } from "./agent_flags.ts";
import { defineCommand, type Invocation, JSON_FLAG, SSH_FLAG } from "./command.ts";
import { refuseFailedStart } from "./early_end.ts";
import { note, print, printJson, warn } from "./print.ts";
import { sessionsFor, whereabouts } from "./sessions.ts";

const FLAGS = {
  agent: { value: "PROFILE", help: 'By default "agent" of the settings, or the first installed' },
  model: { value: "MODEL", help: "The model for the agent to use" },
  cwd: { value: "DIR", help: "Where it works (default: here)" },
  worktree: { help: "Give it a Git worktree and a branch of its own" },
  branch: { value: "BRANCH", help: "That worktree's branch, new or not (default: relaykit/NAME)" },
  prompt: { value: "TEXT", help: "Its first prompt" },
  delegate: AGENT_FLAGS.delegate,
  detach: { help: "Print its name and return, instead of driving it" },
  ...JSON_FLAG,
  ...SSH_FLAG,
} as const;

export default defineCommand({
  operands: ["[NAME]"],
  rest: "ARGS...",
  details:
    "ARGS go to the agent's command. A NAME that is running is attached, and one that was\n" +
    "interrupted is restarted.",
  flags: FLAGS,
  examples: [
    "relaykit new",
    "relaykit new login-bug --agent codex --worktree --detach --prompt 'Fix the login test'",
  ],
  async run(invocation): Promise<number> {
    const { operands: [name], flags } = invocation;
    if (name?.includes("/")) throw new Failure("a session's name has no '/'", "usage");
    if (flags.prompt?.trim() === "") throw new Failure("the prompt is empty", "usage");
    // Bad settings must not leave behind a session that nobody has seen.
    await readSettings();
    const started = await startAndPrompt(invocation);
    const where = whereabouts(invocation);
    if (flags.json) printJson(started);
    if (!flags.detach) return await (await import("./drive.ts")).drive(started.name, where);
    if (!flags.json) print(started.name);
    const place = started.branch ? `${started.cwd} (${started.branch})` : started.cwd;
    const attach = commandLine(where, "attach", started.name, "--mode", "drive");
    note(printable(`It works in ${place}. To drive it: ${attach}`));
    return 0;
  },
});

async function startAndPrompt(invocation: Invocation<typeof FLAGS>) {
  const { operands: [name], flags } = invocation;
  await using sessions = await sessionsFor(invocation);
  const session = await carryOn(sessions, name, invocation) ?? await start(sessions, invocation);
  session.warnings.forEach(warn);
  await refuseFailedStart(session);
  if (flags.prompt !== undefined) await session.prompt(flags.prompt);
  return await session.info();
}

/** The session called `name`, if it has not ended. */
async function carryOn(
  sessions: Sessions,
  name: string | undefined,
  { flags, rest }: Invocation<typeof FLAGS>,
): Promise<Session | undefined> {
  const session = name === undefined ? undefined : await sessions.find(name);
  const info = await session?.info();
  if (!info || info.state === "ended") return undefined;
  if (flags.agent !== undefined && flags.agent !== info.profile) {
    throw new Failure(`"${name}" is a session of another program; stop it, or choose another name`);
  }
  if (flags.prompt !== undefined && !info.profile) {
    throw new Failure(`"${name}" is not an agent, so it gets no prompt; choose another name`);
  }
  const { model, cwd, worktree, branch, delegate } = flags;
  if (model || cwd || worktree || branch || (delegate && !info.labels?.leadId) || rest.length > 0) {
    warn(`"${name}" exists, and goes on as it was started, in ${info.cwd}`);
  }
  return info.state === "running" ? session : await sessions.restart(info.name);
}

async function start(sessions: Sessions, invocation: Invocation<typeof FLAGS>): Promise<Session> {
  const { operands: [name], flags: { ssh, branch, model, ...flags }, rest } = invocation;
  const cwd = ssh ? flags.cwd : resolve(flags.cwd ?? ".");
  const profile = flags.agent ?? await defaultProfile(ssh ? undefined : cwd);
  const { cols, rows } = terminalSize();
  const drives = !flags.detach && Deno.stdout.isTerminal();
  return await sessions.start({
    name,
    nameAfter: readableName(profile, cwd, branch),
    agent: { profile, model, delegate: flags.delegate || undefined },
    command: rest,
    cwd,
    worktree: flags.worktree || branch ? { branch } : undefined,
    // The status line takes the last row.
    size: drives ? { cols, rows: Math.max(1, rows - 1) } : ROOMY_SIZE,
    terminal: drives ? describeOwnTerminal() : undefined,
    watchStart: true,
  });
}
