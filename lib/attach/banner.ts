/** What the status line says. */
import { formatSize, type Size } from "../terminal/size.ts";
import { describeInbox, type Status } from "../wire/messages.ts";
import type { Losses, Policy, State } from "./machine.ts";
import { keyName } from "./prefix.ts";

export interface Situation {
  readonly name: string;
  readonly policy: Policy;
  readonly state: State;
  readonly status?: Status;
  /** How many other sessions need a person. */
  readonly needy?: number;
  /** The most of the terminal that the child could have. */
  readonly room?: Size;
}

/** What the person should be told now, most urgent first. Nothing, when all is well. */
export function newsOf({ policy, state, status, room }: Situation): string[] {
  const { link, notice, losses } = state;
  if (link.is !== "up") {
    const attempt = Math.max(link.outage.attempt, 1);
    return [`reconnecting (attempt ${attempt})`, ...describeLosses(losses), "Ctrl+C detaches"];
  }
  if (notice?.is === "help") {
    const prefix = keyName(policy.prefix);
    const others = policy.switches ? "n/p/a switch" : "? keys";
    return [`${prefix} then: d detach, h hold inbox, ${others}, ${prefix} send it`];
  }
  if (notice?.is === "stays") return [notice.why!];
  const cropped = status && room && (room.cols < status.size.cols || room.rows < status.size.rows);
  return [
    ...notice ? ["recovered", ...describeLosses(losses)] : [],
    ...status?.restarting ? ["restarting the program"] : [],
    ...cropped ? [`window is smaller than the session's ${formatSize(status.size)}`] : [],
  ];
}

/** The status line, if there is to be one. Only `drive` has one when there is no news. */
export function bannerOf(situation: Situation): string | undefined {
  const { name, policy: { mode, prefix }, state, status, needy } = situation;
  const news = newsOf(situation);
  const inbox = status && state.link.is === "up" && mode === "drive" && describeInbox(status.inbox);
  if (news.length > 0) return [...news, inbox, name].filter(Boolean).join(" | ");
  if (mode !== "drive") return undefined;
  const others = needy && `${needy} ${needy === 1 ? "needs" : "need"} you: ${keyName(prefix)} a`;
  return [name, "drive", others, status?.held ?? inbox, `${keyName(prefix)} d detaches`].filter(
    Boolean,
  )
    .join(" | ");
}

export function describeLosses({ dropped, doubtful }: Losses): string[] {
  return [
    ...dropped > 0 ? [`${dropped} typed ${dropped === 1 ? "key" : "keys"} dropped`] : [],
    ...doubtful ? ["last keys may be lost"] : [],
  ];
}
