import { existsSync } from "node:fs";
import { Failure, messageOf } from "../../lib/failure.ts";
import type { Entry } from "../../lib/flows/journal/entries.ts";
import { replay } from "../../lib/flows/replay.ts";
import { StoredRun } from "../../lib/flows/journal/stored_run.ts";
import { defineCommand } from "../command.ts";
import { type Pace, paceFrom, play, PLAY_FLAGS } from "../player.ts";
import { print, printJson, warn } from "../print.ts";
import { Narrator } from "./narrator.ts";
import { ALLOW_FLAG, unlessRefused } from "./refusal.ts";
import { duration } from "./wording.ts";

/** The width of the time column. */
const MARGIN = 8;

/** Prints the timeline and, given a pace, plays each agent's attempt where it starts. */
async function narrate(run: StoredRun, entries: Iterable<Entry>, pace?: Pace): Promise<number> {
  const narrator = new Narrator(run, { outputs: true });
  for (const entry of entries) {
    const [headline, ...body] = narrator.tell(entry);
    const time = duration(entry.at_ms - run.state.startedMs).padStart(MARGIN - 2);
    print([time.padEnd(MARGIN) + headline, ...body].join(`\n${" ".repeat(MARGIN)}`));
    if (!pace || entry.entry_type !== "step.attempt.started" || !entry.payload.session_id) continue;
    const code = await playAttempt(run.recordingPath(entry.step_id, entry.attempt), pace);
    if (code !== 0) return code;
  }
  return 0;
}

/** A recording that is missing or was cut short by a crash does not hide the rest of the run. */
async function playAttempt(path: string, pace: Pace): Promise<number> {
  try {
    if (existsSync(path)) return await play(path, pace);
    warn(`there is no recording at ${path}`);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    warn(messageOf(error));
  }
  return 0;
}

export default defineCommand({
  operands: ["RUN"],
  details: "Shows the journal. Nothing is executed or written.",
  flags: {
    at: { value: "STEP", help: "End with this step" },
    play: { help: "Also play each agent's recording" },
    ...PLAY_FLAGS,
    ...ALLOW_FLAG,
    json: { help: "Print each journal entry as a line of JSON" },
  },
  examples: ["relaykit flows replay demo", "relaykit flows replay demo --at ask --play --speed 4"],
  run: ({ operands: [id], flags, dataDir }) =>
    unlessRefused(async () => {
      if (flags.play && flags.json) throw new Failure("give --play or --json, not both", "usage");
      if (!flags.play && (flags.speed ?? flags["idle-limit"])) {
        throw new Failure("--speed and --idle-limit need --play", "usage");
      }
      const pace = flags.play ? paceFrom(flags) : undefined;
      using run = StoredRun.read(dataDir, id);
      const allowHumanInfluenced = flags["allow-human-influenced"];
      const entries = replay(run, { at: flags.at, allowHumanInfluenced });
      if (!flags.json) return await narrate(run, entries, pace);
      for (const entry of entries) printJson(entry);
      return 0;
    }),
});
