import { Failure } from "../failure.ts";
import { describeEnding } from "../wire/messages.ts";
import { writeDriveMark } from "../store/drive_mark.ts";
import { Inbox, type MessageState } from "../store/inbox.ts";
import { resolveDataDir } from "../store/layout.ts";
import { ringHost } from "../store/lock.ts";
import { readOutcome } from "../store/outcome.ts";
import { findSession, type SessionRecord } from "../store/record.ts";

/** What became of a message that was sent. */
export interface Receipt {
  /** The id that was given, or one made up. */
  readonly id: string;
  /** `queued`, unless the message is a duplicate that has got further. */
  readonly state: MessageState;
  /** Whether the inbox had it already, under the same id. */
  readonly duplicate: boolean;
}

/** Where to find a session, and what to call a message. */
export interface SendOptions {
  /** By default, the one that the command line uses. */
  readonly dataDir?: string;
  /** Sending the same text under the same id again does nothing. */
  readonly id?: string;
}

/** Queues `text` for the session called `name`. It is on disk when this resolves. */
export async function sendMessage(
  name: string,
  text: string,
  { dataDir, id }: SendOptions = {},
): Promise<Receipt> {
  return await queueMessage(findSession(resolveDataDir(dataDir), name), text, id);
}

/** Queues `text` for a session whose host may be down. It is on disk when this resolves. */
export async function queueMessage(
  { dir, record }: { dir: string; record: SessionRecord },
  text: string,
  id: string = crypto.randomUUID(),
): Promise<Receipt> {
  if (record.agent && text.trim() === "") throw new Failure("the prompt is empty", "usage");
  const outcome = readOutcome(dir, record.id);
  using inbox = outcome ? Inbox.existing(dir) : new Inbox(dir);
  // A retry is harmless even if the message itself made the session end.
  if (!inbox || (outcome && !inbox.stateOf(id))) {
    throw new Failure(`session "${record.name}" ${describeEnding(outcome!)}; start it again first`);
  }
  if (record.step && !outcome) writeDriveMark(dir);
  const receipt = { id, ...await inbox.add(id, text) };
  ringHost(dir);
  return receipt;
}
