import type { FailureKind } from "../lib/failure.ts";

/** The exit code for each kind of failure. 75 and 77 are EX_TEMPFAIL and EX_NOPERM of sysexits. */
export const FAILURE_CODES: Readonly<Record<FailureKind, number>> = {
  failed: 1,
  usage: 2,
  unreachable: 75,
  denied: 77,
};

const SIGNAL_NUMBERS = { SIGHUP: 1, SIGINT: 2, SIGQUIT: 3, SIGPIPE: 13, SIGTERM: 15 } as const;

/** The code of a process ended by `signal`, as shells report it. */
export function signalCode(signal: keyof typeof SIGNAL_NUMBERS | number): number {
  return 128 + (typeof signal === "number" ? signal : SIGNAL_NUMBERS[signal]);
}
