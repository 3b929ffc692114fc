/** What a lead's model reads about a worker's turn. */
import type { SessionInfo } from "../protocol/session_info.ts";
import type { TurnEnd } from "../protocol/turn_end.ts";

/** Codex cuts the middle out of a tool's result at about 10,000 bytes, with no way to read it. */
export const PAGE_BYTES = 8000;

/** A part of a reply, and what its reader must know about it. */
export interface Page {
  readonly text: string;
  readonly notes: readonly string[];
}

/** As much of the reply as may be given at once, starting at the character `offset`. */
export function pageOf(worker: string, end: TurnEnd, offset = 0): Page {
  const { reply, source, truncated, turn } = end;
  const { read } = new TextEncoder().encodeInto(reply.slice(offset), new Uint8Array(PAGE_BYTES));
  const next = offset + read;
  const notes = [];
  if (next < reply.length) {
    const rest = JSON.stringify({ worker, task: turn, offset: next });
    notes.push(
      `The reply is cut at ${next} of ${reply.length} characters. ` +
        `For the rest, call read_worker with ${rest}.`,
    );
  }
  if (source === "screen" && reply) notes.push("It was read from a screen, and may not be exact.");
  if (truncated) notes.push("Part of the reply is lost: it was too long, or scrolled by unseen.");
  return { text: reply.slice(offset, next), notes };
}

/** What became of a task, as the rest of a sentence about its worker. */
export function describeEnd({ result, cancelledBy, error }: TurnEnd): string {
  if (result === "finished") return "has finished its task";
  if (result === "failed") return `has failed: ${error ?? "no reason is known"}`;
  if (cancelledBy === "denial") {
    return "stopped, because the user refused what it asked to do. Ask the user before you retry";
  }
  return "was interrupted before it finished. Ask the user before you retry";
}

/** The whole of a result, as one text. */
export function resultMessage({ name, profile }: SessionInfo, end: TurnEnd): string {
  const { text, notes } = pageOf(name, end);
  const heading = `Your worker ${name} (${profile}) ${describeEnd(end)}.`;
  const lead = end.result === "finished" ? "Its reply:" : "What it had said:";
  const parts = text ? [`${heading} ${lead}`, text] : [`${heading} It said nothing.`];
  return [...parts, ...notes.map((note) => `[${note}]`)].join("\n\n");
}
