/** How a command reaches the runs. */
import { openRuns } from "../../lib/flows/open.ts";
import type { Run, Runs } from "../../lib/flows/runs.ts";
import { caller } from "../sessions.ts";

export function runsIn(dataDir: string): Promise<Runs> {
  return openRuns({ dataDir, from: caller() });
}

export async function runNamed(dataDir: string, id: string): Promise<Run> {
  return await (await runsIn(dataDir)).open(id);
}
