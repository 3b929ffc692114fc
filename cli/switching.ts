/** Lets an attach go to another session, and count those that need a person. */
import type { Fleet } from "../lib/attach/attach.ts";
import type { Whereabouts } from "../lib/client/command_line.ts";
import { encode } from "../lib/bytes.ts";
import { Failure } from "../lib/failure.ts";
import { libc } from "../lib/terminal/libc.ts";

/** The first paint and the first keys must not wait for the code that counts. */
const COUNT_AFTER_MS = 400;

/** The fleet of the session `name`. `flags` are those of `attach` that the next one keeps. */
export function fleetOf(name: string, where: Whereabouts, flags: readonly string[]): Fleet {
  const load = async () => {
    const [{ openSessions }, neighbours] = await Promise.all([
      import("../lib/client/open.ts"),
      import("../lib/client/neighbours.ts"),
    ]);
    return { sessions: await openSessions(where), ...neighbours };
  };
  return {
    async neighbour(way) {
      const { sessions, neighbourOf } = await load();
      await using _open = sessions;
      return await neighbourOf(sessions, name, way);
    },
    async count(tell, signal) {
      // Over ssh that would keep a second login open.
      if (where.ssh !== undefined) return;
      await aborted(AbortSignal.timeout(COUNT_AFTER_MS));
      if (signal.aborted) return;
      const { sessions, countNeedy } = await load();
      await countNeedy(sessions, name, tell, signal);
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
