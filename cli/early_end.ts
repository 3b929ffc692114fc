/** Keeps `serve --detach` from reporting the start of a program that has failed already. */
import { Failure } from "../lib/failure.ts";
import { readLastScreen } from "../lib/store/last_screen.ts";
import { readOutcome } from "../lib/store/outcome.ts";
import { describeEnding } from "../lib/wire/messages.ts";

const QUOTED_LINES = 3;

/** Throws, with the program's last words, if session `id` in `dir` has ended in a failure. */
export function refuseFailedStart(dir: string, { name, id }: { name: string; id: string }): void {
  const outcome = readOutcome(dir, id);
  if (outcome?.reason !== "exited" || outcome.code === 0) return;
  const lines = readLastScreen(dir, id)?.lines ?? [];
  // deno-lint-ignore no-control-regex
  const plain = lines.map((line) => line.replace(/\x1b\[[\d;:]*m|\x1b\]8;.*?\x1b\\/g, "").trim());
  const said = plain.filter(Boolean).slice(-QUOTED_LINES).join(" / ");
  throw new Failure(`"${name}" ${describeEnding(outcome)} as it started${said && `: ${said}`}`);
}
