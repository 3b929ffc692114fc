/** The host's way in to the turn driver. */
import { Failure } from "../failure.ts";
import type { Agent, AgentPort } from "./agent.ts";
import { Driver } from "./driver/driver.ts";
import { patternProfile } from "./profiles/pattern_profile.ts";
import { faultOfPrompt } from "./keys/prompt_text.ts";

/** Opens the agent that `port.spec` asks for, and its turn log. Nothing is started yet. */
export async function openAgent(port: AgentPort): Promise<Agent> {
  const { spec } = port;
  const fault = spec.prompt === undefined ? undefined : faultOfPrompt(spec.prompt);
  if (fault) throw new Failure(fault);
  if (spec.profile === undefined) return new Driver(port, patternProfile(spec));
  return new Driver(port, (await import("./profiles/lookup.ts")).profileFor(spec));
}
