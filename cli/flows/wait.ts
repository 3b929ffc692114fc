import { defineCommand, JSON_FLAG, timeoutFlag } from "../command.ts";
import { TIMED_OUT } from "../exit_codes.ts";
import { print, printJson, warn } from "../print.ts";
import { EXIT_HELP, exitCodeOf, isAtTerminal } from "./drive.ts";
import { runNamed } from "./open.ts";
import { unlessRefused } from "./refusal.ts";
import { lastWords } from "./wording.ts";

export default defineCommand({
  operands: ["RUN"],
  details: `Ctrl+C ends the wait, and not the run.\n${EXIT_HELP}`,
  flags: {
    timeout: { value: "SECONDS", help: "Give up after this long, and exit with 124" },
    ...JSON_FLAG,
  },
  examples: ['relaykit flows wait "$(relaykit flows run flow.yaml --detach)"'],
  run: ({ operands: [id], flags, dataDir }) =>
    unlessRefused(async () => {
      const seconds = timeoutFlag(flags.timeout);
      const signal = seconds === undefined ? undefined : AbortSignal.timeout(1000 * seconds);
      const run = await runNamed(dataDir, id);
      try {
        const status = await run.wait({ signal, isWatched: isAtTerminal() });
        if (flags.json) printJson(status);
        else lastWords(dataDir, status).forEach(print);
        return exitCodeOf(status);
      } catch (error) {
        if (error !== signal?.reason) throw error;
        warn(`run "${id}" is still running after ${seconds} s`);
        return TIMED_OUT;
      }
    }),
});
