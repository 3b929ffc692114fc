/** How soon a typed character shows, through a real `ssh` at a round trip of 150 ms. */
import { join } from "node:path";
import { decode, encode } from "../../lib/bytes.ts";
import { Pty } from "../../lib/terminal/pty.ts";
import { pause, pollUntil, within } from "../../lib/wait.ts";
import { Sshd } from "../../tests/ssh/sshd.ts";
import { type Figures, quantile } from "./figures.ts";

const ROUND_TRIP_MS = 150;
const KEYS = 60;
/** The link is measured, and the line is seen to echo, during these. */
const WARM_UP_KEYS = 10;
const DEADLINE_MS = 30_000;

export async function remoteFigures(exe: string[]): Promise<Figures> {
  await using cleanUp = new AsyncDisposableStack();
  const dir = cleanUp.adopt(
    Deno.makeTempDirSync({ dir: "/tmp", prefix: "bench-" }),
    (dir) => Deno.removeSync(dir, { recursive: true }),
  );
  const shared = { RELAYKIT_DATA_DIR: join(dir, "data"), XDG_CACHE_HOME: join(dir, "cache") };
  const sshd = cleanUp.use(await Sshd.start(dir, exe, shared));
  sshd.proxy.roundTripMs = ROUND_TRIP_MS;
  const env = { ...shared, PATH: sshd.path, HOME: dir, TERM: "xterm-256color" };
  const run = (...args: string[]): Promise<unknown> =>
    new Deno.Command(exe[0], { args: [...exe.slice(1), ...args], env }).output();

  const figures: Figures = {};
  for (const [name, predict] of [["predicted", "auto"], ["unpredicted", "never"]]) {
    await run("sidechannel", "serve", "--name", name, "--detach", "--", "cat");
    cleanUp.defer(async () => void await run("stop", name));
    const attach = [...exe, "attach", name, "--mode=drive", "--ssh=far", `--predict=${predict}`];
    const times = await echoTimes(attach, env);
    figures[`${name} echo p50 ms`] = quantile(times, 0.5);
    figures[`${name} echo p95 ms`] = quantile(times, 0.95);
  }
  return figures;
}

/** Types one key at a time, and times each until the terminal is first sent it. */
async function echoTimes(command: string[], env: Record<string, string>): Promise<number[]> {
  let output = "";
  let seen = Promise.withResolvers<number>();
  const onOutput = (bytes: Uint8Array): void => {
    if ((output += decode(bytes)).includes("z")) seen.resolve(performance.now());
  };
  const pty = new Pty({ command, env, cwd: env.HOME, size: { cols: 120, rows: 40 }, onOutput });
  try {
    if (!await pollUntil(() => output.includes("d detaches"), DEADLINE_MS)) {
      throw new Error(`the attach did not start: ${output}`);
    }
    const times: number[] = [];
    while (times.length < WARM_UP_KEYS + KEYS) {
      [output, seen] = ["", Promise.withResolvers()];
      const typedAt = performance.now();
      pty.write(encode("z"));
      const shownAt = await within(DEADLINE_MS, seen.promise);
      if (shownAt === undefined) throw new Error("a key never showed");
      times.push(shownAt - typedAt);
      // The real echo must have come, or it would pass for the next key's prediction.
      await pause(Math.max(typedAt + 1.5 * ROUND_TRIP_MS - performance.now(), 0));
    }
    return times.slice(WARM_UP_KEYS);
  } finally {
    await pty.end();
  }
}
