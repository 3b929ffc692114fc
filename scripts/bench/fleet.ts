/** What history costs, and how a fleet of 50 sessions feels. */
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { decode } from "../../lib/bytes.ts";
import { openSessions } from "../../mod.ts";
import { type Figures, quantile } from "./figures.ts";
import { OuterTerminal } from "./outer_terminal.ts";

const TURNS = 10_000, RUNS = 500, SESSIONS = 50;
const IDLE_MS = 20_000;
const REPL = [
  "--prompt-pattern",
  "> $",
  "--",
  "sh",
  "-c",
  'while printf "> "; read -r l; do echo "got $l"; done',
];

/** relaykit, on one data directory. Disposing of it stops its sessions. */
export class Relaykit implements AsyncDisposable {
  constructor(readonly exe: string[], readonly dataDir: string) {
    Deno.mkdirSync(dataDir);
  }

  /** Runs a command, which must print `expected`. Gives its milliseconds. */
  async time(expected: RegExp, ...args: string[]): Promise<number> {
    const start = performance.now();
    const { success, stdout, stderr } = await new Deno.Command(this.exe[0], {
      args: [...this.exe.slice(1), ...args],
      cwd: this.dataDir,
      env: { RELAYKIT_DATA_DIR: this.dataDir },
    }).output();
    if (success && expected.test(decode(stdout))) return performance.now() - start;
    throw new Error(`${args.join(" ")} printed: ${decode(stdout)}${decode(stderr)}`);
  }

  async serve(name: string): Promise<void> {
    await this.time(/^/, "sidechannel", "serve", "--detach", "--name", name, ...REPL);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.time(/^/, "stop", "--all");
  }
}

/** The history is one real turn and one real run, copied. Making each anew would take an hour. */
export async function historyFigures(
  exe: string[],
  rounds: number,
  scratch: string,
): Promise<Figures> {
  await using fresh = new Relaykit(exe, join(scratch, "fresh"));
  await using old = new Relaykit(exe, join(scratch, "old"));
  for (const each of [fresh, old]) {
    await each.serve("a");
    await each.time(/^got first/, "send", "a", "first", "--id", "turn-0", "--wait");
  }
  await repeatTurn(old);
  const steps = [{ id: "say", type: "agent", cli: "/bin/echo", instruction: "hello" }];
  const flow = join(scratch, "flow.json");
  Deno.writeTextFileSync(flow, JSON.stringify({ version: "0.1.0", steps }));
  await old.time(/^/, "flows", "run", flow, "--run-id", "run-0");
  const runs = join(old.dataDir, "runs");
  for (let run = 1; run < RUNS; run++) {
    cpSync(join(runs, "run-0"), join(runs, `run-${run}`), { recursive: true });
  }
  const firstLs = await old.time(/^a /m, "ls");

  const pairs = async (
    measure: (each: Relaykit, round: number) => Promise<number>,
  ): Promise<number[]> => {
    const times: number[][] = [];
    for (let round = 0; round < 5 * rounds; round++) {
      times.push([await measure(fresh, round), await measure(old, round)]);
    }
    return [0, 1].map((side) => quantile(times.map((pair) => pair[side]), 0.5));
  };
  const send = await pairs((each, round) =>
    each.time(new RegExp(`^got ${round}\n`), "send", "a", `${round}`, "--wait")
  );
  const ls = await pairs((each) => each.time(/^a /m, "ls"));
  return {
    "send --wait ms": send[0],
    "send --wait after 10,000 turns / none": send[1] / send[0],
    "ls ms": ls[0],
    "ls beside 500 runs / none": ls[1] / ls[0],
    "first ls after 500 new runs ms": firstLs,
  };
}

/** Gives the session `a` the log and the inbox of many turns like its first. */
async function repeatTurn(relaykit: Relaykit): Promise<void> {
  const dir = join(relaykit.dataDir, "sessions/a");
  const log = join(dir, "turns.jsonl");
  const turn = Deno.readTextFileSync(log).split("\n").filter((line) => line.includes('"turn-0"'))
    .join("\n");
  const copies = Array.from(
    { length: TURNS - 1 },
    (_, n) => `${turn.replaceAll("turn-0", `turn-${n + 1}`)}\n`,
  );
  Deno.writeTextFileSync(log, copies.join(""), { append: true });
  using inbox = new (await import("node:sqlite")).DatabaseSync(join(dir, "inbox.db"));
  inbox.exec(`PRAGMA busy_timeout = 5000;
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${TURNS - 1})
    INSERT INTO messages SELECT NULL, 'turn-' || i, 'delivered', x'', digest, queued_at FROM n, messages`);
  await relaykit.time(new RegExp(`"turn":"turn-${TURNS - 1}"`), "log", "a", "--json", "--last");
}

export async function fleetFigures(
  exe: string[],
  rounds: number,
  scratch: string,
): Promise<Figures> {
  await using relaykit = new Relaykit(exe, join(scratch, "fleet"));
  const names = Array.from({ length: SESSIONS }, (_, n) => `s${`${n}`.padStart(2, "0")}`);
  const sessions = await openSessions({ dataDir: relaykit.dataDir });
  const greetings = [];
  for (const name of names) {
    await relaykit.serve(name);
    greetings.push(await (await sessions.open(name)).prompt("hello"));
  }
  for (const turn of greetings) await turn.ended;
  const listings = [];
  for (let round = 0; round < 5 * rounds; round++) {
    listings.push(
      await relaykit.time(new RegExp(`^.*\n(.* idle .*got hello\n){${SESSIONS}}$`), "ls"),
    );
  }

  const pidFile = join(scratch, "top.pid");
  const command = ["sh", "-c", 'echo $$ >"$0"; exec "$@"', pidFile, ...exe, "top"];
  await using top = new OuterTerminal(command, {
    ...Deno.env.toObject(),
    RELAYKIT_DATA_DIR: relaykit.dataDir,
  });
  if (!top.sees(`${SESSIONS} idle`, 20_000)) throw new Error("top never showed the sessions");
  top.drain(3000);
  const pid = Number(Deno.readTextFileSync(pidFile));
  const before = cpuMs(pid);
  top.drain(IDLE_MS);
  const idle = (cpuMs(pid) - before) / IDLE_MS;

  const delays = [];
  for (let round = 0; round < 5 * rounds; round++) {
    // The first is selected, and its preview would show the reply too.
    const turn = await (await sessions.open(names[1 + round % 10])).prompt(`round-${round}`);
    if (!top.sees(`got round-${round}`, 20_000)) throw new Error("top never showed the reply");
    const shownAt = Date.now();
    delays.push(shownAt - (await turn.ended).at);
  }
  return {
    "ls of 50 sessions ms": quantile(listings, 0.5),
    "change shown in top, median ms": quantile(delays, 0.5),
    "change shown in top, max ms": Math.max(...delays),
    "idle top, % of a core": 100 * idle,
  };
}

/** The time that a process and all its threads have run, at Linux's 100 ticks a second. */
function cpuMs(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return 10 * (Number(fields[11]) + Number(fields[12]));
}
