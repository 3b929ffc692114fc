import { hostPid } from "../../lib/store/lock.ts";
import { pause } from "../../lib/wait.ts";
import { agent, command, completions, flow } from "../flows/runs.ts";
import { e2e } from "../support/sandbox.ts";
import { until } from "../support/until.ts";
import { Dice, settleAccounts, signal, sized, survivors } from "./chaos.ts";

const WORK = "sleep 0.3";

e2e("a cancel at any moment leaves no process, and a journal that resumes", async (box) => {
  const dice = new Dice();
  const after = (...dependsOn) => ({ dependsOn, maxIterations: 100 });
  const steps = [
    command("server", "sleep 600 >/dev/null 2>&1 &", after()),
    command("each", WORK, { ...after("server"), forEach: [1, 2, 3] }),
    agent(box, "work", WORK, {
      ...after("server"),
      verification: { type: "subprocess_gate", command: WORK },
    }),
    command("last", WORK, after("each", "work")),
  ];
  const violations = { processLeft: [], repeated: [], wrongExit: [] };
  let [runs, cancels] = [0, 0];
  for (; cancels < sized(200, 6); runs++) {
    const id = `r${runs}`;
    await box.ok(...flow(box, steps, { id }), "--detach");
    for (let isOver = false; !isOver;) {
      await pause(dice.below(1200));
      if (dice.below(4) === 0) signal(hostPid(`${box.dataDir}/runs/${id}`), "SIGKILL");
      const { status } = await box.json("flows", "cancel", id);
      isOver = status !== "cancelled";
      // A process that has let go of its locks may take a moment more to exit.
      await until(() => survivors(box).length === 0, "", 2000)
        .catch(() => violations.processLeft.push(...survivors(box)));
      if (!isOver) {
        cancels++;
        await box.ok("flows", "resume", id, "--detach");
      } else if (status !== "succeeded") violations.wrongExit.push(`${id} ${status}`);
    }
    for (const step of ["server", "each.1", "each.2", "each.3", "work", "last"]) {
      const ends = completions(box, step, id).map(({ completionReason }) => completionReason);
      if (ends.indexOf("success") !== ends.length - 1) violations.repeated.push(`${id}/${step}`);
    }
  }
  await settleAccounts(box, { runs, cancels }, violations);
});
