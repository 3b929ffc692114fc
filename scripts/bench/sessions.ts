/** Figures of relaykit alone: a late attach, many viewers, idleness and recovery. */
import { join } from "node:path";
import { encode } from "../../lib/bytes.ts";
import { END_UPDATE } from "../../lib/terminal/sequences.ts";
import { pause } from "../../lib/wait.ts";
import { connectSocket } from "../../lib/wire/socket.ts";
import { relaykit, Trial } from "./contenders.ts";
import { type Figures, medians, quantile } from "./figures.ts";
import { FLOODS, writeFlood } from "./floods.ts";
import { OuterTerminal } from "./outer_terminal.ts";
import { echoes } from "./side_by_side.ts";

const REPEATS = 5;
const OUTAGE_MS = 2000;

export function sessionFigures(exe: string[], rounds: number, scratch: string): Promise<Figures> {
  const history = writeFlood(join(scratch, "history"), FLOODS.coloured, 10_040);
  const flood = writeFlood(join(scratch, "flood"), FLOODS.coloured, 1000, 64 << 20);
  const empty = join(scratch, "empty.js");
  Deno.writeTextFileSync(empty, "Deno.stdout.writeSync(new Uint8Array([33]));");
  return medians(rounds, async () => {
    const [healthy, mixed] = [await viewed(exe, flood, 0), await viewed(exe, flood, 16)];
    return {
      ...await starts(exe, empty),
      ...await lateAttach(exe, history, empty),
      "flood with 16 viewers s": healthy.seconds,
      "flood with 16 more stalled s": mixed.seconds,
      "stalled / healthy": mixed.seconds / healthy.seconds,
      "peak with 32 viewers MB": mixed.peak,
      ...await idleAndRecovery(exe),
    };
  });
}

/** The milliseconds from a terminal's launch to each of `tokens` in turn. */
async function timesToSee(launched: OuterTerminal, ...tokens: string[]): Promise<number[]> {
  await using terminal = launched;
  return tokens.map((token) => {
    if (!terminal.sees(token, 20_000)) throw new Error("the terminal stayed empty");
    return performance.now() - terminal.launchedAt;
  });
}

function emptyProgramMs(empty: string): Promise<number[]> {
  return timesToSee(new OuterTerminal([Deno.execPath(), "run", empty], Deno.env.toObject()), "!");
}

/** `Trial.start` fails unless the hosted program has run. */
async function starts(exe: string[], empty: string): Promise<Figures> {
  return await medians(REPEATS, async () => {
    await using trial = new Trial(relaykit(exe));
    const [[emptyMs], ms] = [await emptyProgramMs(empty), await trial.start()];
    return { "start ms": ms, "start / empty Deno program": ms / emptyMs };
  });
}

function viewer(trial: Trial): AsyncDisposable {
  const args = [
    "-c",
    'echo HELLO view | exec socat -t 999 -b 65536 - "UNIX-CONNECT:$0"',
    `${trial.dir}/s`,
  ];
  const socat = new Deno.Command("sh", { args, stdout: "null" }).spawn();
  // It leaves when the host does.
  return { [Symbol.asyncDispose]: async () => void await trial.endHost().then(() => socat.status) };
}

async function lateAttach(exe: string[], history: string, empty: string): Promise<Figures> {
  await using trial = new Trial(relaykit(exe));
  await trial.start();
  await using driver = trial.attach();
  driver.untilAnswered();
  trial.useFlood(history);
  driver.time("f", "FLOODEND");
  driver.drain(1000);
  const times = await medians(REPEATS, async () => {
    const [start] = await emptyProgramMs(empty);
    const [screen, history] = await timesToSee(trial.attach(), END_UPDATE, END_UPDATE);
    return {
      "empty Deno program ms": start,
      "first paint ms": screen,
      "with all history ms": history,
    };
  });
  await using viewers = new AsyncDisposableStack();
  const during = Array.from({ length: 10 }, () => (viewers.use(viewer(trial)), echoes(driver, 20)))
    .flat();
  return {
    ...times,
    "first paint / empty Deno program": times["first paint ms"] / times["empty Deno program ms"],
    "echo p99 during snapshots ms": quantile(during, 0.99),
  };
}

/** How long the child takes over a flood with 16 viewers that read and `stalled` that do not. */
async function viewed(
  exe: string[],
  flood: string,
  stalled: number,
): Promise<{ seconds: number; peak: number }> {
  await using trial = new Trial(relaykit(exe));
  await trial.start();
  trial.useFlood(flood);
  await using viewers = new AsyncDisposableStack();
  for (let i = 0; i < 16; i++) viewers.use(viewer(trial));
  for (let i = 0; i < stalled; i++) {
    await viewers.use(await connectSocket(`${trial.dir}/s`)).write(encode("HELLO view\n"));
  }
  await pause(300);
  const typist = await connectSocket(`${trial.dir}/s`);
  await typist.write(encode("HELLO drive\nf"));
  typist.close();
  return { seconds: await trial.note("seconds"), peak: trial.memory("VmHWM") };
}

async function idleAndRecovery(exe: string[]): Promise<Figures> {
  await using trial = new Trial(relaykit(exe));
  await trial.start();
  await pause(1000);
  const before = trial.cpu();
  await pause(3000);
  const idle = (trial.cpu() - before) / 3;

  await using terminal = trial.attach();
  terminal.untilAnswered();
  await trial.endHost();
  terminal.drain(OUTAGE_MS);
  // Counted from the launch of the new host, so its own start is included.
  const returnedAt = performance.now();
  await trial.start();
  if (!terminal.sees("recovered", 20_000)) throw new Error("the client did not recover");
  return {
    "idle CPU ms per s": idle,
    "back after the host's return ms": performance.now() - returnedAt,
  };
}
