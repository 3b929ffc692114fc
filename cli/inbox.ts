import type { InboxAction, InboxContents } from "../lib/client/session.ts";
import { Failure } from "../lib/failure.ts";
import { describeInbox } from "../lib/protocol/session_info.ts";
import { printable } from "../lib/terminal/printable.ts";
import { defineCommand, JSON_FLAG, SSH_FLAG } from "./command.ts";
import { print, printJson, table } from "./print.ts";
import { sessionsFor } from "./sessions.ts";

const PREVIEW_LENGTH = 60;

export default defineCommand({
  operands: ["SESSION", "[ACTION]", "[ID]"],
  details: `Actions:
  hold      Keep messages back
  auto      Deliver them as they come
  flush     Deliver those that wait now, also behind a failed turn, and keep the mode
  retry ID  Queue a failed, uncertain or stranded message again; with no ID, the failed one.
            What waited behind a failed turn follows it
  drop ID   Discard a message that waits`,
  flags: { ...JSON_FLAG, ...SSH_FLAG },
  examples: ["relaykit inbox work", "relaykit inbox work hold", "relaykit inbox work retry job-7"],
  async run(invocation): Promise<number> {
    const { operands: [name, action, id], flags } = invocation;
    await using sessions = await sessionsFor(invocation);
    const session = await sessions.open(name);
    const meant = id ?? (action === "retry" ? (await session.inbox()).failed?.id : undefined);
    const contents = await session.inbox(
      action === undefined ? undefined : actionOf(action, meant),
    );
    show(contents, flags.json);
    return 0;
  },
});

function actionOf(type: string, id: string | undefined): InboxAction {
  if (type === "retry" || type === "drop") {
    if (id === undefined) throw new Failure(`${type} needs a message's ID`, "usage");
    return { type, id };
  }
  if (type !== "hold" && type !== "auto" && type !== "flush") {
    throw new Failure(`ACTION is hold, auto, flush, retry or drop, not "${type}"`, "usage");
  }
  if (id !== undefined) throw new Failure(`${type} takes no ID`, "usage");
  return { type };
}

function show({ hold, revision, messages, ...counts }: InboxContents, json: boolean): void {
  const mode = hold ? "hold" : "auto";
  if (json) return printJson({ mode, revision, ...counts, messages });
  print(`${mode} (revision ${revision}), ${describeInbox({ hold: false, ...counts }) || "empty"}`);
  if (counts.failed) print(printable(`A turn failed: ${counts.failed.error}`));
  const rows = messages.map(({ id, state, text }) => [
    id,
    state,
    text.length > PREVIEW_LENGTH ? `${text.slice(0, PREVIEW_LENGTH).toWellFormed()}…` : text,
  ]);
  if (rows.length > 0) print(table([["ID", "STATE", "TEXT"], ...rows]));
}
