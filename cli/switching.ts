/** Lets an attach go to another session, and count those that need a person. */
import type { Fleet } from "../lib/attach/attach.ts";
import type { Whereabouts } from "../lib/client/command_line.ts";
import { encode } from "../lib/bytes.ts";
import { Failure } from "../lib/failure.ts";
import { libc } from "../lib/terminal/libc.ts";
import { pause } from "../lib/wait.ts";

/** The first count comes after this long too, so that the first paint does not wait for it. */
const COUNT_EVERY_MS = 1000;

/** The fleet of the session `name`. `flags` are those of `attach` that the next one keeps. */
export function fleetOf(name: string, where: Whereabouts, flags: readonly string[]): Fleet {
  return {
    async neighbour(way) {
      const { openSessions } = await import("../lib/client/open.ts");
      const { neighbourOf } = await import("../lib/client/local/neighbours.ts");
      await using sessions = await openSessions(where);
      return await neighbourOf(sessions, name, way);
    },
    async count(tell, signal) {
      // Over ssh that would keep a second login open.
      if (where.ssh !== undefined || where.dataDir === undefined) return;
      await aborted(AbortSignal.timeout(COUNT_EVERY_MS));
      const { countNeedy } = await import("../lib/client/local/needy.ts");
      for (let told = 0; !signal.aborted; await pause(COUNT_EVERY_MS, signal)) {
        const count = countNeedy(where.dataDir, name);
        if (count !== told) tell(count);
        told = count;
      }
    },
    async goTo(next) {
      const { selfCommand } = await import("../lib/self.ts");
      const place = Object.entries({ ssh: where.ssh, "data-dir": where.dataDir })
        .flatMap(([flag, value]) => value === undefined ? [] : `--${flag}=${value}`);
      replaceProcess([...selfCommand(), "attach", ...flags, ...place, next]);
    },
  };
}

/** Unlike `setTimeout`, this does not load Deno's Node layer before the first paint. */
function aborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => signal.addEventListener("abort", () => resolve()));
}

/** A new process image starts with no read of the keyboard pending, and no state of the last session. */
function replaceProcess(command: string[]): never {
  const words = command.map((word) => encode(`${word}\0`) as Uint8Array<ArrayBuffer>);
  const addresses = words.map((word) => Deno.UnsafePointer.value(Deno.UnsafePointer.of(word)));
  libc.execv(words[0], BigUint64Array.from([...addresses, 0n]));
  throw new Failure(`cannot run ${command[0]} to attach to the next session`);
}
