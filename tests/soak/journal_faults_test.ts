import { assert } from "@std/assert";
import { existsSync } from "node:fs";
import { command, completions, flow } from "../flows/runs.ts";
import { e2e } from "../support/sandbox.ts";
import { textOf, until } from "../support/until.ts";
import { Dice, inject, settleAccounts, sized, survivors } from "./chaos.ts";
import { damage, jumpingClock, smallDisk } from "./machine.ts";

const PRINTED = Array.from({ length: 2000 }, (_, i) => `${i + 1}\n`).join("");
/** Exits with 0 whatever becomes of its output. */
const WORK = `echo "$FLOWS_STEP_ID $FLOWS_ATTEMPT" >>"$HOME/ran-$FLOWS_RUN_ID"
trap '' PIPE; sleep 0.1; seq 2000; sleep 0.1; exit 0`;
const IDS = ["a", "b", "c", "d"];
const STEPS = IDS.map((id, i) =>
  command(id, WORK, {
    dependsOn: IDS.slice(0, i).slice(-1),
    maxIterations: 100,
    timeoutMs: 600_000,
  })
);

e2e(
  "full disks, damaged journals and clock jumps give no false success, and no repeat",
  async (box) => {
    await using disk = await smallDisk(box, 4);
    const dice = new Dice();
    const jump = jumpingClock(box, dice);
    const violations = { falseSuccess: [], repeated: [], falseTimeout: [], wrongExit: [] };
    const totals = { runs: 0, refusedAsDamaged: 0, attemptsFailed: 0 };
    const journal = () => `${box.dataDir}/runs/r${totals.runs}/journal.sqlite`;
    let [running, damaging, runner, damagedRun] = [true, Promise.resolve()];

    function audit(id, finished) {
      const ran = textOf(box.path(`ran-${id}`)).trim().split("\n");
      if (new Set(ran).size < ran.length) violations.repeated.push(`${id}: ${ran}`);
      for (const step of finished ? IDS : []) {
        const ends = completions(box, step, id);
        const reasons = ends.map(({ completionReason }) => completionReason);
        totals.attemptsFailed += ends.length - 1;
        if (reasons.includes("timeout")) violations.falseTimeout.push(`${id}/${step}`);
        if (reasons.indexOf("success") < ends.length - 1) violations.repeated.push(`${id}/${step}`);
        if (ends.at(-1).output?.stdout_tail !== PRINTED) {
          violations.falseSuccess.push(
            `${id}/${step}`,
          );
        }
      }
    }

    /** Runs and resumes until the run has succeeded, or is refused. Says which. */
    async function finish(id) {
      for (;;) {
        await damaging;
        const begun = existsSync(journal()) || damagedRun === id;
        runner = box.spawn(begun ? ["flows", "resume", id] : flow(box, STEPS, { id }));
        const [code, { stderr }] = [await runner.exit(180_000), runner];
        await damaging;
        if (code === 0) return true;
        if (damagedRun === id && /REFUSED \[(unreadable_journal|run_not_found)/.test(stderr)) {
          totals.refusedAsDamaged++;
          return false;
        }
        if (code === 137 || /full|No space|disk I\/O/.test(stderr)) continue;
        violations.wrongExit.push(`${id} exited with ${code}: ${runner.stdout}${stderr}`);
        return false;
      }
    }

    const finished = (async () => {
      for (; running; totals.runs++) {
        const id = `r${totals.runs}`;
        audit(id, await finish(id));
        await until(() => survivors(box).length === 0, "the run's steps to end");
        await Deno.remove(`${box.dataDir}/runs/${id}`, { recursive: true });
      }
    })();

    async function killAndDamage() {
      const [victim, path, id] = [runner, journal(), `r${totals.runs}`];
      victim.kill();
      if (await victim.exit() !== 137) return false;
      damagedRun = id;
      return damage(path + dice.pick(["", "-wal", "-wal", "-wal", "-shm", "-seal"]), dice);
    }
    const inRun = (fault) => () => runner && !runner.status && existsSync(journal()) && fault();
    await inject(sized(2500, 30), dice, {
      "disk full": inRun(() => dice.below(2) === 0 && disk.fullFor(dice.below(150))),
      "clock jump": inRun(jump),
      "journal damaged": inRun(() => dice.below(12) === 0 && (damaging = killAndDamage())),
    });
    running = false;
    await finished;
    await settleAccounts(box, totals, violations);
    assert(totals.runs - totals.refusedAsDamaged >= sized(10, 0), "too few runs got to their end");
  },
);
