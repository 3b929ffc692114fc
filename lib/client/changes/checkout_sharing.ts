/** Finds the sessions whose changes cannot be told from one another's. */
import { checkoutOf } from "../../git/branch.ts";
import type { SessionInfo } from "../../protocol/session_info.ts";
import { listSessions } from "../local/listing.ts";
import { ownerOf } from "./stretches.ts";

/** The other sessions that were alive in the checkout `top` at some time between `from` and `to`. */
export function neighboursIn(
  info: SessionInfo,
  top: string,
  from: number,
  to = Infinity,
): SessionInfo[] {
  return listSessions(ownerOf(info).dataDir).filter((other): other is SessionInfo =>
    other.state !== "damaged" && other.name !== info.name &&
    other.startedAt < to && (other.outcome?.endedAt ?? Infinity) > from &&
    checkoutOf(other.directory) === top
  );
}
