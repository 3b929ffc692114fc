import type { CaoAddress } from "../cao/address.ts";
import type { AgentSpec } from "../protocol/agent_spec.ts";

/** A CAO server, and what a new session on it runs unless the editor chooses otherwise. */
export interface CaoOptions {
  readonly address: CaoAddress;
  readonly profile?: string;
  readonly provider?: string;
  readonly model?: string;
}

/** What one `relaykit acp` serves. With neither `agent` nor `join`, the editor picks a profile. */
export interface AcpOptions {
  readonly dataDir: string;
  readonly agent?: AgentSpec;
  /** More arguments for the profile's command or, with no profile, the command. */
  readonly command: string[];
  /** The name of a session that someone else runs. */
  readonly join?: string;
  /** Run the sessions there, and none here. */
  readonly cao?: CaoOptions;
  readonly streamScreen: boolean;
  /** What the agent can be given, as far as that is known before it starts. */
  readonly takesImages?: boolean;
  readonly takesMcpServers?: boolean;
  /** Let each agent that is started hand tasks to others. */
  readonly delegate?: boolean;
}

/**
 * An editor adds a sign-in method's arguments to the end of its command line. After a `--` they
 * would pass for the agent's, so this variable names the profile too.
 */
export const SIGN_IN_VARIABLE = "RELAYKIT_SIGN_IN";
