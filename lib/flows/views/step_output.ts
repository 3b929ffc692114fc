/** Reads what a command or a model call prints, also while it runs. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../../failure.ts";
import { pause } from "../../wait.ts";
import { isContainer } from "../journal/step_state.ts";
import { hasRunner, journalStamp, StoredRun } from "../journal/stored_run.ts";
import { Job } from "../steps/job.ts";
import { stepNamed } from "./step_detail.ts";
import type { OutputChunk } from "./types.ts";

const POLL_MS = 100;
const CHUNK_BYTES = 64 * 1024;

/** How much of a step's output to read. */
export interface OutputOptions {
  /** Wait for the step to start, and go on through its retries until it has ended. */
  readonly follow?: boolean;
  /** Aborting it ends the output. */
  readonly signal?: AbortSignal;
}

/** Where a step's output is, by its journal. */
interface Source {
  readonly stamp: string;
  readonly attempt: number;
  dirOf(attempt: number): string;
  readonly isOver: boolean;
}

function sourceOf(dataDir: string, id: string, step: string): Source {
  const stamp = journalStamp(dataDir, id);
  using run = StoredRun.read(dataDir, id);
  const state = stepNamed(run, step);
  const { type } = state.step;
  if (isContainer(state) || type === "human" || type === "agent") {
    const what = isContainer(state) ? `holds other steps` : `is of the type ${type}`;
    const message =
      `"${step}" ${what}, and prints nothing; 'relaykit flows status ${id}' lists them`;
    throw new Failure(message, "usage", "no-output");
  }
  const isOver = state.phase.is !== "pending" && state.phase.is !== "running";
  return { stamp, attempt: state.attempt, dirOf: (each) => run.attemptDir(step, each), isOver };
}

/** The output of the step's latest attempt and, with `follow`, of each later one. */
export async function* stepOutput(
  dataDir: string,
  id: string,
  step: string,
  { follow, signal }: OutputOptions,
): AsyncGenerator<OutputChunk> {
  let source = sourceOf(dataDir, id, step);
  let { attempt } = source;
  let offsets = { stdout: 0, stderr: 0 };
  while (!signal?.aborted) {
    // Asked first, since the last thing that either does is to write what is read next.
    const isLive = hasRunner(dataDir, id) || new Job(source.dirOf(attempt)).alive;
    if (journalStamp(dataDir, id) !== source.stamp) source = sourceOf(dataDir, id, step);
    for (const stream of ["stdout", "stderr"] as const) {
      for await (const bytes of readFrom(join(source.dirOf(attempt), stream), offsets[stream])) {
        offsets[stream] += bytes.length;
        yield { attempt, stream, bytes };
      }
    }
    if (follow && attempt < source.attempt) {
      attempt++;
      offsets = { stdout: 0, stderr: 0 };
    } else if (!follow || source.isOver || !isLive) return;
    else await pause(POLL_MS, signal);
  }
}

/** What the file holds now, from `offset` on. */
async function* readFrom(path: string, offset: number): AsyncGenerator<Uint8Array> {
  if (!existsSync(path)) return;
  using file = await Deno.open(path);
  await file.seek(offset, Deno.SeekMode.Start);
  for (let left = (await file.stat()).size - offset; left > 0;) {
    const buffer = new Uint8Array(Math.min(left, CHUNK_BYTES));
    const count = await file.read(buffer);
    if (!count) return;
    left -= count;
    yield buffer.subarray(0, count);
  }
}
