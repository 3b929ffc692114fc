/** Keeps a command from reporting a start that has already failed. */
import type { Session } from "../lib/client/session.ts";
import { Failure } from "../lib/failure.ts";
import { describeEnding } from "../lib/protocol/session_info.ts";
import { lastWords } from "../lib/terminal/last_words.ts";

/** Throws, with the program's last words, if `session` has ended in a failure. */
export async function refuseFailedStart(session: Session): Promise<void> {
  const { name, outcome, profile } = await session.info();
  if (outcome?.reason !== "exited" || outcome.code === 0) return;
  const lines = await session.screen({ scrollback: true }).catch(() => []);
  const said = lastWords(lines).join(" / ");
  const known = profile
    ? (await import("../lib/agent/profiles/lookup.ts")).findProfile(profile)
    : undefined;
  const tested = known?.testedVersion
    ? ` (relaykit is tested with ${known.description} ${known.testedVersion})`
    : "";
  throw new Failure(
    `"${name}" ${describeEnding(outcome)} as it started${tested}${said && `: ${said}`}`,
  );
}
