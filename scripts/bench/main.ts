/** `deno task bench [GROUP...] [--rounds N]`: measures the figures in docs/performance.md. Linux only. */
import { parseArgs } from "@std/cli/parse-args";
import { join } from "node:path";
import { buildPortable } from "../build/portable.ts";
import { ENTRY } from "../build/stage.ts";
import type { Figures } from "./figures.ts";

type Group = (exe: string[], rounds: number, scratch: string) => Promise<Figures>;

const GROUPS: Record<string, Group> = {
  compare: async (...args) => (await import("./side_by_side.ts")).sideBySideFigures(...args),
  sessions: async (...args) => (await import("./sessions.ts")).sessionFigures(...args),
  history: async (...args) => (await import("./fleet.ts")).historyFigures(...args),
  fleet: async (...args) => (await import("./fleet.ts")).fleetFigures(...args),
  morning: async (...args) => (await import("./morning.ts")).morningFigures(...args),
  changes: async (...args) => (await import("./changes.ts")).changeFigures(...args),
  flows: async (exe) => (await import("./flows.ts")).flowFigures(exe),
  turns: async (exe) => (await import("./turns.ts")).turnFigures(exe),
  acp: async (exe) => (await import("./acp.ts")).acpFigures(exe),
  web: async (exe, _, scratch) => (await import("./web.ts")).webFigures(exe, scratch),
  review: async (exe, _, scratch) => (await import("./review.ts")).reviewFigures(exe, scratch),
  remote: async (exe) => (await import("./remote.ts")).remoteFigures(exe),
};

/** The most that a figure may be. */
const TARGETS: [name: RegExp, limit: number][] = [
  [/^coloured s \/ dtach$/, 1.25],
  [/^redraws s \/ dtach$/, 2],
  [/^coloured s \/ tmux$/, 0.4],
  [/^echo p(50|99) ms \/ tmux$/, 1.5],
  [/^relaykit: idle MB$/, 65],
  [/^(relaykit: peak|peak with .*) MB$/, 100],
  [/^relaykit: .* lost$/, 0],
  [/^first paint \/ empty/, 3],
  [/^start \/ empty/, 6],
  [/^stalled \/ healthy$/, 1.5],
  [/^back after/, 1000],
  [/^predicted echo/, 20],
  [/^fan_out_10000 \/ 1000$/, 12],
  [/ \/ none$/, 1.5],
  [/ \/ ls of one$/, 3],
  [/ \/ (git status|10)$/, 1.5],
  [/^100 turns on/, 30],
  [/^blame \/ /, 3],
  [/^ls of 50/, 200],
  [/^change shown in top/, 250],
  [/^idle top/, 2],
  [/^turn_end_/, 250],
  [/^diff of 500 files, times/, 3],
  [/^conversation of 2,000 turns/, 3],
  [/^web server/, 150],
  [/^change to page/, 250],
  [/^initializeMedian/, 200],
  [/^first chunk, .* \/ native$/, 2],
];

const { _: names, rounds = "5" } = parseArgs(Deno.args, { string: ["_", "rounds"] });
const unknown = names.find((name) => !Object.hasOwn(GROUPS, name));
if (unknown) throw new Error(`"${unknown}" is not one of ${Object.keys(GROUPS).join(", ")}`);

const scratch = Deno.makeTempDirSync({ prefix: "bench-" });
try {
  const exe = Deno.env.get("RELAYKIT_EXE") ?? join(scratch, "relaykit");
  if (!Deno.env.has("RELAYKIT_EXE")) await buildPortable(ENTRY, exe);
  await new Deno.Command(exe, { args: ["--version"] }).output();
  for (const group of names.length > 0 ? names : Object.keys(GROUPS)) {
    console.log(`\n${group}`);
    const figures = await GROUPS[group]([exe], Number(rounds), scratch);
    for (const [name, value] of Object.entries(figures)) {
      if (!Number.isNaN(value)) report(name, value);
    }
  }
} finally {
  Deno.removeSync(scratch, { recursive: true });
}

function report(name: string, value: number): void {
  const limit = TARGETS.find(([pattern]) => pattern.test(name))?.[1];
  const verdict = limit === undefined ? "" : `  ${value <= limit ? "within" : "OVER"} ${limit}`;
  if (limit !== undefined && value > limit) Deno.exitCode = 1;
  console.log(`  ${name.padEnd(44)}${`${+value.toPrecision(3)}`.padStart(8)}${verdict}`);
}
