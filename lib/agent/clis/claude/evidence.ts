/** Claude Code: its hooks and its transcript. */
import type { Evidence, Signal } from "../../evidence/evidence.ts";
import { HookSpool } from "../../evidence/hooks.ts";
import { Tail } from "../../evidence/tail.ts";
import type { LaunchContext } from "../cli.ts";
import { addHooks } from "./launch.ts";
import { ClaudeTurns } from "./turns.ts";

/** A resumed transcript can be huge, and all but its end is about earlier turns. */
const TRANSCRIPT_END_BYTES = 8 << 20;

/** Each is opened at every poll, and the older ones have long since ended. */
const MAX_FOLLOWED_SUBAGENTS = 64;

export function openClaude(launch: LaunchContext): Evidence {
  const spool = new HookSpool(launch.dir);
  const turns = new ClaudeTurns();
  const hooksArg = addHooks(spool.command, launch);
  const listening = spool.listen(launch.wake);
  let transcript: { path: string; tail: Tail } | undefined;
  const subagents: Tail[] = [];
  return {
    launch: { args: [hooksArg] },
    origin: "hooks",
    turnEnded: () => turns.turnEnded(),
    close: () => void listening?.[Symbol.asyncDispose](),
    *poll(): Generator<Signal> {
      const records = [...transcript?.tail.read() ?? []];
      for (const tail of subagents) {
        for (const record of tail.read()) yield* turns.takeSubagents(record);
      }
      yield* turns.take([...spool.read()], records, performance.now());
      subagents.push(...[...turns.subagentPaths].map((path) => new Tail(path)));
      subagents.splice(0, subagents.length - MAX_FOLLOWED_SUBAGENTS);
      turns.subagentPaths.clear();
      const path = turns.transcriptPath;
      if (path && path !== transcript?.path) {
        transcript = { path, tail: new Tail(path, TRANSCRIPT_END_BYTES) };
      }
    },
  };
}
