/** The flags that choose an agent. */
import type { AgentSpec } from "../lib/protocol/agent_spec.ts";
import { Failure } from "../lib/failure.ts";
import type { Invocation } from "./command.ts";

export const AGENT_FLAGS = {
  agent: {
    value: "PROFILE",
    help: "Run this agent and follow its turns ('relaykit agents' lists them)",
  },
  "prompt-pattern": {
    value: "REGEX",
    help: "Follow the turns of any program, by its input prompt",
  },
  model: { value: "MODEL", help: "The model for the agent to use" },
  mode: { value: "MODE", help: "The CLI's own mode to start in, such as plan" },
  delegate: { help: "Let the agent hand tasks to other agents, through 'relaykit mcp'" },
} as const;

/** The agent that `flags` ask for, if any. */
export function agentSpecFrom(
  flags: Invocation<typeof AGENT_FLAGS>["flags"],
): AgentSpec | undefined {
  const { agent: profile, "prompt-pattern": promptPattern, model, mode } = flags;
  if (model !== undefined && !profile) throw new Failure("--model needs --agent", "usage");
  if (mode !== undefined && !profile) throw new Failure("--mode needs --agent", "usage");
  const delegate = flags.delegate || undefined;
  return profile || promptPattern ? { profile, promptPattern, model, mode, delegate } : undefined;
}
