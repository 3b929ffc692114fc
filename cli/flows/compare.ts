import { defineCommand, JSON_FLAG } from "../command.ts";
import { print, printJson } from "../print.ts";
import { comparisonLines } from "./comparison_text.ts";
import { runNamed } from "./open.ts";
import { unlessRefused } from "./refusal.ts";

const COLUMNS_OF_A_PIPE = 120;

export default defineCommand({
  operands: ["RUN", "OTHER"],
  details: "Shows each step's result, output, files changed, time, cost and mark in both runs.\n" +
    "The first difference comes first.",
  flags: JSON_FLAG,
  examples: [
    "relaykit flows run flow.yaml --reuse steered --from build --run-id alone",
    "relaykit flows compare steered alone",
  ],
  run: ({ operands: [id, other], flags, dataDir }) =>
    unlessRefused(async () => {
      const comparison = await (await runNamed(dataDir, id)).compare(other);
      const columns = Deno.stdout.isTerminal() && Deno.consoleSize().columns || COLUMNS_OF_A_PIPE;
      if (flags.json) printJson(comparison);
      else comparisonLines(comparison, columns).forEach(print);
      return 0;
    }),
});
