/** How the tests reach the features of Kilo. */
import { builtOnOpenCode } from "./opencode.ts";
import { call } from "./shared.ts";

export default {
  ...builtOnOpenCode("kilo"),
  failsWhenCut: true,
  goal: {
    set: call("goal", { action: "start", objective: "Finish" }),
    met: call("goal_report", { status: "complete", reason: "It is done." }),
  },
  plan: "its question holds no plan",
};
