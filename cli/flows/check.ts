import { Failure } from "../../lib/failure.ts";
import { loadFlow } from "../../lib/flows/file/check.ts";
import { drawMermaid, drawRows } from "../../lib/flows/file/drawing.ts";
import { Refusal } from "../../lib/flows/file/fault.ts";
import { planOf } from "../../lib/flows/file/plan.ts";
import { printable } from "../../lib/terminal/printable.ts";
import { defineCommand, JSON_FLAG } from "../command.ts";
import { print, printJson, table } from "../print.ts";
import { noteWarnings, unlessRefused } from "./refusal.ts";
import { count } from "./wording.ts";

export default defineCommand({
  operands: ["FILE"],
  details: "FILE is YAML, JSON or JSONC. Nothing is run or written. Exits with 2 if it has faults.",
  flags: {
    graph: { help: "Draw the steps, and what each waits for" },
    mermaid: { help: "Print that graph as a Mermaid flowchart" },
    ...JSON_FLAG,
  },
  examples: [
    "relaykit flows check examples/review.yaml",
    "relaykit flows check examples/everyday.yaml --graph",
  ],
  run: ({ operands: [file], flags }) =>
    unlessRefused(async () => {
      if (flags.json && (flags.graph || flags.mermaid)) {
        throw new Failure("--json does not go with --graph or --mermaid", "usage");
      }
      const { flow, warnings } = await loadFlow(file, Deno.cwd()).catch((error) => {
        if (flags.json && error instanceof Refusal) {
          printJson({ ok: false, error: error.message, faults: error.faults });
        }
        throw error;
      });
      const steps = planOf(flow.steps).all.map(({ step }) => step.id);
      noteWarnings(warnings);
      if (flags.json) printJson({ ok: true, steps, faults: [], warnings });
      else if (flags.mermaid) print(drawMermaid(flow).join("\n"));
      else {
        if (flags.graph) print(table(drawRows(flow)));
        const warned = warnings.length > 0 ? `, ${count(warnings.length, "warning")}` : "";
        print(printable(`${file}: ${count(steps.length, "step")}, no faults${warned}`));
      }
      return 0;
    }),
});
