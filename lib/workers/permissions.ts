/** What a worker may do unasked: no more than its lead. */
import type { Profile } from "../agent/profiles/profile.ts";
import { onlyOptions } from "../agent/launch/user_args.ts";

/** How a lead runs. Nothing is known of one that relaykit does not host. */
export interface LeadLaunch {
  readonly profile?: string;
  readonly mode?: string;
  readonly command?: readonly string[];
}

/** What to start a worker with. */
export interface Permissions {
  readonly mode?: string;
  readonly command?: string[];
  readonly env?: Record<string, string>;
}

/**
 * A worker of the lead's own profile gets the lead's mode, and the arguments that limit the lead.
 * One CLI's modes say nothing of another's, so any other starts in the mode that asks.
 */
export function workerPermissions(worker: Profile, lead: LeadLaunch): Permissions {
  const { asking, arguments: grammar, screen: { modes = [] } } = worker;
  if (lead.profile !== worker.name) {
    return { mode: modes[0]?.id, command: asking?.args, env: asking?.env };
  }
  const mode = modes.find(({ id }) => id === lead.mode) ?? modes[0];
  return { mode: mode?.id, command: onlyOptions(lead.command ?? [], grammar, grammar.permissions) };
}
