/** Codex: the rollout files that its process has open. Hooks would need the user's trust. */
import type { Evidence, PollContext, Signal } from "../../evidence/evidence.ts";
import { openFiles } from "../../evidence/open_files.ts";
import { Tail } from "../../evidence/tail.ts";
import { CodexRollouts } from "./rollout.ts";

const ROLLOUT = /\/rollout-[^/]*\.jsonl$/;
/** Listing open files is cheap on Linux, and runs `lsof` elsewhere. */
const SEARCH_GAP_MS = Deno.build.os === "linux" ? 50 : 500;

export function openCodex(): Evidence {
  const rollouts = new CodexRollouts(Date.now());
  const tails = new Map<string, Tail>();
  let searchedAt = -Infinity;
  return {
    launch: {},
    get origin(): string {
      return [...tails.keys()].join(", ") || "its rollout, not found yet";
    },
    turnEnded: () => rollouts.turnEnded(),
    *poll({ pid, expecting }: PollContext): Generator<Signal> {
      if ((expecting || rollouts.missesRollout) && performance.now() - searchedAt > SEARCH_GAP_MS) {
        for (const path of openFiles(pid)) {
          if (ROLLOUT.test(path) && !tails.has(path)) tails.set(path, new Tail(path));
        }
        searchedAt = performance.now();
      }
      for (const [path, tail] of tails) {
        for (const record of tail.read()) yield* rollouts.take(path, record);
      }
    },
  };
}
