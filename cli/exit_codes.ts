import type { Exit } from "../lib/attach/machine.ts";
import type { FailureKind } from "../lib/failure.ts";
import { signalCode } from "../lib/signals.ts";

export { signalCode };

/** The exit code for each kind of failure. 75 and 77 are EX_TEMPFAIL and EX_NOPERM of sysexits. */
export const FAILURE_CODES: Readonly<Record<FailureKind, number>> = {
  failed: 1,
  usage: 2,
  unreachable: 75,
  denied: 77,
};

/** For a `--timeout` that ran out, as the `timeout` command exits. */
export const TIMED_OUT = 124;

/** The code with which `attach` exits. */
export function attachCode(exit: Exit): number {
  switch (exit.reason) {
    case "detached":
      return 0;
    case "signal":
      return signalCode(exit.signal);
    case "refused":
      return FAILURE_CODES.denied;
    case "exhausted":
      return FAILURE_CODES.unreachable;
    case "ended": {
      const { reason, code } = exit.ending;
      return reason === "timeout" || (reason === "exited" && code !== 0) ? FAILURE_CODES.failed : 0;
    }
  }
}
