import { resolve } from "node:path";
import { loadFlow } from "../../lib/flows/check.ts";
import { newRunId, Run } from "../../lib/flows/run.ts";
import { defineCommand } from "../command.ts";
import { capacityFrom, DRIVE_FLAGS, driveAndReport } from "./drive.ts";
import { unlessRefused } from "./refusal.ts";

export default defineCommand({
  operands: ["FILE"],
  details: "Steps run in the current directory. Ctrl+C stops them and leaves a resumable run.\n" +
    "Exits with 0 if the run succeeded, 1 if it failed, 2 if refused, 3 if parked.",
  flags: {
    "run-id": { value: "ID", help: "Name the run (default: from the time)" },
    ...DRIVE_FLAGS,
  },
  examples: ["relaykit flows run examples/hello.yaml --run-id demo"],
  run: ({ operands: [file], flags, dataDir }) =>
    unlessRefused(async () => {
      const capacity = capacityFrom(flags["agent-capacity"]);
      const cwd = Deno.cwd();
      const flow = await loadFlow(file, cwd);
      const id = flags["run-id"] ?? newRunId();
      using run = await Run.create(dataDir, id, { flow, file: resolve(file), cwd });
      return await driveAndReport(run, "new", { capacity, json: flags.json });
    }),
});
