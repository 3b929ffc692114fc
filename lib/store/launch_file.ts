/** `launch.json`: how a session was started, so that it can be started again. */
import * as z from "../deps/zod.ts";
import { AgentSpec } from "../protocol/agent_spec.ts";
import { type HostSpec, StartSpecSchema } from "../protocol/host_spec.ts";
import { sessionFile } from "./layout.ts";
import type { SessionRecord } from "./record.ts";
import { checksumOf, mayBeSecret } from "./secrets.ts";
import { type Format, readStored, writeStored } from "./stored.ts";

const FOR_ONE_START = {
  name: true,
  nameAfter: true,
  worktree: true,
  terminal: true,
  watchStart: true,
  tethered: true,
  timeoutMs: true,
} as const;

const LastingAgent = z.omit(AgentSpec, {
  prompt: true,
  mcpServers: true,
  resume: true,
  conversation: true,
  streamScreen: true,
});

const StoredLaunch = z.extend(z.omit(StartSpecSchema, FOR_ONE_START), {
  id: z.string(),
  command: z.array(z.string()),
  cwd: z.string(),
  /** The variables that are left out of `env` as secrets, each with its checksum. */
  secrets: z.optional(z.record(z.string(), z.int())),
});
export type StoredLaunch = z.infer<typeof StoredLaunch>;

/** Version 1 had no unset variables, and kept secret ones. */
const FORMAT: Format<StoredLaunch> = { what: "launch file", version: 2, schema: StoredLaunch };

/** What held for one start only is left out, and so are secrets and an editor's servers. */
export function writeLaunch(spec: HostSpec, id: string): void {
  const agent = spec.agent && LastingAgent.parse(spec.agent);
  const env: StoredLaunch["env"] = {};
  const secrets: StoredLaunch["secrets"] = {};
  for (const [name, value] of Object.entries(spec.env ?? {})) {
    if (value !== null && mayBeSecret(name, value)) secrets[name] = checksumOf(value);
    else env[name] = value;
  }
  const launch = StoredLaunch.parse({ ...spec, id, agent, env, secrets });
  writeStored(sessionFile(spec.dir, "launch.json"), FORMAT, launch);
}

/** Notes what the agent of session `id` has changed as it ran. A flow's step has no such file. */
export function amendLaunch(
  dir: string,
  id: string,
  change: z.infer<typeof LastingAgent>,
): void {
  const path = sessionFile(dir, "launch.json");
  const launch = readStored(path, FORMAT);
  if (launch?.id !== id) return;
  writeStored(path, FORMAT, { ...launch, agent: { ...launch.agent, ...change } });
}

/** How the session of `record` was started. */
export async function readLaunch(dir: string, record: SessionRecord): Promise<StoredLaunch> {
  const { id, cwd, socket } = record;
  const launch = readStored(sessionFile(dir, "launch.json"), FORMAT);
  if (launch?.id === id) return launch;
  // The first release kept an agent's arguments in the header of its log.
  const header = record.agent && (await import("./turn_log.ts")).readLogSpan(dir).header;
  const own = socket === sessionFile(dir, "pty.sock") ? undefined : socket;
  if (header) return { id, cwd, socket: own, command: header.command, agent: header.agent };
  if (!record.agent) return { id, cwd, socket: own, command: record.command };
  return { id, cwd, socket: own, command: [], agent: { profile: record.agent } };
}
