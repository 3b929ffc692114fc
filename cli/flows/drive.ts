/** What `run`, `resume` and `wait` share: signals, progress, last words and the exit code. */
import { Failure } from "../../lib/failure.ts";
import type { DriveOptions, Run } from "../../lib/flows/runs.ts";
import type { RunStatus } from "../../lib/flows/views/types.ts";
import { type Invocation, numberFlag } from "../command.ts";
import { signalCode } from "../exit_codes.ts";
import { note, print, printJson, warn } from "../print.ts";
import { Progress } from "./progress.ts";
import { noteWarnings } from "./refusal.ts";
import { commandLine } from "./wording.ts";

const MAX_CAPACITY = 256;
/** SIGHUP is not among them: when its terminal closes, the runner ends and the steps run on. */
const INTERRUPTS = ["SIGINT", "SIGTERM"] as const;

export const DRIVE_FLAGS = {
  detach: { help: "Print the run's id and return, while it goes on" },
  "non-interactive": { help: "Fail at once whatever would wait for a person, as in CI" },
  "agent-capacity": { value: "N", help: "Steps that run at once (default: 4)" },
  json: { help: "Print each journal entry as a line of JSON; with --detach, the run's id" },
} as const;

export const EXIT_HELP =
  "Exits with 0 if the run succeeded, 1 if it failed or was declined, 2 if refused, 3 if parked.";

/** The exit code of the command that ran, or waited for, a run that now has no runner. */
export function exitCodeOf({ status, signal }: RunStatus): number {
  if (status === "succeeded") return 0;
  if (status === "parked") return 3;
  if (status === "cancelled") return signalCode("SIGINT");
  const interrupt = INTERRUPTS.find((name) => name === signal);
  return interrupt ? signalCode(interrupt) : 1;
}

/** Whether a person is likely to see what this command prints. */
export function isAtTerminal(): boolean {
  return Deno.stdout.isTerminal() || Deno.stderr.isTerminal();
}

function capacityFrom(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const capacity = numberFlag("agent-capacity", text, 1, MAX_CAPACITY);
  if (Number.isInteger(capacity)) return capacity;
  throw new Failure(`--agent-capacity takes a whole number, not "${text}"`, "usage");
}

/** Calls `begin`, which starts or resumes a run, and sees that through as the flags ask. */
export async function drive(
  { flags, dataDir }: Pick<Invocation<typeof DRIVE_FLAGS>, "flags" | "dataDir">,
  begin: (options: DriveOptions) => Promise<Run>,
): Promise<number> {
  const options: DriveOptions = {
    capacity: capacityFrom(flags["agent-capacity"]),
    nonInteractive: flags["non-interactive"],
    onWarning: (warning) => typeof warning === "string" ? warn(warning) : noteWarnings([warning]),
  };
  if (flags.detach) {
    const { id } = await begin(options);
    if (flags.json) printJson({ run_id: id });
    else print(id);
    if (isAtTerminal()) note(`    follow: ${commandLine(dataDir, "flows", "wait", id)}`);
    return 0;
  }

  using cleanup = new DisposableStack();
  const stop = new AbortController();
  const progress = cleanup.use(new Progress(dataDir, flags.json));
  let isListening = false;
  /** Until the run is under way, Ctrl+C ends this process as it ends any other. */
  function listen(): void {
    isListening = true;
    for (const name of INTERRUPTS) {
      const listener = (): void => stop.abort(name);
      Deno.addSignalListener(name, listener);
      cleanup.defer(() => Deno.removeSignalListener(name, listener));
    }
  }
  const run = await begin({
    ...options,
    attendant: {
      signal: stop.signal,
      isWatched: isAtTerminal(),
      report(event, id): void {
        if (!isListening) listen();
        progress.show(event, id);
      },
    },
  });
  const status = await run.wait();
  progress.conclude(status);
  return exitCodeOf(status);
}
