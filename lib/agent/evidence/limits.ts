/** Tells a usage limit from other errors, for the CLIs that give only the provider's words. */
import type { AgentEvent } from "../../protocol/agent_messages.ts";
import type { Limit } from "../../protocol/turn_end.ts";

const LIMIT =
  /(usage|rate|session|weekly|daily).?limit|hit your .*limit|quota|exhausted|\b429\b|too many requests/i;
/** No waiting mends these. */
const NOT_LIMIT = /billing|credit|^the agent /i;
const RESETS_AFTER = /reset after (?:(?<h>\d+)h)?(?:(?<m>\d+)m)?(?:(?<s>[\d.]+)s)?/;

/** The limit that the words of `error` tell of, if they do. `now` is in milliseconds since 1970. */
export function limitIn(error: string, now: number): Limit | undefined {
  if (!LIMIT.test(error) || NOT_LIMIT.test(error)) return undefined;
  const { h = 0, m = 0, s = 0 } = RESETS_AFTER.exec(error)?.groups ?? {};
  const seconds = Number(h) * 3600 + Number(m) * 60 + Number(s);
  return seconds > 0 ? { resetAt: now + Math.round(seconds * 1000) } : {};
}

/** `event`, and if it is the end of a failed turn, with the limit that its error tells of. */
export function withLimit(event: AgentEvent): AgentEvent {
  if (event.type !== "end" || event.limit || event.error === undefined) return event;
  const limit = limitIn(event.error, Date.now());
  return limit ? { ...event, limit } : event;
}
