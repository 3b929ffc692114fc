/** Claude Code: hooks in a plugin for this launch, which adds to the user's hooks and settings. */
import type { Evidence, Signal } from "../../evidence/evidence.ts";
import { HookSpool, writePlugin } from "../../evidence/hooks.ts";
import { Tail } from "../../tail.ts";
import type { LaunchContext } from "../cli.ts";
import { HOOK_EVENTS } from "./hooks.ts";
import { ClaudeTurns } from "./turns.ts";

/** A resumed transcript can be huge, and all but its end is about earlier turns. */
const TRANSCRIPT_END_BYTES = 8 << 20;

export function openClaude({ dir, wake }: LaunchContext): Evidence {
  const spool = new HookSpool(dir);
  const turns = new ClaudeTurns();
  const hook = [{ hooks: [{ type: "command", command: spool.command }] }];
  const plugin = writePlugin(dir, {
    ".claude-plugin/plugin.json": { name: "relaykit" },
    "hooks/hooks.json": { hooks: Object.fromEntries(HOOK_EVENTS.map((event) => [event, hook])) },
  });
  const listening = spool.listen(wake);
  let transcript: { path: string; tail: Tail } | undefined;
  return {
    launch: { args: [plugin] },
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
