/** Long flows and large outputs, each at two sizes: linear time gives the ratio of the sizes. */
import { join } from "node:path";
import { hostPid } from "../../lib/store/lock.ts";
import { pause } from "../../lib/wait.ts";

const SAMPLE_MS = 20;
const LINE = "0123456789 the quick brown fox jumps over the lazy dog 0123456789";

interface Cost {
  seconds: number;
  /** Peak resident memory of the command, and of the host of a step called `print`. */
  runnerMiB: number;
  hostMiB: number;
}

/** The most that a process has had resident so far, by Linux's own count; 0 once it is gone. */
function peakMiB(pid: number | undefined): number {
  try {
    const status = Deno.readTextFileSync(`/proc/${pid}/status`);
    return Number(/^VmHWM:\s*(\d+)/m.exec(status)?.[1] ?? 0) / 1024;
  } catch {
    return 0;
  }
}

async function measure([program, ...prefix]: string[], dir: string, args: string[]): Promise<Cost> {
  const start = performance.now();
  const child = new Deno.Command(program, {
    args: [...prefix, "flows", ...args, "--data-dir", dir],
    cwd: dir,
    stdin: "null",
    stdout: "null",
    stderr: "piped",
  }).spawn();
  const ended = new AbortController();
  const output = child.output().finally(() => ended.abort());
  let [runnerMiB, hostMiB] = [0, 0];
  while (!ended.signal.aborted) {
    runnerMiB = Math.max(runnerMiB, peakMiB(child.pid));
    hostMiB = Math.max(hostMiB, peakMiB(hostPid(join(dir, "runs/r/steps/print"))));
    await pause(SAMPLE_MS, ended.signal);
  }
  const { code, stderr } = await output;
  if (code !== 0) {
    throw new Error(`flows ${args[0]} exited with ${code}: ${new TextDecoder().decode(stderr)}`);
  }
  return { seconds: (performance.now() - start) / 1000, runnerMiB, hostMiB };
}

/** `check` is given the directory in which the steps ran, and throws if they did not do their work. */
async function runAndReplay(
  exe: string[],
  steps: object[],
  check: (dir: string) => void = () => {},
): Promise<{ run: Cost; replay: Cost }> {
  const dir = Deno.makeTempDirSync({ prefix: "relaykit-bench-" });
  try {
    Deno.writeTextFileSync(join(dir, "flow.json"), JSON.stringify({ version: "0.1.0", steps }));
    Deno.writeTextFileSync(join(dir, "agent"), '#!/bin/sh\neval "$1"\n', { mode: 0o755 });
    const run = await measure(exe, dir, ["run", "flow.json", "--run-id", "r"]);
    check(dir);
    return { run, replay: await measure(exe, dir, ["replay", "r"]) };
  } finally {
    Deno.removeSync(dir, { recursive: true });
  }
}

/** Commands in a row, each of which takes an input from the one before. */
function chain(length: number): object[] {
  return Array.from({ length }, (_, i) => ({
    id: `s${i}`,
    type: "deterministic",
    command: `echo ${i}`,
    input: i === 0 ? undefined : { last: { step: `s${i - 1}`, path: ["stdout_tail"] } },
  }));
}

/** One command for each line that another prints, and a last step that is given all their outputs. */
function fanOut(items: number): object[] {
  const input = { all: { step: "each", path: ["stdout_tail"] } };
  return [
    { id: "list", type: "deterministic", command: `seq ${items}` },
    { id: "each", type: "deterministic", forEach: { step: "list" }, command: 'echo "$FLOWS_ITEM"' },
    { id: "gather", type: "deterministic", input, command: 'cp "$FLOWS_INPUT_FILE" gathered' },
  ];
}

function checkGathered(dir: string, items: number): void {
  const { all } = JSON.parse(Deno.readTextFileSync(join(dir, "gathered")));
  const isWhole = all.length === items && all.every((text: string, i: number) => +text === i + 1);
  if (!isWhole) throw new Error(`a fan-out of ${items} did not give each item's output, in order`);
}

/** One step that prints so much. Its check has to read all of it. */
function printer(type: "command" | "agent", megabytes: number): object[] {
  const script = `yes '${LINE}' | head -c ${megabytes * 1e6}; echo END`;
  const how = type === "agent"
    ? { type, cli: "./agent", instruction: script }
    : { type: "deterministic", command: script };
  return [{ id: "print", ...how, verification: { type: "output_contains", value: "END" } }];
}

/**
 * Measures the relaykit that `exe` starts, on Linux. Times are of the whole command, with its
 * start-up. Each name ends in its unit.
 */
export async function flowFigures(exe: string[]): Promise<Record<string, number>> {
  const figures: Record<string, number> = {};
  await runAndReplay(exe, printer("agent", 0)); // Fills the caches that a first start would.
  for (const length of [250, 1000]) {
    const { run, replay } = await runAndReplay(exe, chain(length));
    figures[`steps_${length}_s`] = run.seconds;
    figures[`steps_${length}_runner_mib`] = run.runnerMiB;
    figures[`steps_${length}_replay_s`] = replay.seconds;
  }
  for (const items of [1000, 10_000]) {
    const { run, replay } = await runAndReplay(
      exe,
      fanOut(items),
      (dir) => checkGathered(dir, items),
    );
    figures[`fan_out_${items}_s`] = run.seconds;
    figures[`fan_out_${items}_runner_mib`] = run.runnerMiB;
    figures[`fan_out_${items}_replay_s`] = replay.seconds;
  }
  figures["fan_out_10000 / 1000"] = figures.fan_out_10000_s / figures.fan_out_1000_s;
  for (const type of ["command", "agent"] as const) {
    for (const megabytes of [25, 100]) {
      const { run } = await runAndReplay(exe, printer(type, megabytes));
      figures[`${type}_${megabytes}mb_s`] = run.seconds;
      figures[`${type}_${megabytes}mb_runner_mib`] = run.runnerMiB;
      if (type === "agent") figures[`${type}_${megabytes}mb_host_mib`] = run.hostMiB;
    }
  }
  return figures;
}
