/** `agent.json`: what the agent is doing, for readers that have no socket. */
import { join } from "node:path";
import { type Format, readStored } from "./stored.ts";
import { AgentStatus } from "../protocol/agent_messages.ts";

const FORMAT: Format<AgentStatus> = { what: "agent status", version: 1, schema: AgentStatus };

/** The last status that a host wrote in `dir`. It is current only while that host lives. */
export function readAgentStatus(dir: string): AgentStatus | undefined {
  return readStored(join(dir, "agent.json"), FORMAT);
}

/** It changes as a person types, and means nothing after a power cut, so it is not synced. */
export function writeAgentStatus(dir: string, status: AgentStatus): void {
  const path = join(dir, "agent.json");
  const text = JSON.stringify({ version: FORMAT.version, ...status });
  Deno.writeTextFileSync(`${path}.tmp`, `${text}\n`, { mode: 0o600 });
  Deno.renameSync(`${path}.tmp`, path);
}
