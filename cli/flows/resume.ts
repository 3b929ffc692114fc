import { Failure } from "../../lib/failure.ts";
import { wasEdited } from "../../lib/flows/file/check.ts";
import { Decision } from "../../lib/flows/journal/entries.ts";
import { Refusal } from "../../lib/flows/file/fault.ts";
import { resumeEntries } from "../../lib/flows/resume.ts";
import { StoredRun } from "../../lib/flows/journal/stored_run.ts";
import { defineCommand } from "../command.ts";
import { warn } from "../print.ts";
import { capacityFrom, DRIVE_FLAGS, driveAndReport } from "./drive.ts";
import { ALLOW_FLAG, unlessRefused } from "./refusal.ts";
import { reuseCommand } from "./wording.ts";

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

/** The run that `run` takes finished steps from. If that is gone, they are run instead. */
function openReused({ dataDir, state: { reuse } }: StoredRun): StoredRun | undefined {
  try {
    return reuse === undefined ? undefined : StoredRun.read(dataDir, reuse);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    warn(`run "${reuse}" can no longer be read, so no more of its steps are reused`);
  }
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
      const capacity = capacityFrom(flags["agent-capacity"]);
      const decisions = parseDecisions(flags.decide);
      using run = await StoredRun.take(dataDir, id);
      const allowHumanInfluenced = flags["allow-human-influenced"];
      const opening = resumeEntries(run, { allowHumanInfluenced, decisions });
      const { file, flow } = run.state;
      if (await wasEdited(file, flow)) {
        warn(
          `${file} has been edited, but a run keeps the flow that it began with; ` +
            `to use the edit: ${reuseCommand(dataDir, { run_id: id, file })}`,
        );
      }
      using reused = opening.length > 0 ? openReused(run) : undefined;
      return await driveAndReport(run, opening, { capacity, reused, json: flags.json });
    }),
});
