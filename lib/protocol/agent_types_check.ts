/** Nothing imports this. If it fails the type check, bring `agent_types.ts` up to date. */
import type { AgentEvent } from "./agent_messages.ts";
import type { AgentSpec } from "./agent_spec.ts";
import type * as written from "./agent_types.ts";

type Fits<Narrow extends Wide, Wide> = [Narrow, Wide];

export type Checked = [
  Fits<AgentEvent, written.AgentEvent>,
  Fits<written.AgentEvent, AgentEvent>,
  Fits<AgentSpec, written.AgentSpec>,
  Fits<written.AgentSpec, AgentSpec>,
];
