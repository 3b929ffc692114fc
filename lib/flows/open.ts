/** The library's way in to flows. */
import type { OpenRunsOptions, Runs } from "./runs.ts";

/**
 * Opens the flow runs of this machine.
 *
 * @example Run a flow to its end.
 * ```ts
 * import { openRuns } from "@relaykit/relaykit";
 *
 * const file = await Deno.makeTempFile({ suffix: ".json" });
 * const steps = [{ id: "greet", type: "deterministic", command: "echo hello" }];
 * await Deno.writeTextFile(file, JSON.stringify({ version: "0.1.0", steps }));
 * const run = await (await openRuns()).start({ file });
 * console.log((await run.wait()).status); // succeeded
 * await Deno.remove(file);
 * ```
 */
export async function openRuns(options: OpenRunsOptions = {}): Promise<Runs> {
  // Loaded only now, so that a program which uses only sessions does not pay for it.
  const { LocalRuns } = await import("./local_runs.ts");
  return new LocalRuns(options);
}
