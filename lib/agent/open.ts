/** The host's way in to the turn driver. */
import { Failure } from "../failure.ts";
import type { Agent, AgentPort } from "./agent.ts";
import { Driver } from "./driver.ts";
import { profileFor } from "./profiles.ts";
import { faultOfPrompt } from "./prompt_text.ts";

/** Opens the agent that `port.spec` asks for, and its turn log. Nothing is started yet. */
export function openAgent(port: AgentPort): Promise<Agent> {
  return Promise.try(() => {
    const fault = port.spec.prompt === undefined ? undefined : faultOfPrompt(port.spec.prompt);
    if (fault) throw new Failure(fault);
    return new Driver(port, profileFor(port.spec));
  });
}
