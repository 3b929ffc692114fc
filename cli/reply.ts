/** `send --wait`: prints the reply to a message once its turn has ended. */
import { awaitTurn } from "../lib/client/await_turn.ts";
import type { SessionRecord } from "../lib/store/record.ts";
import { printableLines, shellQuote } from "../lib/terminal/printable.ts";
import { printJson, warn, write } from "./print.ts";

export interface ReplyRequest {
  readonly dir: string;
  readonly record: SessionRecord;
  readonly turn: string;
  readonly json: boolean;
}

const CANCELLED = {
  caller: "a client cancelled the turn",
  person: "the turn was cancelled at the terminal",
  denial: "the turn ended at a refused approval",
};

/** Gives the exit code: 0 only for a turn that finished. */
export async function printReply({ dir, record, turn, json }: ReplyRequest): Promise<number> {
  const attach = `relaykit attach ${shellQuote(record.name)} --mode drive`;
  const { type: _, ...end } = await awaitTurn(
    { dir, session: record.id, turn },
    (obstacle) => warn(`${obstacle}; waiting (${attach})`),
  );
  if (json) printJson(end);
  else if (end.reply !== "") {
    // A model's words must not steer the terminal. A pipe gets them unchanged.
    const text = Deno.stdout.isTerminal() ? printableLines(end.reply) : end.reply;
    write(text.endsWith("\n") ? text : `${text}\n`);
  }
  if (end.truncated) warn("part of the reply is missing: it was too long, or scrolled by unseen");
  if (end.result === "failed") warn(`the turn failed: ${end.error}`);
  if (end.result === "cancelled") warn(CANCELLED[end.cancelledBy ?? "person"]);
  return end.result === "finished" ? 0 : 1;
}
