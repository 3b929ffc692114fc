/** The flags that choose an agent. */
import type { AgentSpec } from "../lib/protocol/agent_spec.ts";
import { type Allowance, BUDGET, hasRules } from "../lib/protocol/allowance.ts";
import { Failure } from "../lib/failure.ts";
import { enclosingAgent } from "../lib/store/enclosing_agent.ts";
import type { Invocation } from "./command.ts";

/** The flags that say what an agent may do with nobody watching. */
export const ALLOWANCE_FLAGS = {
  "allow-run": {
    value: "PATTERN",
    repeat: true,
    help: "Allow this command unasked; a last * is any further words",
  },
  "allow-edit": { value: "GLOB", repeat: true, help: "Allow edits of these files unasked" },
  budget: { value: "LIMIT", help: "Start no turn past this: dollars as '$5', or tokens as 2M" },
} as const;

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
  ...ALLOWANCE_FLAGS,
} as const;

/** The agent that `flags` ask for, if any. */
export function agentSpecFrom(
  flags: Invocation<typeof AGENT_FLAGS>["flags"],
): AgentSpec | undefined {
  const { agent: profile, "prompt-pattern": promptPattern, model, mode } = flags;
  if (model !== undefined && !profile) throw new Failure("--model needs --agent", "usage");
  if (mode !== undefined && !profile) throw new Failure("--mode needs --agent", "usage");
  const delegate = flags.delegate || undefined;
  const allowance = allowanceFrom(flags);
  if (allowance && !profile) throw new Failure("rules and a budget need --agent", "usage");
  return profile || promptPattern
    ? { profile, promptPattern, model, mode, delegate, ...allowance }
    : undefined;
}

/** The rules and the budget that `flags` give, if they give any. */
export function allowanceFrom(
  flags: Invocation<typeof ALLOWANCE_FLAGS>["flags"],
): Allowance | undefined {
  const { "allow-run": allowRun, "allow-edit": allowEdit, budget } = flags;
  if (budget !== undefined && !BUDGET.test(budget)) {
    throw new Failure(
      `--budget takes dollars, as '$5' in quotes, or tokens, as 2M; not "${budget}"`,
      "usage",
    );
  }
  if (!hasRules({ allowRun, allowEdit })) return budget === undefined ? undefined : { budget };
  const agent = enclosingAgent();
  if (agent) {
    const why = `only the user can give a rule, and this runs in the agent "${agent.name}"`;
    throw new Failure(why, "failed", "agent-cannot-answer");
  }
  return { allowRun, allowEdit, budget };
}
