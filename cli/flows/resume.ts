import { Failure } from "../../lib/failure.ts";
import { Decision } from "../../lib/flows/entries.ts";
import { Run } from "../../lib/flows/run.ts";
import { resumeEntries } from "../../lib/flows/runner.ts";
import { defineCommand } from "../command.ts";
import { capacityFrom, DRIVE_FLAGS, driveAndReport } from "./drive.ts";
import { ALLOW_FLAG, unlessRefused } from "./refusal.ts";

function parseDecisions(words: string[]): Map<string, Decision> {
  const decisions = new Map<string, Decision>();
  for (const word of words) {
    const [, step, choice] = /^(.+)=(.*)$/.exec(word) ?? [];
    const decision = Decision.safeParse(choice).data;
    if (!decision) throw new Failure(`--decide takes STEP=rerun|skip, not "${word}"`, "usage");
    if (decisions.has(step)) throw new Failure(`--decide names "${step}" twice`, "usage");
    decisions.set(step, decision);
  }
  return decisions;
}

export default defineCommand({
  operands: ["RUN"],
  details: "A completed step is never repeated, and one that is still running is adopted.",
  flags: {
    decide: {
      value: "STEP=rerun|skip",
      repeat: true,
      help: "Try a parked or failed step once more, or go on without it",
    },
    ...ALLOW_FLAG,
    ...DRIVE_FLAGS,
  },
  examples: ["relaykit flows resume demo", "relaykit flows resume demo --decide deploy=rerun"],
  run: ({ operands: [id], flags, dataDir }) =>
    unlessRefused(async () => {
      const capacity = capacityFrom(flags["agent-capacity"]);
      const decisions = parseDecisions(flags.decide);
      using run = await Run.take(dataDir, id);
      const allowHumanInfluenced = flags["allow-human-influenced"];
      const opening = resumeEntries(run, { allowHumanInfluenced, decisions });
      return await driveAndReport(run, opening, { capacity, json: flags.json });
    }),
});
