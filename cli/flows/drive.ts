/** What `run` and `resume` share: signals, progress, last words and the exit code. */
import { Failure } from "../../lib/failure.ts";
import type { Draft } from "../../lib/flows/journal/entries.ts";
import type { StoredRun } from "../../lib/flows/journal/stored_run.ts";
import { driveRun } from "../../lib/flows/runner.ts";
import { numberFlag } from "../command.ts";
import { signalCode } from "../exit_codes.ts";
import { Progress } from "./progress.ts";

const DEFAULT_CAPACITY = 4;
const MAX_CAPACITY = 256;
const EXIT_CODES = { succeeded: 0, failed: 1, declined: 1, budget_exceeded: 1, parked: 3 } as const;
/** SIGHUP is not among them: when its terminal closes, the runner ends and the steps run on. */
const INTERRUPTS = ["SIGINT", "SIGTERM"] as const;

export const DRIVE_FLAGS = {
  "agent-capacity": { value: "N", help: `Steps that run at once (default: ${DEFAULT_CAPACITY})` },
  json: { help: "Print each journal entry as a line of JSON" },
} as const;

/** The value of `--agent-capacity`. */
export function capacityFrom(text: string = String(DEFAULT_CAPACITY)): number {
  const capacity = numberFlag("agent-capacity", text, 1, MAX_CAPACITY);
  if (Number.isInteger(capacity)) return capacity;
  throw new Failure(`--agent-capacity takes a whole number, not "${text}"`, "usage");
}

/** Drives a new run, or an old one after journaling `opening`, and gives the exit code. */
export async function driveAndReport(
  run: StoredRun,
  opening: Draft[] | "new",
  { capacity, reused, json }: { capacity: number; reused?: StoredRun; json: boolean },
): Promise<number> {
  using cleanup = new DisposableStack();
  const stop = new AbortController();
  for (const name of INTERRUPTS) {
    const listener = (): void => stop.abort(name);
    Deno.addSignalListener(name, listener);
    cleanup.defer(() => Deno.removeSignalListener(name, listener));
  }
  const progress = cleanup.use(new Progress(run, json));
  if (opening === "new") {
    for (const entry of run.entries()) progress.show({ type: "entry", entry });
  }
  await driveRun(run, opening === "new" ? [] : opening, {
    capacity,
    reused,
    stop: stop.signal,
    report: (event) => progress.show(event),
  });
  await progress.conclude();
  const { status } = run.state;
  if (status === "running" || status === "interrupted") return signalCode(stop.signal.reason);
  return EXIT_CODES[status];
}
