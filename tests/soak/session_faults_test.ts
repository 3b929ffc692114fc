import { e2e } from "../support/sandbox.ts";
import { Dice, sized } from "./chaos.ts";
import { soakInbox } from "./inbox_scenario.ts";

e2e(
  "faults in host, client and sender lose and repeat no acknowledged message",
  (box) => soakInbox(box, new Dice(), sized(600, 36), (_, inProcesses) => inProcesses),
);
