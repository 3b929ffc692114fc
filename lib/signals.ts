/** The signals that ask a process to end, and the exit codes that report them. */
import { platform } from "./platform.ts";

const SIGNAL_NUMBERS: Readonly<Record<string, number>> = {
  SIGHUP: 1,
  SIGINT: 2,
  SIGQUIT: 3,
  SIGUSR2: platform.secondUserSignal,
  SIGPIPE: 13,
  SIGALRM: 14,
  SIGTERM: 15,
};

/** The code of a process ended by `signal`, as shells report it. */
export function signalCode(signal: string | number): number {
  return 128 + (typeof signal === "number" ? signal : SIGNAL_NUMBERS[signal]);
}

const ENDING_SIGNALS = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGALRM", "SIGUSR2"] as const;

/** Catches the signals that ask a process to end, so that it can clean up first. */
export class EndingSignals implements Disposable {
  readonly #controller = new AbortController();
  readonly #listeners = ENDING_SIGNALS.map((name) =>
    [name, (): void => this.#controller.abort(name)] as const
  );

  constructor() {
    for (const [name, listener] of this.#listeners) Deno.addSignalListener(name, listener);
  }

  /** Aborts at the first such signal, with its name as the reason. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** 128 plus the signal's number, once one has come. */
  get exitCode(): number | undefined {
    return this.signal.aborted ? signalCode(this.signal.reason) : undefined;
  }

  [Symbol.dispose](): void {
    for (const [name, listener] of this.#listeners) Deno.removeSignalListener(name, listener);
  }
}
