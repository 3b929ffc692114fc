/** relaykit beside a bare PTY, dtach and tmux, taking turns within each round. */
import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Contender, OTHERS, relaykit, Trial } from "./contenders.ts";
import { type Figures, medians, quantile } from "./figures.ts";
import { FLOODS, percentDelivered, writeFlood } from "./floods.ts";
import type { OuterTerminal } from "./outer_terminal.ts";

const FLOOD_BYTES = 64 << 20;
/** Filled, so that its pages are there before any clock starts. */
const CAPTURED = Buffer.alloc(3 * FLOOD_BYTES, 1);
const KEYS = 300, WARM_UP_KEYS = 20;

/** The echo times of `count` keys, 2 ms apart. */
export function echoes(terminal: OuterTerminal, count: number): number[] {
  return Array.from({ length: count }, (_, i) => {
    terminal.drain(2);
    return terminal.time("{}"[i % 2], "{}"[i % 2]);
  });
}

async function measure(contender: Contender, floods: Record<string, string>): Promise<Figures> {
  await using trial = new Trial(contender);
  const figures: Figures = { "start ms": await trial.start() };
  await using terminal = trial.attach();
  figures["attach ms"] = terminal.untilAnswered();
  terminal.drain(300);
  figures["idle MB"] = trial.memory("VmRSS");
  const times = echoes(terminal, WARM_UP_KEYS + KEYS).slice(WARM_UP_KEYS);
  figures["echo p50 ms"] = quantile(times, 0.5);
  figures["echo p99 ms"] = quantile(times, 0.99);
  for (const [kind, path] of Object.entries(floods)) {
    trial.useFlood(path);
    const { ms, got } = terminal.capture("f", "FLOODEND", CAPTURED);
    figures[`${kind} s`] = ms / 1000;
    figures[`${kind} % lost`] = 100 - percentDelivered(readFileSync(path), got);
    // The marker must leave the screen, or a redraw would show it again.
    for (let i = 0; i < 50; i++) terminal.type("\n");
    terminal.drain(500);
  }
  return { ...figures, "peak MB": trial.memory("VmHWM") };
}

/** Losses and peaks are the worst of any round. Figures are named `CONTENDER: MEASURE`, and ratios `MEASURE / CONTENDER`. */
export function sideBySideFigures(
  exe: string[],
  rounds: number,
  scratch: string,
): Promise<Figures> {
  const floods = Object.fromEntries(
    Object.entries(FLOODS).map((
      [kind, row],
    ) => [kind, writeFlood(join(scratch, kind), row, 1000, FLOOD_BYTES)]),
  );
  const contenders = Object.entries({ ...OTHERS, relaykit: relaykit(exe) });
  return medians(rounds, async (round) => {
    const results: Record<string, Figures> = {};
    for (const i of contenders.keys()) {
      const [name, contender] = contenders[(i + round) % contenders.length];
      results[name] = await measure(contender, floods);
    }
    const figures: Figures = {};
    for (const [what, own] of Object.entries(results.relaykit)) {
      for (const [name] of contenders) figures[`${name}: ${what}`] = results[name][what];
      if (!/ s$|^echo/.test(what)) continue;
      for (const name of ["dtach", "tmux"]) {
        figures[`${what} / ${name}`] = own / results[name][what];
      }
    }
    return figures;
  }, /lost$|peak MB$/);
}
