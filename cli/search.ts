import { DEFAULT_HITS, MAX_HITS } from "../lib/history/search.ts";
import { timeOf } from "../lib/turns/turn_text.ts";
import { defineCommand, JSON_FLAG, numberFlag, SSH_FLAG } from "./command.ts";
import { note, print, printJson, table, warn } from "./print.ts";
import { sessionsFor } from "./sessions.ts";

export default defineCommand({
  operands: ["TEXT..."],
  details:
    "Looks in prompts, replies, commands and file names, in any letter case, newest first.\n" +
    "TEXT is a phrase, not a pattern. Exits 1 if no turn has it.",
  flags: {
    limit: { value: "COUNT", help: `Show this many turns (default: ${DEFAULT_HITS})` },
    ...JSON_FLAG,
    ...SSH_FLAG,
  },
  examples: ["relaykit search 'rate limiter'", "relaykit search src/login.ts --json"],
  async run(invocation): Promise<number> {
    const { operands, flags } = invocation;
    const limit = numberFlag("limit", flags.limit ?? `${DEFAULT_HITS}`, 1, MAX_HITS);
    await using sessions = await sessionsFor(invocation);
    const { hits, count, warnings } = await sessions.search(operands.join(" "), { limit });
    warnings.forEach(warn);
    const rows = hits.map(({ session, turn, earlier, at, snippet }) => [
      session,
      earlier ? `${turn} (earlier)` : `${turn}`,
      timeOf(at).slice(0, 16),
      snippet,
    ]);
    if (flags.json) printJson(hits);
    else if (count === 0) note("No turn mentions that.");
    else print(table([["SESSION", "TURN", "WHEN", "TEXT"], ...rows]));
    if (count > hits.length) note(`${count - hits.length} older turns have it too; see --limit.`);
    return count > 0 ? 0 : 1;
  },
});
