import { signalCode } from "./exit_codes.ts";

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
