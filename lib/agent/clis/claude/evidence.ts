/** Claude Code: its hooks and its transcript. */
import type { Evidence, Signal } from "../../evidence/evidence.ts";
import { HookSpool } from "../../evidence/hooks.ts";
import { Tail } from "../../tail.ts";
import type { LaunchContext } from "../cli.ts";
import { addHooks } from "./launch.ts";
import { ClaudeTurns } from "./turns.ts";

/** A resumed transcript can be huge, and all but its end is about earlier turns. */
const TRANSCRIPT_END_BYTES = 8 << 20;

export function openClaude(launch: LaunchContext): Evidence {
  const spool = new HookSpool(launch.dir);
  const turns = new ClaudeTurns();
  const hooksArg = addHooks(spool.command, launch);
  const listening = spool.listen(launch.wake);
  let transcript: { path: string; tail: Tail } | undefined;
  return {
    launch: { args: [hooksArg] },
    origin: "hooks",
    turnEnded: () => turns.turnEnded(),
    close: () => void listening?.[Symbol.asyncDispose](),
    *poll(): Generator<Signal> {
      // Records are read first and told last, so that each comes after the hooks before it.
      const records = [...transcript?.tail.read() ?? []];
      for (const payload of spool.read()) yield* turns.takeHook(payload);
      for (const record of records) yield* turns.takeRecord(record);
      const path = turns.transcriptPath;
      if (path && path !== transcript?.path) {
        transcript = { path, tail: new Tail(path, TRANSCRIPT_END_BYTES) };
      }
    },
  };
}
