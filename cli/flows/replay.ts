import { replay } from "../../lib/flows/replay.ts";
import { Run } from "../../lib/flows/run.ts";
import { defineCommand } from "../command.ts";
import { print, printJson } from "../print.ts";
import { Narrator } from "./narrator.ts";
import { ALLOW_FLAG, unlessRefused } from "./refusal.ts";
import { duration } from "./wording.ts";

/** The width of the time column. */
const MARGIN = 8;

export default defineCommand({
  operands: ["RUN"],
  details: "Shows the journal. Nothing is executed or written.",
  flags: {
    at: { value: "STEP", help: "End with this step" },
    ...ALLOW_FLAG,
    json: { help: "Print each journal entry as a line of JSON" },
  },
  examples: ["relaykit flows replay demo", "relaykit flows replay demo --at ask --play"],
  run: ({ operands: [id], flags, dataDir }) =>
    unlessRefused(() => {
      using run = Run.read(dataDir, id);
      const narrator = new Narrator(run, { outputs: true });
      const allowHumanInfluenced = flags["allow-human-influenced"];
      for (const entry of replay(run, { at: flags.at, allowHumanInfluenced })) {
        if (flags.json) {
          printJson(entry);
          continue;
        }
        const [headline, ...body] = narrator.tell(entry);
        const time = duration(entry.at_ms - run.state.startedMs).padStart(MARGIN - 2).padEnd(
          MARGIN,
        );
        print([time + headline, ...body].join(`\n${" ".repeat(MARGIN)}`));
      }
      return 0;
    }),
});
