/** `session.json`: what a session is. It outlives any one host. */
import * as z from "../deps/zod.ts";
import { Failure } from "../failure.ts";
import { sessionDir, sessionFile } from "./layout.ts";
import { type Format, readStored, writeStored } from "./stored.ts";

const SessionRecord = z.object({
  id: z.string(),
  /** Counts the hosts that the session has had. */
  epoch: z.int(),
  name: z.string(),
  command: z.array(z.string()),
  cwd: z.string(),
  socket: z.string(),
  /** The agent's profile, or `pattern` for a program known only by its prompt. */
  agent: z.optional(z.string()),
  step: z.boolean(),
  startedAt: z.number(),
  labels: z.optional(z.record(z.string(), z.string())),
});
export type SessionRecord = z.infer<typeof SessionRecord>;

const FORMAT: Format<SessionRecord> = { what: "session file", version: 1, schema: SessionRecord };

export function readRecord(dir: string): SessionRecord | undefined {
  return readStored(sessionFile(dir, "session.json"), FORMAT);
}

export function writeRecord(dir: string, record: SessionRecord): void {
  writeStored(sessionFile(dir, "session.json"), FORMAT, record);
}

/** Finds the session called `name`, running or not. */
export function findSession(dataDir: string, name: string): { dir: string; record: SessionRecord } {
  const dir = sessionDir(dataDir, name);
  const record = readRecord(dir);
  if (!record) throw new Failure(`no session "${name}" in ${dataDir}; 'relaykit ls' lists them`);
  return { dir, record };
}
