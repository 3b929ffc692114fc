/**
 * `deno task mixed-turns [CLI...] [--turns N] [--seed N] [--busy N]`: plays the everyday scenarios in
 * a random order in one session of each CLI, while N processes keep the cores busy.
 */
import { parseArgs } from "node:util";
import { fileURLToPath } from "node:url";
import * as fc from "fast-check";
import { CLI_NAMES } from "./clis.ts";
import { installed } from "./install.ts";
import { onLoopback } from "./loopback.ts";
import { prepared, startEverydaySession } from "./scenarios/session.ts";
import { EVERYDAY, play, whyNot } from "./scenarios/table.ts";

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    turns: { type: "string", default: "200" },
    seed: { type: "string", default: "1" },
    busy: { type: "string", default: `${navigator.hardwareConcurrency}` },
    offline: { type: "boolean" },
  },
});
const names = positionals.length > 0 ? positionals : CLI_NAMES;

/** Plays scenarios until enough turns have ended, or one is wrong. Says whether all were right. */
async function run(name) {
  await using cli = await prepared(name);
  await startEverydaySession(cli);
  const fit = EVERYDAY.filter((scenario) => !scenario.once && !whyNot(name, scenario));
  const order = fc.shuffledSubarray(fit, { minLength: fit.length });
  const rounds = await fc.sample(order, { seed: Number(flags.seed), numRuns: Number(flags.turns) });
  const ended = () => cli.client.all("end").length;
  let played = 0;
  for (const scenario of rounds.flat()) {
    if (ended() >= Number(flags.turns)) break;
    try {
      await play(cli, scenario);
      played++;
    } catch (error) {
      console.log(`${name}: WRONG after ${ended()} turns, in "${scenario.name}": ${error.stack}`);
      console.log(cli.client.events.slice(-20).map((event) => JSON.stringify(event).slice(0, 300)));
      console.log(await cli.client.screen(), await cli.box.ok("agents", "explain", name));
      return false;
    }
  }
  const load = Deno.loadavg()[1].toFixed(1);
  console.log(`${name}: ${ended()} turns in ${played} scenarios, all right; load average ${load}`);
  return true;
}

if (!flags.offline) {
  await Promise.all(names.map(installed));
  const self = ["run", "-A", "--no-check", fileURLToPath(import.meta.url), "--offline"];
  Deno.exit((await onLoopback([...self, ...Deno.args]).spawn().status).code);
}
const spin = new Deno.Command("sh", { args: ["-c", "while kill -0 $PPID; do :; done 2>&-"] });
for (let count = 0; count < Number(flags.busy); count++) spin.spawn().unref();
let allRight = true;
for (const name of names) allRight = await run(name) && allRight;
Deno.exit(allRight ? 0 : 1);
