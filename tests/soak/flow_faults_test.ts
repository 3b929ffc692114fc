import { assert } from "@std/assert";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { discard } from "../../lib/store/stored.ts";
import { agent, ALLOW, command, completions, flow } from "../flows/runs.ts";
import { Peer } from "../support/peer.ts";
import { e2e } from "../support/sandbox.ts";
import { textOf } from "../support/until.ts";
import { Dice, freeze, inject, settleAccounts, signal, sized } from "./chaos.ts";

const WORK = 'echo "$FLOWS_STEP_ID $FLOWS_ATTEMPT" >>"$HOME/ran-$FLOWS_RUN_ID"; sleep 0.4';
const AGENTS = ["left", "right", "last"];

e2e("faults in runner and hosts repeat no completed step and lose no mark", async (box) => {
  const dice = new Dice();
  const after = (...dependsOn) => ({ dependsOn, maxIterations: 100 });
  const steps = [
    command("first", WORK, after()),
    agent(box, "left", WORK, after("first")),
    agent(box, "right", WORK, after("first")),
    command("join", WORK, after("left", "right")),
    agent(box, "last", WORK, after("join")),
  ];
  const violations = { repeated: [], markLost: [], falseMark: [], wrongExit: [] };
  const [driven, dialled] = [new Set(), new Set()];
  let [runs, running, runner] = [0, true];

  function audit(id) {
    const ran = textOf(box.path(`ran-${id}`)).trim().split("\n");
    for (const { id: step } of steps) {
      const ends = completions(box, step, id);
      const attempts = ran.filter((line) => line.startsWith(`${step} `)).map((line) =>
        +line.split(" ")[1]
      );
      const success = ends.findIndex(({ completionReason }) => completionReason === "success") + 1;
      if (!success || !attempts.includes(success)) violations.wrongExit.push(`${id}/${step}`);
      if (
        success < ends.length || attempts.some((n, i) => n > success || attempts.indexOf(n) < i)
      ) {
        violations.repeated.push(`${id}/${step}`);
      }
      const marked = ends.at(-1)?.human_intervention === true;
      if (driven.has(`${id}/${step}`) && !marked) violations.markLost.push(`${id}/${step}`);
      if (!dialled.has(`${id}/${step}`) && marked) violations.falseMark.push(`${id}/${step}`);
    }
  }

  const finished = (async () => {
    for (; running; runs++) {
      const id = `r${runs}`;
      let code;
      while (code !== 0) {
        const begun = (await box.run(["flows", "status", id])).code === 0;
        runner = box.spawn(begun ? ["flows", "resume", id, ALLOW] : flow(box, steps, { id }));
        code = await runner.exit(180_000);
        if (![0, 130, 137].includes(code)) {
          return violations.wrongExit.push(runner.stdout + runner.stderr);
        }
      }
      audit(id);
    }
  })().finally(() => running = false);

  const liveStep = () =>
    AGENTS.map((step) => `r${runs}/${step}`).filter((name) => box.hostPid(name)).at(-dice.below(2));
  const onStep = (fault) => () => {
    assert(running, `${violations.wrongExit}`);
    const name = liveStep();
    return name ? fault(name, join(box.sessionDir(name), "pty.sock")) : false;
  };
  const onRunner = (fault) => () =>
    runner && !runner.status && dice.below(3) === 0 ? fault(runner.pid) : false;
  await inject(sized(300, 16), dice, {
    "runner SIGKILL": onRunner((pid) => signal(pid, "SIGKILL")),
    "runner SIGINT": onRunner((pid) => signal(pid, "SIGINT")),
    "runner SIGSTOP": onRunner((pid) => freeze(pid, dice.below(500))),
    "host SIGKILL": onStep((name) => signal(box.hostPid(name), "SIGKILL")),
    "host SIGSTOP": onStep((name) => freeze(box.hostPid(name), dice.below(500))),
    "socket deleted": onStep((_, socket) => existsSync(socket) && discard(socket)),
    "driver cut": onStep(async (name, socket) => {
      dialled.add(name);
      await using peer = await Peer.framed(socket, { mode: "drive" }).catch(() => undefined);
      return peer?.answer?.type === "welcome" && Boolean(driven.add(name));
    }),
  });
  running = false;
  await finished;
  await settleAccounts(box, { runs, steps: runs * steps.length, driven: driven.size }, violations);
});
