/** Reads the log of an agent step for what belongs in the journal. */
import type { Session } from "../../client/session.ts";
import { describeActor, type EventOf } from "../../protocol/events.ts";
import { realpathSync } from "node:fs";
import { exists } from "../../files.ts";
import { costOf } from "../../history/prices.ts";
import { sumByModel } from "../../turns/fold.ts";
import { filesBetween } from "./files.ts";
import type { Attempt, Execution, ProcessAttempt } from "./execution.ts";
import { mayEchoTyping } from "./influence.ts";

/**
 * Journals each option that is chosen for the agent, until its host leaves, and gives the id of its
 * conversation. The log is read from its start, so nothing is missed while no runner is alive.
 */
export async function followAgentLog(
  attempt: Attempt,
  session: Session,
): Promise<string | undefined> {
  let conversation: string | undefined;
  let asked: EventOf<"request"> | undefined;
  for await (const event of session.events({ after: "conversation", until: "host" })) {
    if (event.type === "conversation") conversation = event.id;
    else if (event.type === "request") asked = event;
    else if (event.type === "resolved" && event.request === asked?.request) {
      journalAnswer(attempt, asked, event);
    }
  }
  return conversation;
}

/** What the agent's turns cost, and where it worked if that is not where it was started. */
export async function workOf(
  { run, cwd }: ProcessAttempt,
  session: Session,
  conversationId: string | undefined,
): Promise<Execution["agent"]> {
  const turns = await session.turns();
  // A CLI names a conversation as it starts, and keeps it only once there is something in it.
  const conversation = turns.some(({ submitted }) => submitted) && conversationId || undefined;
  const calls = turns.flatMap((turn) => turn.usage ?? []);
  const usage = calls.length > 0 ? sumByModel(calls) : undefined;
  const known = { conversation, usage, cost: usage && await costOf(usage) };
  const to = turns.at(-1)?.directory;
  // An agent may have removed a worktree of its own after it had merged it.
  if (!to || !exists(to) || realpathSync(to) === realpathSync(cwd)) return known;
  const before = turns.find(({ directory }) => directory === to)?.changes?.before;
  const after = turns.at(-1)?.changes?.after;
  const files = before && after && await filesBetween(run, before, after);
  return { ...known, moved: { from: cwd, to }, files };
}

function journalAnswer(
  attempt: Attempt,
  { request, text, options }: EventOf<"request">,
  { option, from }: EventOf<"resolved">,
): void {
  const { run, state } = attempt;
  // Without an option, the dialog was closed by the CLI, or by keys, which mark the step.
  if (option === undefined || state.approvals?.has(request)) return;
  const chosen = options.filter(({ id }) => option.split(",").includes(id));
  const words = { text, label: chosen.map(({ label }) => label).join(", ") };
  attempt.recordApproval({
    request,
    ...mayEchoTyping(run, state) ? {} : words,
    option,
    kind: chosen[0]?.kind,
    by: describeActor(from),
  });
}
