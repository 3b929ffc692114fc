import { Failure } from "../../lib/failure.ts";
import type { ResumeOptions } from "../../lib/flows/runs.ts";
import { defineCommand } from "../command.ts";
import { drive, DRIVE_FLAGS } from "./drive.ts";
import { runNamed } from "./open.ts";
import { ALLOW_FLAG, unlessRefused } from "./refusal.ts";

function parseDecisions(words: string[]): ResumeOptions["decisions"] {
  const decisions = new Map<string, "rerun" | "skip">();
  for (const word of words) {
    const [, step, decision] = /^(.+)=(.*)$/.exec(word) ?? [];
    if (decision !== "rerun" && decision !== "skip") {
      throw new Failure(`--decide takes STEP=rerun|skip, not "${word}"`, "usage");
    }
    if (decisions.has(step)) throw new Failure(`--decide names "${step}" twice`, "usage");
    decisions.set(step, decision);
  }
  return Object.fromEntries(decisions);
}

export default defineCommand({
  operands: ["RUN"],
  details: "A completed step is never repeated, and one that is still running is adopted.",
  flags: {
    decide: {
      value: "STEP=rerun|skip",
      repeat: true,
      help: "Try a parked, failed or declined step once more, or go on without it",
    },
    ...ALLOW_FLAG,
    ...DRIVE_FLAGS,
  },
  examples: ["relaykit flows resume demo", "relaykit flows resume demo --decide deploy=rerun"],
  run: ({ operands: [id], flags, dataDir }) =>
    unlessRefused(async () => {
      const decisions = parseDecisions(flags.decide);
      const allowHumanInfluenced = flags["allow-human-influenced"];
      return await drive({ flags, dataDir }, async (options) => {
        const run = await runNamed(dataDir, id);
        await run.resume({ ...options, decisions, allowHumanInfluenced });
        return run;
      });
    }),
});
