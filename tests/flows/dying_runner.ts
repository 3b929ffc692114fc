/** relaykit, but SIGKILLed at `$DIE`: such as `before 3` or `after 3`, by the journal's `seq`. */
import { Journal } from "../../lib/flows/journal/journal.ts";

const { append } = Journal.prototype;
const dieIf = (moment) => moment === Deno.env.get("DIE") && Deno.kill(Deno.pid, "SIGKILL");
let seq = 0;

Journal.prototype.append = function (draft) {
  dieIf(`before ${++seq}`);
  const entry = append.call(this, draft);
  dieIf(`after ${seq}`);
  return entry;
};

await import("../../cli/main.ts");
