import { loadFlow } from "../../lib/flows/check.ts";
import { Refusal } from "../../lib/flows/fault.ts";
import { printable } from "../../lib/terminal/printable.ts";
import { defineCommand, JSON_FLAG } from "../command.ts";
import { print, printJson } from "../print.ts";
import { unlessRefused } from "./refusal.ts";
import { count } from "./wording.ts";

export default defineCommand({
  operands: ["FILE"],
  details: "FILE is YAML, JSON or JSONC. Nothing is run or written. Exits with 2 if it has faults.",
  flags: JSON_FLAG,
  examples: ["relaykit flows check examples/review.yaml"],
  run: ({ operands: [file], flags }) =>
    unlessRefused(async () => {
      const { steps } = await loadFlow(file, Deno.cwd()).catch((error) => {
        if (flags.json && error instanceof Refusal) {
          printJson({ ok: false, error: error.message, faults: error.faults });
        }
        throw error;
      });
      if (flags.json) printJson({ ok: true, steps: steps.map(({ id }) => id), faults: [] });
      else print(printable(`${file}: ${count(steps.length, "step")}, no faults`));
      return 0;
    }),
});
