/** Runs an attach for `attach` and for `serve --attach`, and says how it ended. */
import { attach, type Detached, type Fleet } from "../lib/attach/attach.ts";
import { describeLosses } from "../lib/attach/banner.ts";
import type { PredictMode } from "../lib/attach/round_trip.ts";
import type { Route } from "../lib/attach/route.ts";
import { Failure } from "../lib/failure.ts";
import { readSettings } from "../lib/store/settings.ts";
import { printable } from "../lib/terminal/printable.ts";
import { type AttachMode, describeEnding } from "../lib/wire/messages.ts";
import { attachCode, FAILURE_CODES, signalCode } from "./exit_codes.ts";
import { note, warn } from "./print.ts";
import { EndingSignals } from "../lib/signals.ts";

export const DEFAULT_RECONNECT_SECONDS = 300;

export async function runAttached(
  route: Route,
  mode: AttachMode,
  reconnectSeconds: number = DEFAULT_RECONNECT_SECONDS,
  predict?: PredictMode,
  fleet?: Fleet,
): Promise<number> {
  const { prefix } = await readSettings();
  using signals = new EndingSignals();
  // Stderr may be a terminal that is raw meanwhile.
  const lineEnd = Deno.stderr.isTerminal() ? "\r" : "";
  try {
    const detached = await attach(route, {
      ...{ mode, prefix, predict, fleet, signal: signals.signal },
      reconnectMs: 1000 * reconnectSeconds,
      tell: (news) => note(`relaykit: ${printable(news)}${lineEnd}`),
    });
    const { exit, losses, gap, readerLeft } = detached;
    if (exit.reason === "detached" && exit.to !== undefined) await fleet?.goTo(exit.to);
    if (readerLeft && !Deno.stdout.isTerminal()) return signalCode("SIGPIPE");
    if (exit.reason === "signal" && exit.signal === "SIGPIPE" && gap) {
      throw new Failure(gap.message);
    }
    const news = [...losses ? describeLosses(losses) : [], ...gap ? [gap.message] : []];
    warn([farewell(detached, reconnectSeconds), ...news].join("; "));
    return attachCode(exit) || (gap?.fails ? FAILURE_CODES.failed : 0);
  } catch (error) {
    if (signals.exitCode) return signals.exitCode;
    throw error;
  }
}

function farewell({ name, exit }: Detached, seconds: number): string {
  switch (exit.reason) {
    case "detached":
      return `detached from "${name}"`;
    case "signal":
      return `detached from "${name}" by ${exit.signal}`;
    case "ended":
      return `"${name}" ${describeEnding(exit.ending)}`;
    case "refused":
      return exit.message;
    case "exhausted":
      return `gave up reconnecting to "${name}" after ${seconds} s: ${exit.message}`;
  }
}
