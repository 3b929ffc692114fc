import type { AgentSpec } from "../../protocol/agent_spec.ts";
import type { Traits } from "../machine/state.ts";
import type { Profile } from "../profiles/profile.ts";

/** What the turn machine needs to know of a profile. Whether there is evidence shows at each launch. */
export function traitsOf(profile: Profile, spec: AgentSpec): Traits {
  const { screen, keys, options, clearCommands } = profile;
  return {
    readsLines: !!screen.prompt,
    showsWork: !!(screen.working ?? screen.workingTitle),
    evidence: false,
    streamScreen: !!spec.streamScreen,
    modeWaits: keys.modeWaits,
    options,
    shellDraft: screen.shellDraft,
    limitMenu: screen.limitMenu,
    reasonLabel: keys.reason?.label,
    clearCommands,
  };
}
