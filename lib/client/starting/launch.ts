/**
 * Starts a host as a process of its own.
 *
 * The launcher writes the spec to the host's stdin as one line of JSON, which keeps prompts and
 * keys out of `ps`. The host answers with one line on stdout.
 */
import { Failure, NameTaken } from "../../failure.ts";
import { exists } from "../../files.ts";
import { readHostMessage } from "../../host_message.ts";
import { basename, resolve } from "../../path.ts";
import { type HostSpec, LaunchReport, StartSpecSchema } from "../../protocol/host_spec.ts";
import type { StartSpec } from "../../protocol/start_spec.ts";
import { helperCommand } from "../../self.ts";
import { isSafeName, nameFromSocket, sessionDir, sessionFile } from "../../store/layout.ts";
import { isHostAlive } from "../../store/lock.ts";
import { readOutcome } from "../../store/outcome.ts";
import { readRecord } from "../../store/record.ts";
import { isWithin, worktreeAround, worktreesRoot } from "../../tasks/task.ts";

/** A host whose child has started, and whose socket accepts unless a warning says otherwise. */
export interface LaunchedHost {
  readonly name: string;
  readonly id: string;
  readonly socket: string;
  readonly warnings: readonly string[];
  /** Its program has ended already. */
  readonly hasEnded: boolean;
}

/** The pipes to tethered hosts. One that was collected as garbage would stop its host. */
const tethers = new Set<unknown>();

/** Calls `start` with what a host needs for `given`, under the first name that turns out free. */
export async function withHostSpec<Started>(
  dataDir: string,
  given: StartSpec,
  start: (spec: HostSpec) => Promise<Started>,
): Promise<Started> {
  const { data: spec, error } = StartSpecSchema.safeParse(given);
  if (!spec) {
    throw new Failure(`"${error.issues[0].path.join(".")}" of the session is not valid`, "usage");
  }
  const { command = [], agent } = spec;
  const socket = spec.socket && resolve(spec.socket);
  const named = (name: string): HostSpec => ({
    ...spec,
    dir: sessionDir(dataDir, name),
    name,
    step: name.includes("/"),
    command,
    cwd: resolve(spec.cwd ?? "."),
    socket,
    record: spec.record && resolve(spec.record),
  });
  const name = spec.name ?? (socket && await nameFromSocket(socket));
  if (name !== undefined) {
    refuseToDisplace(dataDir, named(name));
    return await start(named(name));
  }

  const program = basename(
    spec.nameAfter ?? agent?.profile ?? command[0] ?? Deno.env.get("SHELL") ?? "sh",
  );
  const stem = isSafeName(program) ? program.slice(0, 32) : "session";
  for (let number = 1;; number++) {
    const candidate = named(number === 1 ? stem : `${stem}-${number}`);
    try {
      if (isUnused(candidate.dir)) return await start({ ...candidate, fresh: true });
    } catch (error) {
      if (!(error instanceof NameTaken)) throw error;
    }
  }
}

/** A name is the way back to a session's worktree, so it passes to no session elsewhere. */
function refuseToDisplace(dataDir: string, { dir, name, cwd, worktree, step }: HostSpec): void {
  const last = step ? undefined : readRecord(dir);
  if (!last) return;
  if (isHostAlive(dir) || !readOutcome(dir, last.id)) {
    if (worktree) throw new NameTaken(`"${name}" has a directory already; choose another name`);
    return;
  }
  const own = worktreeAround(dataDir, last.cwd);
  if (!own?.startsWith(worktreesRoot(dataDir)) || !exists(own)) return;
  if (!worktree && isWithin(own, cwd)) return;
  throw new NameTaken(
    `"${name}" has the worktree ${own}; 'relaykit restart ${name}' carries on there, and ` +
      `'relaykit prune ${name}' frees the name`,
  );
}

/** Whether `dir` holds no session, not even one that has ended. */
function isUnused(dir: string): boolean {
  return !exists(sessionFile(dir, "session.json")) && !isHostAlive(dir);
}

/** Starts a host that outlives this process and its terminal, unless it is `tethered`. */
export async function launchHost(spec: HostSpec): Promise<LaunchedHost> {
  const [program, ...args] = helperCommand();
  const host = new Deno.Command(program, {
    args: [...args, "sidechannel", "host", "--data-dir", spec.dir],
    stdin: "piped",
    stdout: "piped",
    stderr: "null",
    detached: true,
  }).spawn();
  const tether = host.stdin.getWriter();
  // A host that died at once has closed the pipe; its missing report says so below.
  const release = (): Promise<void> => tether.close().catch(() => {});
  await tether.write(new TextEncoder().encode(`${JSON.stringify(spec)}\n`)).catch(() => {});

  const { text, rest } = await readHostMessage(host.stdout);
  await rest.cancel();
  const report: LaunchReport = text
    ? LaunchReport.parse(JSON.parse(text))
    : { error: `the host of "${spec.name}" died as it started`, kind: "failed" };
  if ("error" in report) {
    await release();
    await host.status;
    throw new (report.taken ? NameTaken : Failure)(report.error, report.kind);
  }
  if (spec.tethered) {
    tethers.add(tether);
    host.status.then(release).then(() => tethers.delete(tether));
  } else await release();
  host.unref();
  return { name: spec.name, ...report, hasEnded: readOutcome(spec.dir, report.id) !== undefined };
}
