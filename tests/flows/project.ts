/** A Git repository and a data directory, in which a test runs flows in its own process. */
import { join } from "node:path";
import { openRuns } from "../../lib/flows/open.ts";
import { repository } from "./runs.ts";
import { scratch } from "./scratch.ts";

export async function project(tracked = { "code.txt": "good\n" }) {
  const files = scratch();
  const cwd = join(files.dir, "repo");
  Deno.mkdirSync(cwd);
  const write = (name, text) => files.write(join("repo", name), text);
  for (const [name, text] of Object.entries(tracked)) write(name, text);
  const git = repository(cwd);
  const dataDir = join(files.dir, "data");
  const runs = await openRuns({ dataDir });

  /**
   * Starts `steps`, from a flow file in the repository. `answer` is given to every question, unless
   * it is null. `events` gathers all that the run reports.
   */
  async function start(id, steps, { answer = "yes", top, ...spec } = {}) {
    const file = write("flow.json", JSON.stringify({ version: "0.1.0", ...top, steps }));
    const events = [];
    async function report(event) {
      events.push(event);
      if (event.type !== "question" || answer === null) return;
      await (await runs.open(id)).answer(event.step, { option: answer });
    }
    const run = await runs.start({ id, file, cwd, attendant: { report }, ...spec });
    return Object.assign(run, { reported: events });
  }

  /** Runs `steps` to the end. `again` has, for each step that was started, why it was not reused. */
  async function run(id, steps, options) {
    const started = await start(id, steps, options);
    const status = await started.wait();
    const starts = started.reported.map(({ entry }) => entry)
      .filter((entry) => entry?.entry_type === "step.attempt.started");
    const again = Object.fromEntries(
      starts.map((entry) => [entry.step_id, entry.payload.not_reused]),
    );
    return { ...status, again, ran: Object.keys(again), run: started };
  }

  const read = (name, dir = cwd) => Deno.readTextFileSync(join(dir, name));
  return { ...files, cwd, dataDir, runs, git, write, read, start, run };
}
