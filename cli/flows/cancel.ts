import { defineCommand, JSON_FLAG } from "../command.ts";
import { note, print, printJson } from "../print.ts";
import { runNamed } from "./open.ts";
import { unlessRefused } from "./refusal.ts";
import { lastWords } from "./wording.ts";

export default defineCommand({
  operands: ["RUN"],
  details: "Ends its steps and whatever they left in the background, and closes its questions.\n" +
    "The journal says who cancelled, and 'flows resume' goes on from there.",
  flags: JSON_FLAG,
  examples: ["relaykit flows cancel demo"],
  run: ({ operands: [id], flags, dataDir }) =>
    unlessRefused(async () => {
      const status = await (await runNamed(dataDir, id)).cancel();
      if (status.status !== "cancelled") note(`run ${id} had already ended`);
      if (flags.json) printJson(status);
      else lastWords(dataDir, status).forEach(print);
      return 0;
    }),
});
