/** What a host's reaper becomes when that host is killed. */
import { reaperDone } from "../lib/store/reaper.ts";
import { endProcessTree } from "../lib/terminal/process_tree.ts";
import { defineCommand, numberFlag } from "./command.ts";

export default defineCommand({
  operands: ["PID"],
  flags: {},
  examples: [],
  async run({ operands: [pid], dataDir }): Promise<number> {
    await endProcessTree(numberFlag("pid", pid, 2, 2 ** 31));
    reaperDone(dataDir);
    return 0;
  },
});
