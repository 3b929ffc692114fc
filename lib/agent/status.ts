/** `agent.json`: what the agent is doing, for readers that have no socket. */
import { join } from "node:path";
import { type Format, readStored, writeStored } from "../session/stored.ts";
import { AgentStatus } from "../wire/agent_messages.ts";

const FORMAT: Format<AgentStatus> = { what: "agent status", version: 1, schema: AgentStatus };

/** The last status that a host wrote in `dir`. It is current only while that host lives. */
export function readAgentStatus(dir: string): AgentStatus | undefined {
  return readStored(join(dir, "agent.json"), FORMAT);
}

export function writeAgentStatus(dir: string, status: AgentStatus): void {
  writeStored(join(dir, "agent.json"), FORMAT, status);
}
