/** What a host's reaper becomes when that host is killed. */
import { reap } from "../lib/host/reap.ts";
import { defineCommand, numberFlag } from "./command.ts";

export default defineCommand({
  operands: ["PID"],
  flags: {},
  examples: [],
  async run({ operands: [pid], dataDir }): Promise<number> {
    await reap(numberFlag("pid", pid, 2, 2 ** 31), dataDir);
    return 0;
  },
});
