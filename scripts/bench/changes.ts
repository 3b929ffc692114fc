/** What checkpoints cost in time and disk, and how `diff`, `log` and `blame` bear a long history. */
import { join } from "node:path";
import { decode } from "../../lib/bytes.ts";
import { compareCheckpoints } from "../../lib/checkpoints/compare.ts";
import { Recorder } from "../../lib/checkpoints/recorder.ts";
import type { Checkpoint } from "../../lib/protocol/checkpoint.ts";
import { writeRecord } from "../../lib/store/record.ts";
import { TurnLog } from "../../lib/store/turn_log.ts";
import { type Figures, quantile } from "./figures.ts";

const FILES = 100_000, FILES_PER_DIRECTORY = 50;
const TURNS = 20_000;
const BLAMED = { lines: 5000, turns: 2000 };
const GIT = "git -c user.name=Bench -c user.email=bench@example.com -c gc.auto=0";

/** A repository and a data directory beside it. */
class Project {
  readonly top: string;
  readonly dataDir: string;

  constructor(root: string, readonly exe: string[]) {
    [this.top, this.dataDir] = [join(root, "checkout"), join(root, "data")];
    Deno.mkdirSync(this.top, { recursive: true });
  }

  /** Runs a command, which must print `expected`. */
  async run([program, ...args]: string[], expected = /^/): Promise<string> {
    const env = { RELAYKIT_DATA_DIR: this.dataDir };
    const output = await new Deno.Command(program, { args, cwd: this.top, env }).output();
    const printed = decode(output.stdout);
    if (output.success && expected.test(printed)) return printed;
    throw new Error(`${args.join(" ")} printed: ${printed.slice(0, 999)}${decode(output.stderr)}`);
  }

  sh(script: string): Promise<string> {
    return this.run(["sh", "-ec", script]);
  }

  relaykit(expected: RegExp, ...args: string[]): Promise<string> {
    return this.run([...this.exe, ...args], expected);
  }

  recorder(name: string): Recorder {
    const sessionDir = join(this.dataDir, "sessions", name);
    Deno.mkdirSync(sessionDir, { recursive: true });
    return new Recorder({ dataDir: this.dataDir, sessionDir, top: this.top });
  }

  async megabytes(): Promise<number> {
    return parseInt(await this.run(["du", "-sk", this.dataDir])) / 1024;
  }

  /** Makes the session of `recorder`, and gives a function that logs a turn as its host would. */
  turnLogger({ place: { sessionDir } }: Recorder): (before: Checkpoint, after: Checkpoint) => void {
    const common = { command: ["agent"], cwd: this.top };
    const record = { id: "a", name: "a", epoch: 1, socket: "", agent: "claude", step: false };
    writeRecord(sessionDir, { ...common, ...record, startedAt: Date.now() });
    const log = new TurnLog(sessionDir, { ...common, session: "a", agent: {} }, false);
    let number = 0;
    return (before, after) => {
      const turn = `turn-${++number}`;
      const stamp = { number, directory: this.top };
      log.append({ type: "prompt", turn, text: `prompt ${number}`, by: "caller" }, stamp);
      log.append({ type: "checkpoint", moment: "before", turn, checkpoint: before });
      log.append({ type: "turn", turn, state: "submitted" });
      log.append({ type: "end", turn, result: "finished", reply: "Done.", source: "exact" });
      log.append({ type: "checkpoint", moment: "after", turn, checkpoint: after });
    };
  }
}

/** The median milliseconds of each task. They take turns, so that a busy machine slows all alike. */
async function interleaved(
  rounds: number,
  ...tasks: ((round: number) => Promise<unknown>)[]
): Promise<number[]> {
  const times = tasks.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [at, task] of tasks.entries()) {
      const start = performance.now();
      await task(round);
      times[at].push(performance.now() - start);
    }
  }
  return times.map((each) => quantile(each, 0.5));
}

async function take(recorder: Recorder): Promise<Checkpoint> {
  const checkpoint = await recorder.take();
  if (checkpoint.error) throw new Error(checkpoint.error);
  return checkpoint;
}

/** Throws unless exactly `count` files differ between two checkpoints. */
async function expectFiles(
  { place }: Recorder,
  [before, after]: Checkpoint[],
  count: number,
): Promise<void> {
  const { files } = await compareCheckpoints(place, before, after, { form: "none" });
  if (files.length !== count) throw new Error(`${files.length} files changed, and not ${count}`);
}

