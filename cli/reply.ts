/** Prints the reply to a prompt once its turn has ended. */
import { remedyFor, type Whereabouts } from "../lib/client/command_line.ts";
import type { Turn } from "../lib/client/session.ts";
import { messageOf } from "../lib/failure.ts";
import { printableLines } from "../lib/terminal/printable.ts";
import { TIMED_OUT } from "./exit_codes.ts";
import { printJson, warn, write } from "./print.ts";

export interface ReplyOptions {
  readonly where: Whereabouts;
  readonly name: string;
  readonly json: boolean;
  readonly timeoutSeconds?: number;
}

const CANCELLED = {
  caller: "a client cancelled the turn",
  person: "the turn was cancelled at the terminal",
  denial: "the turn ended at a refused approval",
};

/** Gives the exit code: 0 only for a turn that finished. */
export async function printReply(turn: Turn, options: ReplyOptions): Promise<number> {
  const { where, name, json, timeoutSeconds } = options;
  const signal = timeoutSeconds === undefined
    ? undefined
    : AbortSignal.timeout(Math.round(1000 * timeoutSeconds));
  const ended = await turn.wait({
    signal,
    onObstacle: (obstacle) =>
      warn(`${obstacle.text}; waiting (${remedyFor(where, name, obstacle)})`),
  }).catch((cause) => {
    const timedOut = signal?.aborted ?? false;
    const error = timedOut ? `no reply in ${timeoutSeconds} s; the turn goes on` : messageOf(cause);
    const lack = timedOut ? { timedOut } : { interrupted: true };
    if (json) printJson({ turn: turn.id, result: "failed", reply: "", error, ...lack });
    if (!timedOut) throw cause;
    warn(error);
  });
  if (!ended) return TIMED_OUT;

  const { type: _type, seq: _seq, at: _at, from: _from, typed: _typed, ...end } = ended;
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
