/** What the soak's scenarios share: their size, their seeded choices and their accounts. */
import { assertEquals } from "@std/assert";
import { createHash } from "node:crypto";
import { pause } from "../../lib/wait.ts";
import { textOf, until } from "../support/until.ts";
import { SEED } from "../terminal/streams.ts";

/** `full` in the full soak, and `short` in CI's. */
export const sized = (full, short) => Deno.env.get("SOAK") === "short" ? short : full;

/** Choices that the seed fixes. Where they land in time is up to the machine. */
export class Dice {
  #rolls = 0;

  below(limit) {
    return createHash("sha256").update(`${SEED} ${this.#rolls++}`).digest().readUInt32BE() % limit;
  }

  pick(choices) {
    return choices[this.below(choices.length)];
  }
}

export function signal(pid, name) {
  try {
    if (pid) Deno.kill(pid, name);
    return Boolean(pid);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return false;
    throw error;
  }
}

/** Stops a process for `ms`. Says whether there was one. */
export async function freeze(pid, ms) {
  if (!signal(pid, "SIGSTOP")) return false;
  await pause(ms);
  signal(pid, "SIGCONT");
  return true;
}

/** Injects `count` of `faults` at random. One that gives false found no target, and does not count. */
export async function inject(count, dice, faults, { quiet = false } = {}) {
  const tally = {};
  for (let done = 0; done < count;) {
    await pause(dice.below(150));
    const name = dice.pick(Object.keys(faults));
    if (await faults[name]() === false) continue;
    tally[name] = (tally[name] ?? 0) + 1;
    done++;
  }
  if (!quiet) console.log("faults", tally);
  return tally;
}

/** The command lines of the processes that were started in `box` and are still there. */
export function survivors(box) {
  return [...Deno.readDirSync("/proc")].filter(({ name }) => /^\d+$/.test(name)).flatMap(
    ({ name }) => {
      try {
        const ours = Deno.readTextFileSync(`/proc/${name}/environ`).split("\0").includes(
          `HOME=${box.dir}`,
        );
        return ours ? [textOf(`/proc/${name}/cmdline`).replaceAll("\0", " ")] : [];
      } catch {
        return [];
      }
    },
  );
}

/** Prints `notes`, and asserts that each list of `violations` is empty, and so is the sandbox. */
export async function settleAccounts(box, notes, violations) {
  await until(() => survivors(box).length === 0, "", 10_000).catch(() => {});
  const lists = Object.entries({ ...violations, orphans: survivors(box) });
  console.log(notes, Object.fromEntries(lists.map(([name, list]) => [name, list.length])));
  assertEquals(lists.filter(([, list]) => list.length > 0), []);
}

/** A field of a process's status in MB, such as `VmRSS`. */
export function memoryOf(pid, field = "VmRSS") {
  return Math.round(
    new RegExp(`${field}:\\s*(\\d+)`).exec(textOf(`/proc/${pid}/status`))[1] / 1024,
  );
}
