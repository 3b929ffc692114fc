import { commandLine } from "../lib/client/command_line.ts";
import { describeLanding } from "../lib/client/summary.ts";
import { Failure } from "../lib/failure.ts";
import type { Landed } from "../lib/protocol/task_types.ts";
import { EndingSignals } from "../lib/signals.ts";
import { printable } from "../lib/terminal/printable.ts";
import { defineCommand, JSON_FLAG, SSH_FLAG } from "./command.ts";
import { passOn, print, printJson, warn } from "./print.ts";
import { removalLines } from "./pruning.ts";
import { sessionsFor, whereabouts } from "./sessions.ts";

/** The failures whose message ends in a `send` for the agent. */
const FOR_THE_AGENT = ["conflict", "check-failed", "hook-refused", "inner-repository", "left-out"];

export default defineCommand({
  operands: ["SESSION"],
  details:
    "Commits what is uncommitted, merges the base branch in, runs the check on the result, and\n" +
    "only then moves the base. Your hooks run, and commits are signed as yours are. A conflict\n" +
    "or a failed check leaves all as it was. Afterwards the agent is stopped and its worktree\n" +
    "removed. If it is interrupted, run it again.",
  flags: {
    into: { value: "BRANCH", help: "Land there (default: the branch that it started from)" },
    squash: { help: "Land all its work as one commit" },
    message: { short: "m", value: "TEXT", help: "For its commits (default: the first prompt)" },
    check: { value: "CMD", help: "Must pass on the result (default: git config relaykit.check)" },
    pr: { help: "Push its branch and open a pull request with gh, instead" },
    keep: { help: "Leave the agent running, in its worktree" },
    force: { help: "Land it after a failed turn, with conflict markers, or with work left out" },
    ...JSON_FLAG,
    ...SSH_FLAG,
  },
  examples: [
    "relaykit land login-bug --check 'npm test'",
    "relaykit land login-bug --squash -m 'Fix the login test'",
    "relaykit land login-bug --pr",
  ],
  async run(invocation): Promise<number> {
    const { operands: [name], flags: { into, squash, message, check, pr, keep, force, json } } =
      invocation;
    await using sessions = await sessionsFor(invocation);
    const session = await sessions.open(name);
    using signals = new EndingSignals();
    const options = { into, squash, message, check, pr, keep, force };
    let landed: Landed;
    try {
      landed = await session.land({ ...options, onProgress: passOn, signal: signals.signal });
    } catch (error) {
      if (signals.exitCode) {
        warn(`the landing of "${name}" was interrupted; the same command takes it up`);
        return signals.exitCode;
      }
      if (!(error instanceof Failure) || !FOR_THE_AGENT.includes(error.code ?? "")) throw error;
      const where = commandLine(whereabouts(invocation)).replace(/^relaykit/, "").trimEnd();
      throw new Failure(error.message + where);
    }
    if (landed.kept) {
      const prune = commandLine(whereabouts(invocation), "prune", name);
      const later = `; ${prune} removes it once that is settled`;
      const isOurs = (await session.info()).task !== undefined;
      warn(
        `kept the worktree ${landed.kept.worktree}: ${landed.kept.reason}${isOurs ? later : ""}`,
      );
    }
    if (json) printJson({ name, ...landed });
    else {
      print(printable(describeLanding(name, landed)));
      if (landed.removed) removalLines(landed.removed).forEach(print);
    }
    return 0;
  },
});
