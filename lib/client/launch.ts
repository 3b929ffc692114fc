/**
 * Starts a host as a process of its own.
 *
 * The launcher writes the spec to the host's stdin as one line of JSON, which keeps prompts and
 * keys out of `ps`. The host answers with one line on stdout.
 */
import { LineStream } from "../lines.ts";
import * as z from "../deps/zod.ts";
import { Failure } from "../failure.ts";
import type { HostSpec } from "../protocol/host_spec.ts";
import { selfCommand } from "../self.ts";

/** A host's answer to its launcher. */
export const LaunchReport = z.union([
  z.object({ id: z.string(), socket: z.string(), warnings: z.array(z.string()) }),
  z.object({ error: z.string(), kind: z.enum(["failed", "usage", "unreachable", "denied"]) }),
]);
export type LaunchReport = z.infer<typeof LaunchReport>;

/** A host whose child has started, and whose socket accepts unless a warning says otherwise. */
export interface LaunchedHost {
  readonly id: string;
  readonly socket: string;
  readonly warnings: readonly string[];
  /** Resolves when the host's process is gone. It does not keep this process alive. */
  readonly exited: Promise<unknown>;
  /** Lets go of a `tethered` host, which then stops. The end of this process does the same. */
  release(): Promise<void>;
}

/** Reads the first line of `stream`, leaving it open. */
export async function firstLine(
  stream: ReadableStream<Uint8Array<ArrayBuffer>>,
): Promise<{ line: string | undefined; rest: ReadableStreamDefaultReader<string> }> {
  const rest = stream.pipeThrough(new TextDecoderStream()).pipeThrough(new LineStream())
    .getReader();
  return { line: (await rest.read()).value, rest };
}

/** Starts a host that outlives this process and its terminal, unless it is `tethered`. */
export async function launchHost(spec: HostSpec): Promise<LaunchedHost> {
  const [program, ...args] = selfCommand();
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

  const { line, rest } = await firstLine(host.stdout);
  await rest.cancel();
  const report: LaunchReport = line
    ? LaunchReport.parse(JSON.parse(line))
    : { error: `the host of "${spec.name}" died as it started`, kind: "failed" };
  if ("error" in report || !spec.tethered) await release();
  if ("error" in report) {
    await host.status;
    throw new Failure(report.error, report.kind);
  }
  host.unref();
  return { ...report, exited: host.status, release };
}
