/** Finds the flow steps that are running, at a cost that hardly grows with the finished runs. */
import { statIfThere } from "../files.ts";
import * as z from "../deps/zod.ts";
import { join } from "../path.ts";
import { cacheDir, isSafeName, makePrivateDir, subdirectories } from "./layout.ts";
import { isHostAlive } from "./lock.ts";
import { type Format, readStored, writeStored } from "./stored.ts";

/** With fewer runs than this, looking into each is as quick as keeping a note. */
const MIN_RUNS_TO_CACHE = 20;

/**
 * For each run that had no runner and no step running, the time of its lock file then. Every runner
 * writes that file as it starts, so while the time is the same, the run is still at rest.
 */
const RestingRuns = z.object({ runs: z.unknown() });
type LockTimes = Record<string, number>;

const FORMAT: Format<z.infer<typeof RestingRuns>> = {
  what: "list of resting runs",
  version: 1,
  schema: RestingRuns,
};

/** The names, as `RUN/STEP`, of the steps whose hosts are alive. */
export function runningSteps(dataDir: string): string[] {
  const root = join(dataDir, "runs");
  const runs = subdirectories(root);
  const cache = runs.length >= MIN_RUNS_TO_CACHE && join(cacheDir(dataDir), "resting-runs.json");
  const before = cache ? readCache(cache) : {};
  const resting: LockTimes = {};
  const running: string[] = [];
  let learned = false;
  for (const run of runs) {
    const dir = `${root}/${run}`;
    const lockTime = statIfThere(`${dir}/lock`)?.mtime?.getTime();
    if (lockTime !== undefined && before[run] === lockTime) {
      resting[run] = lockTime;
      continue;
    }
    if (!isSafeName(run)) continue;
    const hasRunner = isHostAlive(dir);
    const steps = subdirectories(`${dir}/steps`)
      .filter((step) => isSafeName(step) && isHostAlive(`${dir}/steps/${step}`));
    running.push(...steps.map((step) => `${run}/${step}`));
    if (lockTime === undefined || hasRunner || steps.length > 0) continue;
    resting[run] = lockTime;
    learned = true;
  }
  if (cache && learned) writeCache(dataDir, cache, resting);
  return running;
}

function readCache(path: string): LockTimes {
  try {
    return (readStored(path, FORMAT)?.runs ?? {}) as LockTimes;
  } catch {
    return {}; // It is only a cache, and is written anew.
  }
}

function writeCache(dataDir: string, path: string, runs: LockTimes): void {
  try {
    makePrivateDir(cacheDir(dataDir));
    writeStored(path, FORMAT, { runs });
  } catch {
    // On a full or read-only disk, the next listing is as slow as this one.
  }
}
