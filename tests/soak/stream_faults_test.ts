import { assert } from "@std/assert";
import { pause } from "../../lib/wait.ts";
import { rawPython } from "../support/children.ts";
import { Proxy } from "../support/proxy.ts";
import { e2e, RELAYKIT, Sandbox } from "../support/sandbox.ts";
import { textOf, until } from "../support/until.ts";
import { Dice, freeze, inject, settleAccounts, sized } from "./chaos.ts";
import { jumpingClock } from "./machine.ts";

const NOTE = "[relaykit: output was skipped here]";
const FAULTS_IN_ROUND = sized(100, 30);

/** Prints numbered lines steadily, and more than the history holds when it finds `burst`. */
const CHILD = rawPython(`out("ready\\r\\n"); n = 0
while not os.path.exists("go"): time.sleep(0.01)
while not os.path.exists("enough"):
    count = 20
    if os.path.exists("burst"): os.remove("burst"); count = 12000
    out("".join(f"<{n + i + 1}>\\r\\n" for i in range(count))); n += count; time.sleep(0.03)
open("count", "w").write(str(n))`);

/** Sorts what is wrong with the lines in `text` into `violations`. Gives how many gaps were noted. */
function audit(who, text, count, endIsExcused, violations) {
  let [last, noted, gaps] = [0, false, 0];
  for (const [match, digits] of text.matchAll(/<(\d+)>|\[relaykit: output[^\]]*\]/g)) {
    if (match === NOTE) [noted, gaps] = [true, gaps + 1];
    else {
      if (+digits <= last) violations.doubleDelivery.push(`${who}: ${digits} after ${last}`);
      if (+digits > last + 1 && !noted) {
        violations.silentLoss.push(`${who}: ${digits} after ${last}`);
      }
      [last, noted] = [+digits, false];
    }
  }
  if (last < count && !endIsExcused) {
    violations.silentLoss.push(`${who}: ends at ${last} of ${count}`);
  }
  return gaps;
}

async function round(dice, violations, totals) {
  await using box = new Sandbox();
  const jump = jumpingClock(box, dice);
  // Python cannot sleep under libfaketime.
  const proxy = new Proxy(box, await box.serve("count", ["env", "-u", "LD_PRELOAD", ...CHILD]));
  const attach = (mode) => ["attach", "--connection", proxy.file, "--mode", mode];
  const history = 400_000;
  const terminals = {
    driver: box.terminal(attach("passthrough"), { history }),
    viewer: box.terminal(attach("view"), { history, cols: dice.pick([80, 100]) }),
  };
  const script = `{ "$@" </dev/null; echo $? >code; } | sh -c 'echo $$ >reader; exec cat'`;
  const pipe = box.program(["sh", "-c", script, "sh", ...RELAYKIT, ...attach("passthrough")]);
  for (const client of [...Object.values(terminals), pipe]) await client.waitFor("ready");
  box.write("go", "");

  const aTerminal = () => dice.pick(Object.values(terminals));
  const moment = () => dice.below(50) ? dice.below(150) : 2000;
  const tally = await inject(FAULTS_IN_ROUND, dice, {
    "slow terminal": () => aTerminal().stopReading(moment()),
    "slow pipe": () => freeze(Number(textOf(box.path("reader"))), moment()),
    "slow terminal in a burst": () =>
      dice.below(8) === 0 && box.write("burst", "") && aTerminal().stopReading(500),
    "client SIGSTOP": () => freeze(aTerminal().pid, moment()),
    "host SIGSTOP": () => freeze(box.hostPid("count"), dice.below(150)),
    "connection cut": () => proxy.cut(),
    "clock jump": jump,
  }, { quiet: true });
  for (const [name, count] of Object.entries(tally)) totals[name] = (totals[name] ?? 0) + count;
  await pause(dice.below(300));
  box.write("enough", "");
  const count = Number(await until(() => textOf(box.path("count"))));
  totals.lines += count;

  for (const [who, terminal] of Object.entries(terminals)) {
    if (await terminal.exit() !== 0) violations.wrongExit.push(`${who}: ${terminal.text}`);
    const text = terminal.lines({ scrollback: true }).join("\n");
    const excused = /end of its output is missing/.test(text.slice(-3000).replaceAll("\n", ""));
    totals.notedGaps += audit(who, text, count, excused, violations);
  }
  await pipe.exit();
  if (textOf(box.path("code")) === "0\n") {
    if (audit("pipe", pipe.stdout, count, false, violations) > 0) {
      violations.falseSuccess.push("pipe");
    }
  } else if (!/skipped|missing/.test(pipe.stderr)) violations.wrongExit.push(pipe.stderr);
}

e2e("slow readers, cuts and clock jumps lose no line in silence, and repeat none", async (box) => {
  const dice = new Dice();
  const violations = { silentLoss: [], doubleDelivery: [], falseSuccess: [], wrongExit: [] };
  const totals = { lines: 0, notedGaps: 0 };
  for (let left = sized(4000, 30); left > 0; left -= FAULTS_IN_ROUND) {
    await round(dice, violations, totals);
  }
  assert(totals.lines > 0);
  await settleAccounts(box, totals, violations);
});
