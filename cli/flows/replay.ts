import { existsSync } from "node:fs";
import { Failure, messageOf } from "../../lib/failure.ts";
import type { JournalEvent } from "../../lib/flows/views/types.ts";
import { defineCommand } from "../command.ts";
import { type Pace, paceFrom, play, PLAY_FLAGS } from "../player.ts";
import { print, printJson, warn } from "../print.ts";
import { narrate } from "./narrator.ts";
import { runNamed } from "./open.ts";
import { ALLOW_FLAG, unlessRefused } from "./refusal.ts";
import { duration } from "./wording.ts";

/** The width of the time column. */
const MARGIN = 8;

/** Prints the timeline and, given a pace, plays each agent's attempt where it starts. */
async function showTimeline(
  id: string,
  events: AsyncIterable<JournalEvent>,
  pace?: Pace,
): Promise<number> {
  let startedMs: number | undefined;
  for await (const event of events) {
    startedMs ??= event.entry.at_ms;
    const [headline, ...body] = narrate(id, event, true);
    const time = duration(event.entry.at_ms - startedMs).padStart(MARGIN - 2);
    print([time.padEnd(MARGIN) + headline, ...body].join(`\n${" ".repeat(MARGIN)}`));
    const code = pace && event.recording ? await playAttempt(event.recording, pace) : 0;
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
      const allowHumanInfluenced = flags["allow-human-influenced"];
      const events = (await runNamed(dataDir, id)).events({ at: flags.at, allowHumanInfluenced });
      if (!flags.json) return await showTimeline(id, events, pace);
      for await (const { entry } of events) printJson(entry);
      return 0;
    }),
});
