/** `launch.json`: how a session was started, so that it can be started again. */
import * as z from "../deps/zod.ts";
import { type HostSpec, StartSpecSchema } from "../protocol/host_spec.ts";
import { sessionFile } from "./layout.ts";
import type { SessionRecord } from "./record.ts";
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

const StoredLaunch = z.extend(z.omit(StartSpecSchema, FOR_ONE_START), {
  id: z.string(),
  command: z.array(z.string()),
  cwd: z.string(),
});
export type StoredLaunch = z.infer<typeof StoredLaunch>;

const FORMAT: Format<StoredLaunch> = { what: "launch file", version: 1, schema: StoredLaunch };

/** What held for one start only is left out, and so are an editor's servers, with their secrets. */
export function writeLaunch(spec: HostSpec, id: string): void {
  const { profile, promptPattern, model, delegate } = spec.agent ?? {};
  const agent = spec.agent && { profile, promptPattern, model, delegate };
  const launch = StoredLaunch.parse({ ...spec, id, agent });
  writeStored(sessionFile(spec.dir, "launch.json"), FORMAT, launch);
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
