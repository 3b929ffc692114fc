/** Starts a session on this machine, in a worktree of its own if it asks for one. */
import { lockDirectory } from "../../directory_lock.ts";
import { Failure, NameTaken } from "../../failure.ts";
import { exists } from "../../files.ts";
import type { HostSpec } from "../../protocol/host_spec.ts";
import { readRecord } from "../../store/record.ts";
import { worktreeAround } from "../../tasks/task.ts";
import { type LaunchedHost, launchHost } from "./launch.ts";

export async function startSession(dataDir: string, spec: HostSpec): Promise<LaunchedHost> {
  if (spec.worktree) return await startInNewWorktree(dataDir, spec);
  const worktree = worktreeAround(dataDir, spec.cwd);
  // Until the session is on disk, nothing else tells a clean-up that the worktree is wanted.
  using lock = worktree ? await lockDirectory(worktree, { shared: true }) : undefined;
  if (worktree && !lock) {
    throw new Failure(`the worktree ${worktree} has been removed; start a new session`);
  }
  return await launchHost(spec);
}

/** What a fork's worktree starts with, in place of its base. */
export interface Contents {
  readonly commit?: string;
  fill(worktree: string): Promise<void>;
}

export async function startInNewWorktree(
  dataDir: string,
  spec: HostSpec,
  contents?: Contents,
): Promise<LaunchedHost> {
  const { withNewWorktree } = await import("../../tasks/create.ts");
  const request = {
    ...spec.worktree,
    session: spec.name,
    from: spec.cwd,
    commit: contents?.commit,
  };
  try {
    return await withNewWorktree(dataDir, request, async ({ path, cwd, warnings }) => {
      await contents?.fill(path);
      const host = await launchHost({ ...spec, cwd, worktree: undefined });
      return { ...host, warnings: [...warnings, ...host.warnings] };
    });
  } catch (error) {
    if (!(error instanceof NameTaken) && exists(spec.dir) && !readRecord(spec.dir)) {
      await (await import("../tasks/prune.ts")).discardSession(dataDir, spec.name).catch(() => {});
    }
    throw error;
  }
}
