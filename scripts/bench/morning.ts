/** What `search` and `recap` cost after months of work, beside `ls` of one session. */
import { cpSync } from "node:fs";
import { join } from "node:path";
import { type Figures, medians } from "./figures.ts";
import { Relaykit } from "./fleet.ts";

const SESSIONS = 200, TURNS_EACH = 100;
const HOUR_MS = 3600_000;
/** Each session is this much older than the next, so that ten have worked in the last 12 hours. */
const APART_MS = 1.25 * HOUR_MS;
const SENTENCE = "The handler now checks the token's expiry before it reads the session's record. ";

/** The lines of one turn: a prompt, a command, a reply of 1 KB, and its tokens. */
function turnLines(session: number, number: number, at: number): string {
  const turn = `${session}-${number}`;
  const reply = `${SENTENCE.repeat(12)}That closes ticket ${turn}.`;
  const usage = { model: "claude-sonnet-4-5", input: 900, cached: 40_000, output: 300 };
  return [
    { type: "prompt", text: `Look into ticket ${turn}`, by: "caller", number },
    { type: "turn", state: "working" },
    { type: "tool", id: "1", name: "Bash", status: "completed", command: "npm test" },
    { type: "text", text: reply, source: "exact" },
    { type: "tokens", id: "1", ...usage },
    { type: "end", result: "finished", reply, source: "exact" },
  ].map((event) => `${JSON.stringify({ ...event, turn, at })}\n`).join("");
}

/** The sessions are one real one, copied, with written logs. Making each anew would take hours. */
export async function morningFigures(
  exe: string[],
  rounds: number,
  scratch: string,
): Promise<Figures> {
  await using one = new Relaykit(exe, join(scratch, "one"));
  await using many = new Relaykit(exe, join(scratch, "many"));
  await one.serve("a");
  await one.time(/^got first/, "send", "a", "first", "--wait");
  await one.time(/^/, "stop", "a");
  for (let session = 0; session < SESSIONS; session++) {
    const dir = join(many.dataDir, `sessions/s${session}`);
    cpSync(join(one.dataDir, "sessions/a"), dir, { recursive: true });
    const [header] = Deno.readTextFileSync(join(dir, "turns.jsonl")).split("\n");
    const at = Date.now() - session * APART_MS;
    const turns = Array.from(
      { length: TURNS_EACH },
      (_, index) => turnLines(session, index + 1, at),
    );
    Deno.writeTextFileSync(join(dir, "turns.jsonl"), `${header}\n${turns.join("")}`);
  }
  const search = (): Promise<number> => many.time(/^s150 +42 /m, "search", "TICKET 150-42");
  const firstSearch = await search();
  const { ls, rare, common, recap } = await medians(3 * rounds, async () => ({
    ls: await one.time(/^a /m, "ls"),
    rare: await search(),
    common: await many.time(/^s0 +100 /m, "search", "expiry"),
    recap: await many.time(
      /In all: 10 sessions, 1000 turns, 41.2M tokens/,
      "recap",
      "--since",
      "12h",
    ),
  }));
  return {
    "ls of one session ms": ls,
    "first search ms": firstSearch,
    "search for one turn / ls of one": rare / ls,
    "search that all turns match / ls of one": common / ls,
    "recap --since 12h / ls of one": recap / ls,
  };
}
