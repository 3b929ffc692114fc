import { assertEquals } from "@std/assert";
import { pause } from "../../lib/wait.ts";
import { fleetTest } from "../support/fleet.ts";
import { serveShell } from "../support/shell_agent.ts";
import { textOf } from "../support/until.ts";
import { Dice, settleAccounts, signal, sized } from "./chaos.ts";

const FILES = "for n in $(seq 200); do seq $n 2000 >file-$n; done";
const TURN = "sed -i 5s/.*/agent/ file-*; rm file-1?; mkdir file-10; touch file-10/made";

fleetTest(
  "a kill at any step of undo loses no byte, and it then finishes",
  async ({ box, git }) => {
    const dice = new Dice();
    const sh = async (script) => {
      const program = box.program(["sh", "-ec", script], { cwd: box.path("shop") });
      assertEquals(await program.exit(), 0, program.stderr);
      return program.stdout;
    };
    const files = () => sh("find . -name .git -prune -o -type f -exec cksum {} + | sort");
    await sh(FILES);
    await serveShell(box, "a");
    await box.ok("send", "a", TURN, "--wait");
    await sh("echo mine >>file-2");
    const done = await files();

    // This `git` counts its runs, and after the chosen one kills the `undo` that started it.
    const real = `${(await git("--exec-path")).trim()}/git`;
    const counting = `#!/bin/sh\n'${real}' "$@"; status=$?; echo >>"$HOME/runs"
    [ "$(wc -l <"$HOME/runs")" != "$KILL_AFTER" ] || kill -9 $PPID; exit $status\n`;
    box.write("bin/git", counting, 0o755);
    const start = (flags, step) => {
      box.write("runs", "");
      const env = { PATH: `${box.path("bin")}:${box.env.PATH}`, KILL_AFTER: `${step}` };
      return box.spawn(["undo", "a", ...flags], { env });
    };
    const began = performance.now();
    assertEquals(await start([], 0).exit(), 0);
    const [ms, steps] = [performance.now() - began, textOf(box.path("runs")).length];
    const undone = await files();

    const violations = { wrongFiles: [], wrongExit: [], wrongLog: [] };
    const rounds = sized(steps * 4, 10);
    let kills = 0;
    for (let round = 0; round < rounds; round++) {
      if (round === rounds >> 1) await box.killHost("a");
      const flags = ["--turn", "1", ...round % 2 === 0 ? ["--redo"] : []];
      // Half are killed by the clock, which also finds the steps in which no `git` runs.
      const byClock = round % 4 >= 2;
      const undo = start(flags, byClock ? 0 : steps - dice.below(steps / 2 | 0));
      if (byClock) await pause(ms / 2 + dice.below(ms / 2 | 0));
      if (byClock && !undo.status) signal(undo.pid, "SIGKILL");
      if (await undo.exit() !== 0) kills++;
      const { code, stderr } = await box.run(["undo", "a", ...flags]);
      if (code !== 0 || stderr) violations.wrongExit.push(`${round}: ${stderr}`);
      if (await files() !== (round % 2 === 0 ? done : undone)) violations.wrongFiles.push(round);
      const { undos } = JSON.parse(await box.ok("log", "a", "--turns", "--json"));
      if (undos.length !== round + 2) violations.wrongLog.push(round);
    }
    await box.ok("stop", "a");
    await settleAccounts(box, { steps, rounds, kills }, violations);
  },
);
