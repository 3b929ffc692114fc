import type { AgentSpec } from "../protocol/agent_spec.ts";

/** What one `relaykit acp` serves. With neither `agent` nor `join`, the editor picks a profile. */
export interface AcpOptions {
  readonly dataDir: string;
  readonly agent?: AgentSpec;
  /** More arguments for the profile's command or, with no profile, the command. */
  readonly command: string[];
  /** The name of a session that someone else runs. */
  readonly join?: string;
  readonly streamScreen: boolean;
  /** Let each agent that is started hand tasks to others. */
  readonly delegate?: boolean;
}
