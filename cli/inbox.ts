import { Failure } from "../lib/failure.ts";
import { Inbox, type MessageState } from "../lib/store/inbox.ts";
import { ringHost } from "../lib/store/lock.ts";
import { findSession } from "../lib/store/record.ts";
import { describeInbox } from "../lib/wire/messages.ts";
import { defineCommand, JSON_FLAG } from "./command.ts";
import { print, printJson, table } from "./print.ts";

const PREVIEW_LENGTH = 60;

export default defineCommand({
  operands: ["SESSION", "[ACTION]", "[ID]"],
  details: `Actions:
  hold      Keep messages back
  auto      Deliver them as they come
  flush     Deliver those that wait now, and keep the mode
  retry ID  Queue an uncertain or stranded message again
  drop ID   Discard a message that waits`,
  flags: JSON_FLAG,
  examples: ["relaykit inbox work", "relaykit inbox work hold", "relaykit inbox work retry job-7"],
  run({ operands: [name, action, id], flags, dataDir }): number {
    const { dir } = findSession(dataDir, name);
    using inbox = new Inbox(dir);
    if (action !== undefined) {
      act(inbox, action, id);
      ringHost(dir);
    }
    show(inbox, flags.json);
    return 0;
  },
});

function act(inbox: Inbox, action: string, id: string | undefined): unknown {
  const move = (from: MessageState[], to: MessageState): void => {
    if (id === undefined) throw new Failure(`${action} needs a message's ID`, "usage");
    if (inbox.move(id, from, to)) return;
    const state = inbox.stateOf(id);
    throw new Failure(state ? `cannot ${action} "${id}": it is ${state}` : `no message "${id}"`);
  };
  if (action === "retry") return move(["uncertain", "stranded"], "queued");
  if (action === "drop") return move(["queued", "uncertain", "stranded"], "dropped");
  if (!["hold", "auto", "flush"].includes(action)) {
    throw new Failure(`ACTION is hold, auto, flush, retry or drop, not "${action}"`, "usage");
  }
  if (id !== undefined) throw new Failure(`${action} takes no ID`, "usage");
  return action === "flush" ? inbox.flush() : inbox.setHold(action === "hold");
}

function show(inbox: Inbox, json: boolean): void {
  const { hold, revision, ...counts } = inbox.summary();
  const mode = hold ? "hold" : "auto";
  const messages = inbox.waiting();
  if (json) return printJson({ mode, revision, ...counts, messages });
  print(`${mode} (revision ${revision}), ${describeInbox({ hold: false, ...counts }) || "empty"}`);
  const rows = messages.map(({ id, state, text }) => [
    id,
    state,
    text.length > PREVIEW_LENGTH ? `${text.slice(0, PREVIEW_LENGTH).toWellFormed()}…` : text,
  ]);
  if (rows.length > 0) print(table([["ID", "STATE", "TEXT"], ...rows]));
}
