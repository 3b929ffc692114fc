/** Reads the log of an agent step for what belongs in the journal. */
import type { Session } from "../../client/session.ts";
import { describeActor, type EventOf } from "../../protocol/events.ts";
import type { Attempt } from "./execution.ts";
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
