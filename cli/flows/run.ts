import { defineCommand } from "../command.ts";
import { drive, DRIVE_FLAGS, EXIT_HELP } from "./drive.ts";
import { runsIn } from "./open.ts";
import { unlessRefused } from "./refusal.ts";
import { Failure } from "../../lib/failure.ts";

function parseInputs(words: string[]): Record<string, string> {
  const inputs = new Map<string, string>();
  for (const word of words) {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
    if (name === undefined) throw new Failure(`--input takes NAME=VALUE, not "${word}"`, "usage");
    if (inputs.has(name)) throw new Failure(`--input names "${name}" twice`, "usage");
    inputs.set(name, value);
  }
  return Object.fromEntries(inputs);
}

export default defineCommand({
  operands: ["FILE"],
  details: "Steps run in the current directory. Ctrl+C stops them and leaves a resumable run.\n" +
    EXIT_HELP,
  flags: {
    "run-id": { value: "ID", help: "Name the run (default: from the time)" },
    input: { value: "NAME=VALUE", repeat: true, help: "Set one of the flow's inputs" },
    reuse: { value: "RUN", help: "Take over the results of RUN that still stand" },
    from: { value: "STEP", help: "With --reuse: run STEP again, and what depends on it" },
    ...DRIVE_FLAGS,
  },
  examples: [
    "relaykit flows run examples/hello.yaml --run-id demo",
    "relaykit flows run examples/everyday.yaml --input task='Add a --quiet flag' --detach",
    "relaykit flows run examples/hello.yaml --reuse demo --from ask",
  ],
  run: ({ operands: [file], flags, dataDir }) =>
    unlessRefused(async () => {
      const { "run-id": id, reuse, from } = flags;
      const spec = { file, id, reuse, from, inputs: parseInputs(flags.input) };
      const runs = await runsIn(dataDir);
      return await drive({ flags, dataDir }, (options) => runs.start({ ...spec, ...options }));
    }),
});
