/** `passing_writer.ts JOURNAL COUNT`: opens the journal, appends an entry and closes it, COUNT times. */
import { WHOLE_RUN } from "../../lib/flows/journal/entries.ts";
import { Journal } from "../../lib/flows/journal/journal.ts";
import { pause } from "../../lib/wait.ts";

const [path, count] = Deno.args;
for (let left = Number(count); left > 0; left--) {
  {
    using journal = Journal.forWriting(path);
    journal.append({ entry_type: "run.parked", ...WHOLE_RUN, payload: {} });
  }
  await pause(2);
}
