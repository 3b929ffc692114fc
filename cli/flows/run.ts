import { resolve } from "node:path";
import { loadFlow } from "../../lib/flows/file/check.ts";
import { runInputs } from "../../lib/flows/file/inputs.ts";
import { newRunId, StoredRun } from "../../lib/flows/journal/stored_run.ts";
import { defineCommand } from "../command.ts";
import { capacityFrom, DRIVE_FLAGS, driveAndReport } from "./drive.ts";
import { noteWarnings, unlessRefused } from "./refusal.ts";

export default defineCommand({
  operands: ["FILE"],
  details: "Steps run in the current directory. Ctrl+C stops them and leaves a resumable run.\n" +
    "Exits with 0 if the run succeeded, 1 if it failed or was declined, 2 if refused, 3 if parked.",
  flags: {
    "run-id": { value: "ID", help: "Name the run (default: from the time)" },
    input: { value: "NAME=VALUE", repeat: true, help: "Set one of the flow's inputs" },
    reuse: { value: "RUN", help: "Take over the finished steps of RUN that are unchanged" },
    ...DRIVE_FLAGS,
  },
  examples: [
    "relaykit flows run examples/hello.yaml --run-id demo",
    "relaykit flows run examples/everyday.yaml --input task='Add a --quiet flag'",
    "relaykit flows run examples/hello.yaml --reuse demo",
  ],
  run: ({ operands: [file], flags, dataDir }) =>
    unlessRefused(async () => {
      const capacity = capacityFrom(flags["agent-capacity"]);
      const cwd = Deno.cwd();
      const { flow, warnings } = await loadFlow(file, cwd);
      const { reuse } = flags;
      using reused = reuse === undefined ? undefined : StoredRun.read(dataDir, reuse);
      const inputs = runInputs(flow, flags.input, reused?.state.inputs);
      noteWarnings(warnings);
      const id = flags["run-id"] ?? newRunId();
      using run = await StoredRun.create(dataDir, id, {
        flow,
        file: resolve(file),
        cwd,
        inputs,
        reuse,
      });
      return await driveAndReport(run, "new", { capacity, reused, json: flags.json });
    }),
});
