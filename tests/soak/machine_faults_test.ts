import { pause } from "../../lib/wait.ts";
import { e2e } from "../support/sandbox.ts";
import { Dice, sized } from "./chaos.ts";
import { soakInbox } from "./inbox_scenario.ts";
import { damage, jumpingClock, smallDisk } from "./machine.ts";

e2e("full disks, damaged files and clock jumps lose and repeat no message", async (box) => {
  await using disk = await smallDisk(box, 4);
  const dice = new Dice();
  const jump = jumpingClock(box, dice);
  await soakInbox(box, dice, sized(2500, 30), ({ dir }, inProcesses) => ({
    "disk full": () => disk.fullFor(dice.below(200)),
    "clock jump": jump,
    "file damaged, then restored": async () => {
      const path = `${dir}/${dice.pick(["session.json", "connection.json", "launch.json"])}`;
      const whole = Deno.readFileSync(path);
      damage(path, dice);
      await pause(dice.below(200));
      Deno.writeFileSync(path, whole);
    },
    "host SIGKILL": () => dice.below(20) === 0 && inProcesses["host SIGKILL"](),
  }));
});
