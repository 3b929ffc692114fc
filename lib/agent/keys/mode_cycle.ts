/** Changes a CLI's mode, by the key that goes from each to the next. */
import { pause, pollUntil } from "../../wait.ts";
import type { Typed } from "../machine/state.ts";
import { ECHO_MS } from "../machine/timings.ts";
import type { Reading } from "../screen/reading.ts";

/** Gemini obeys a mode key that closely follows the last, but may go on showing the mode before. */
const GAP_MS = 400;
const TRIES = 3;
/** A box that names no known mode for this long is in another, such as an agent of the user's. */
const UNKNOWN_MODE_MS = 1500;
const MAX_UNKNOWN_MODES = 10;

/** Presses the key until `wanted` shows, or the first mode is back. */
export async function cycleTo(
  wanted: string,
  read: () => Reading,
  press: () => Promise<void>,
  stop: AbortSignal,
): Promise<Typed> {
  const shown = (): string | undefined => {
    const reading = read();
    return "mode" in reading ? reading.mode : undefined;
  };
  const seen = new Set<string>();
  for (let mode = shown(); mode !== wanted; mode = shown()) {
    if (mode === undefined || seen.has(mode)) return "abandoned";
    if (seen.size > 0) await pause(GAP_MS, stop);
    if (stop.aborted || shown() !== mode) return "abandoned";
    seen.add(mode);
    // Codex ignores the key for a moment after it has recorded the end of a turn.
    for (let tries = 0; tries < TRIES && !stop.aborted && shown() === mode; tries++) {
      await press();
      await pollUntil(() => stop.aborted || shown() !== mode, ECHO_MS);
    }
    for (let passed = 0; passed < MAX_UNKNOWN_MODES; passed++) {
      if (await pollUntil(() => stop.aborted || shown() !== undefined, UNKNOWN_MODE_MS)) break;
      // With no box, the key would mean something else.
      if ("top" in read()) await press();
    }
  }
  return "done";
}
