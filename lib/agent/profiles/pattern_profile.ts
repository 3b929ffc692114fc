/** The profile of a program that is known only by its prompt. It needs no file to be read. */
import { Failure } from "../../failure.ts";
import type { AgentSpec } from "../../protocol/agent_spec.ts";
import { Profile, promptPattern } from "./profile.ts";

export function patternProfile(spec: AgentSpec): Profile {
  if (spec.promptPattern === undefined) {
    throw new Failure("an agent needs --agent or --prompt-pattern", "usage");
  }
  const screen = { prompt: promptPattern(spec.promptPattern).source };
  return { ...Profile.parse({ command: ["-"], screen }), name: "pattern", command: [] };
}
