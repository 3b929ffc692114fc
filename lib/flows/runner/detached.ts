/**
 * A runner in a process of its own. It reads its order from stdin, and says on stdout whether it has
 * begun. This file can be run alone, since a project that uses the library has no `relaykit` command.
 */
import { join } from "node:path";
import { encode } from "../../bytes.ts";
import { Failure, type FailureKind, messageOf } from "../../failure.ts";
import { readHostMessage } from "../../host_message.ts";
import { helperCommand } from "../../self.ts";
import { Refusal, type RefusalKind } from "../file/fault.ts";
import { runDir } from "../journal/stored_run.ts";
import type { RunEvent } from "../views/types.ts";
import { carryOut, type Order } from "./order.ts";

/** What a runner says to whoever launched it. */
interface Report {
  warnings: string[];
  error?: { message: string; kind: FailureKind; code?: string; refused?: RefusalKind };
}

/** Starts a runner that outlives this process and its terminal. Resolves once it has the run. */
export async function launchRunner(order: Order, warn: (message: string) => void): Promise<void> {
  const [program, ...args] = helperCommand(import.meta.url);
  const runner = new Deno.Command(program, {
    args: [...args, "flows", "runner", order.id, "--data-dir", order.dataDir],
    stdin: "piped",
    stdout: "piped",
    stderr: "null",
    detached: true,
  }).spawn();
  // A runner that died at once has closed the pipe; its missing report says so below.
  await new Response(JSON.stringify(order)).body!.pipeTo(runner.stdin).catch(() => {});
  const { text: line, rest } = await readHostMessage(runner.stdout);
  await rest.cancel();
  runner.unref();
  if (!line) throw new Failure(`the runner of "${order.id}" died as it started`);
  const { warnings, error }: Report = JSON.parse(line);
  warnings.forEach(warn);
  if (error?.refused) throw new Refusal(error.refused, error.message);
  if (error) throw new Failure(error.message, error.kind, error.code);
}

/** Is that runner. Gives the exit code. */
export async function runRunnerProcess(): Promise<number> {
  const stop = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"] as const) {
    Deno.addSignalListener(name, () => stop.abort(name));
  }
  const order: Order = await new Response(Deno.stdin.readable).json();
  const warnings: string[] = [];
  const report = (event: RunEvent): void => {
    if (event.type === "warning") log(order, `${event.step}: ${event.message}`);
    else if (event.type === "note") log(order, event.message);
  };
  let done: Promise<void>;
  try {
    ({ done } = await carryOut(
      order,
      { signal: stop.signal, report },
      (each) => warnings.push(each),
    ));
  } catch (error) {
    const { kind, code } = error instanceof Failure ? error : new Failure("");
    const { refused, reason = messageOf(error) } = error instanceof Refusal ? error : {};
    tell({ warnings, error: { message: reason, kind, code, refused } });
    return 1;
  }
  tell({ warnings });
  return await done.then(() => 0, (error) => (log(order, messageOf(error)), 1));
}

function tell(report: Report): void {
  try {
    let bytes = encode(`${JSON.stringify(report)}\n`);
    while (bytes.length > 0) bytes = bytes.subarray(Deno.stdout.writeSync(bytes));
  } catch {
    // The launcher has died, and the run goes on without it.
  }
}

/** With no terminal to warn, a runner keeps its warnings in the run's directory. */
function log({ dataDir, id }: Order, message: string): void {
  try {
    const line = `${new Date().toISOString()} ${message}\n`;
    Deno.writeTextFileSync(join(runDir(dataDir, id), "runner.log"), line, {
      append: true,
      mode: 0o600,
    });
  } catch {
    // The disk is full, which may be the very thing to tell.
  }
}

if (import.meta.main && !import.meta.url.endsWith(".js")) Deno.exit(await runRunnerProcess());
