/** Keeps a command from reporting a start that has already failed. */
import type { Session } from "../lib/client/session.ts";
import { Failure } from "../lib/failure.ts";
import { describeEnding } from "../lib/protocol/session_info.ts";

const QUOTED_LINES = 3;

/** Throws, with the program's last words, if `session` has ended in a failure. */
export async function refuseFailedStart(session: Session): Promise<void> {
  const { name, outcome } = await session.info();
  if (outcome?.reason !== "exited" || outcome.code === 0) return;
  const lines = await session.screen({ scrollback: true }).catch(() => []);
  const said = lines.map((line) => line.trim()).filter(Boolean).slice(-QUOTED_LINES).join(" / ");
  throw new Failure(`"${name}" ${describeEnding(outcome)} as it started${said && `: ${said}`}`);
}