async function largeCheckout(project: Project, rounds: number): Promise<Figures> {
  const pathOf = (n: number): string => {
    const directory = Math.floor(n / FILES_PER_DIRECTORY);
    return join(project.top, `package-${directory % 40}/module-${directory}/file-${n}.ts`);
  };
  for (let n = 0; n < FILES; n++) {
    if (n % FILES_PER_DIRECTORY === 0) Deno.mkdirSync(join(pathOf(n), ".."), { recursive: true });
    Deno.writeTextFileSync(pathOf(n), `export const n = ${n};\n`);
  }
  await project.sh(`git init -q; git -c core.bigFileThreshold=1 add .; ${GIT} commit -qm first`);
  await using recorder = project.recorder("a");
  let first: Checkpoint;
  const [firstMs] = await interleaved(1, async () => first = await take(recorder));
  const [status, unchanged, changed] = await interleaved(
    rounds,
    () => project.run(["git", "status", "--porcelain"]),
    () => take(recorder),
    (round) => {
      for (const path of [pathOf(round * 997), `${pathOf(round)}.new`]) {
        Deno.writeTextFileSync(path, `changed ${path}\n`);
      }
      return take(recorder);
    },
  );
  await expectFiles(recorder, [first!, await take(recorder)], 2 * rounds);
  return {
    "first checkpoint of 100,000 files ms": firstMs,
    "git status ms": status,
    "checkpoint, no change / git status": unchanged / status,
    "checkpoint, two changes / git status": changed / status,
  };
}

async function longHistory([short, long]: Project[], rounds: number): Promise<Figures> {
  for (const [project, turns] of [[short, 10], [long, TURNS]] as const) {
    await project.sh("git init -q");
    await using recorder = project.recorder("a");
    const before = await take(recorder);
    await project.sh("echo new >made");
    const after = await take(recorder);
    const logTurn = project.turnLogger(recorder);
    for (let turn = 0; turn < turns; turn++) logTurn(before, after);
  }
  const diff = (project: Project, turn: number) => () =>
    project.relaykit(new RegExp(`> prompt ${turn}\n[^]*\\+new`), "diff", "a", "--turn", `${turn}`);
  const log = (project: Project, turn: number) => () =>
    project.relaykit(new RegExp(`> prompt ${turn}\nDone`), "log", "a", "--last");
  const times = await interleaved(
    rounds,
    ...[diff(short, 7), diff(long, TURNS * 0.7), log(short, 10), log(long, TURNS)],
  );
  return {
    "diff --turn ms": times[0],
    "diff --turn, 20,000 turns / 10": times[1] / times[0],
    "log --last, 20,000 turns / 10": times[3] / times[2],
  };
}

async function diskUse([pictures, growing]: Project[]): Promise<Figures> {
  await pictures.sh(
    "git init -q; for n in $(seq 100); do head -c 3009413 /dev/urandom >$n.jpg; done",
  );
  for (const name of ["a", "b"]) {
    await using recorder = pictures.recorder(name);
    await take(recorder);
  }
  await growing.sh("git init -q; head -c 1550000 /dev/urandom | base64 >data");
  await using recorder = growing.recorder("a");
  const checkpoints = [await take(recorder)];
  let most = 0;
  for (let turn = 0; turn < 100; turn++) {
    await growing.sh(`echo ${turn} >>data`);
    checkpoints.push(await take(recorder));
    await recorder.settled();
    most = Math.max(most, await growing.megabytes());
  }
  await expectFiles(recorder, checkpoints.slice(50), 1);
  return {
    "287 MB of pictures, two sessions MB": await pictures.megabytes(),
    "100 turns on a 2 MB file, at most MB": most,
  };
}

/** Each turn rewrites two lines, and commits them. Then all is squashed into one commit. */
async function blame(project: Project, rounds: number): Promise<Figures> {
  const lines = Array.from({ length: BLAMED.lines }, (_, n) => `const line${n} = "as it was";\n`);
  const save = (): void => Deno.writeTextFileSync(join(project.top, "code"), lines.join(""));
  save();
  await project.sh(`git init -q; git add .; ${GIT} commit -qm first; git tag start`);
  await using recorder = project.recorder("a");
  const logTurn = project.turnLogger(recorder);
  let before = await take(recorder);
  for (let turn = 1; turn <= BLAMED.turns; turn++) {
    for (const n of [2 * turn, 2 * turn + 1]) lines[n * 7 % lines.length] = `// ${n} by ${turn};\n`;
    save();
    const after = await take(recorder);
    logTurn(before, after);
    await project.sh(`${GIT} commit -qam turn`);
    before = after;
  }
  await recorder.settled();
  await project.sh("git gc -q");
  const measure = (): Promise<number[]> =>
    interleaved(
      rounds,
      () => project.run(["git", "blame", "code"]).then(() => project.relaykit(/^a /m, "ls")),
      async () => {
        const printed = await project.relaykit(/^/, "blame", "code");
        const right = printed.match(/^a +turn (\d+) .* by \1;$/gm)?.length;
        if (right !== 2 * BLAMED.turns) throw new Error(`${right} lines have their turn`);
      },
    );
  const committed = await measure();
  await project.sh(`git reset -q --soft start; ${GIT} commit -qm squashed`);
  return {
    "blame, 2,000 turns ms": committed[1],
    "blame / git blame and ls": committed[1] / committed[0],
    "blame, squashed into one commit ms": (await measure())[1],
  };
}

export async function changeFigures(
  exe: string[],
  rounds: number,
  scratch: string,
): Promise<Figures> {
  const project = (name: string): Project => new Project(join(scratch, name), exe);
  return {
    ...await largeCheckout(project("large"), 5 * rounds),
    ...await longHistory(["short", "long"].map(project), 5 * rounds),
    ...await diskUse(["pictures", "growing"].map(project)),
    ...await blame(project("blamed"), rounds),
  };
}
