import { pause } from "../../lib/wait.ts";

/** Generous, since it is reached only by a test that fails. */
export const DEADLINE_MS = 30_000;
const LONGEST_GAP_MS = 500;

/** Waits until `check` gives something truthy, and returns that. `what` may be a function. */
export async function until(check, what = `${check}`, ms = DEADLINE_MS) {
  const deadline = performance.now() + ms;
  for (let gap = 2;; gap = Math.min(2 * gap, 40)) {
    const lookedAt = performance.now();
    const result = await check();
    if (result) return result;
    if (performance.now() > deadline) {
      throw new Error(`timed out waiting for ${typeof what === "function" ? what() : what}`);
    }
    // A check that starts a program would otherwise take the CPU from what it is waiting for.
    await pause(Math.max(gap, Math.min(performance.now() - lookedAt, LONGEST_GAP_MS)));
  }
}

export function matches(text, expected) {
  return typeof expected === "string" ? text.includes(expected) : expected.exec(text);
}

/** The state letter of a process, such as `T` for stopped; empty once it is gone. */
export function processState(pid) {
  const { stdout } = new Deno.Command("ps", { args: ["-o", "state=", "-p", `${pid}`] })
    .outputSync();
  return new TextDecoder().decode(stdout).trim().slice(0, 1).replace("Z", "");
}

export const isAlive = (pid) => processState(pid) !== "";

/** A file's text; empty while it does not exist. */
export function textOf(path) {
  try {
    return Deno.readTextFileSync(path);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return "";
    throw error;
  }
}
