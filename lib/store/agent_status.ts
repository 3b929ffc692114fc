/** `agent.json`: what the agent is doing, for readers that have no socket. */
import * as z from "../deps/zod.ts";
import { AgentStatus } from "../protocol/agent_messages.ts";
import { sessionFile } from "./layout.ts";
import { type Format, readStored } from "./stored.ts";

/** When the agent entered its state, and where it works. Earlier releases did not write these. */
const StoredStatus = z.extend(AgentStatus, {
  since: z.optional(z.number()),
  directory: z.optional(z.string()),
});
export type StoredStatus = z.infer<typeof StoredStatus>;

const FORMAT: Format<StoredStatus> = { what: "agent status", version: 1, schema: StoredStatus };

/** The last status that a host wrote in `dir`. It is current only while that host lives. */
export function readAgentStatus(dir: string): StoredStatus | undefined {
  return readStored(sessionFile(dir, "agent.json"), FORMAT);
}

/** It changes as a person types, and means nothing after a power cut, so it is not synced. */
export function writeAgentStatus(dir: string, status: StoredStatus): void {
  const path = sessionFile(dir, "agent.json");
  const text = JSON.stringify({ version: FORMAT.version, ...status });
  Deno.writeTextFileSync(`${path}.tmp`, `${text}\n`, { mode: 0o600 });
  Deno.renameSync(`${path}.tmp`, path);
}
