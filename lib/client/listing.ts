/** The sessions in a data directory, and where each stands. */
import { basename, join } from "node:path";
import { readAgentStatus } from "../store/agent_status.ts";
import { messageOf } from "../failure.ts";
import type { AgentStatus } from "../protocol/agent_messages.ts";
import { isSafeName, sessionDir, subdirectories } from "../store/layout.ts";
import { hostPid } from "../store/lock.ts";
import { type Outcome, readOutcome } from "../store/outcome.ts";
import { readRecord, type SessionRecord } from "../store/record.ts";

/** `interrupted` has lost its host, and carries on when one is started under its name. */
export type Standing =
  | { readonly state: "running"; readonly pid: number; readonly agent?: AgentStatus }
  | { readonly state: "interrupted" }
  | { readonly state: "ended"; readonly outcome: Outcome };

export type Listed =
  & { readonly name: string; readonly dir: string }
  & (
    | Standing & { readonly record: SessionRecord }
    | { readonly state: "damaged"; readonly error: string }
  );

export function standingOf(dir: string, record: SessionRecord): Standing {
  // The outcome is written before the lock is let go, so it is read after the lock.
  const pid = hostPid(dir);
  const outcome = readOutcome(dir, record.id);
  if (outcome) return { state: "ended", outcome };
  if (!pid) return { state: "interrupted" };
  return { state: "running", pid, agent: record.agent ? readAgentStatus(dir) : undefined };
}

function describe(dataDir: string, name: string): Listed | undefined {
  const dir = sessionDir(dataDir, name);
  try {
    const record = readRecord(dir);
    return record && { name, dir, record, ...standingOf(dir, record) };
  } catch (error) {
    return { name, dir, state: "damaged", error: messageOf(error) };
  }
}

/** The names of the sessions that `serve` made, or began to. */
export function sessionNames(dataDir: string): string[] {
  return subdirectories(join(dataDir, "sessions")).filter(isSafeName);
}

/** Every session, and every flow step that is running. */
export function listSessions(dataDir: string): Listed[] {
  const runs = join(dataDir, "runs");
  const steps = subdirectories(runs).filter(isSafeName).flatMap((run) =>
    subdirectories(join(runs, run, "steps")).filter(isSafeName).map((step) => `${run}/${step}`)
  );
  return [
    ...sessionNames(dataDir).flatMap((name) => describe(dataDir, name) ?? []),
    ...steps.flatMap((name) => describe(dataDir, name) ?? []).filter((s) => s.state === "running"),
  ];
}

/** A name for a new session of `program` that no other session needs: `vim`, `vim-2`, and so on. */
export function freshName(dataDir: string, program: string): string {
  const stem = isSafeName(basename(program)) ? basename(program).slice(0, 32) : "session";
  for (let number = 1;; number++) {
    const name = number === 1 ? stem : `${stem}-${number}`;
    if ((describe(dataDir, name)?.state ?? "ended") === "ended") return name;
  }
}
