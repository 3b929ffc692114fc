/** How soon a client hears of a turn's end, with each real CLI and the mock model. */
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { fileURLToPath } from "node:url";
import { parseLine } from "../../lib/agent/clis/continue/log.ts";
import { decode } from "../../lib/bytes.ts";
import { sessionDir } from "../../lib/store/layout.ts";
import { stopSession } from "../../lib/store/stop.ts";
import { AgentClient } from "../../tests/agent/client.ts";
import type { CliName } from "../../tests/agents/clis.ts";
import { installed } from "../../tests/agents/install.ts";
import { onLoopback } from "../../tests/agents/loopback.ts";
import { type Rig, rig } from "../../tests/agents/rig.ts";

type Measured = Exclude<CliName, "kilo" | "pi" | "kimi">;

const TURNS = 20;

function lastRecord(file: string, marker: string): number {
  const line = Deno.readTextFileSync(file).split("\n").findLast((line) => line.includes(marker));
  return Date.parse(JSON.parse(line!).timestamp);
}

/** When each CLI said that its last turn was over, by the time in its own record. */
const SIGNALLED: Record<Measured, (rig: Rig, transcript: string) => number> = {
  claude: ({ home }) => Deno.statSync(join(home, "own-hook")).mtime!.getTime(),
  codex: (_, rollout) => lastRecord(rollout, '"task_complete"'),
  gemini: (_, transcript) => lastRecord(transcript, '"type":"gemini"'),
  opencode({ home }) {
    const path = join(home, ".local/share/opencode/opencode.db");
    using database = new DatabaseSync(path, { readOnly: true });
    const query = "SELECT max(json_extract(data, '$.time.completed')) at FROM message";
    return Number(database.prepare(query).get()!.at);
  },
  copilot: (_, events) => lastRecord(events, '"hook.start"'),
  qwen: ({ home }) => Deno.statSync(join(home, "own-hook")).mtime!.getTime(),
  continue(_, log) {
    const lines = Deno.readTextFileSync(log).split("\n");
    return parseLine(lines.findLast((line) => line.includes("streamChatResponse complete"))!)!.at;
  },
};

const MEASURED = Object.keys(SIGNALLED) as Measured[];

/** The delay of each turn after a first one, in milliseconds and in ascending order. */
async function delays(name: Measured, root: string, [program, ...prefix]: string[]) {
  await using cli = await rig(name, root);
  const { denoDir } = JSON.parse(decode(
    new Deno.Command(Deno.execPath(), { args: ["info", "--json"] }).outputSync().stdout,
  ));
  const serve = ["sidechannel", "serve", "--detach", "--name", name, "--agent", name];
  const { success, stderr } = await new Deno.Command(program, {
    args: [...prefix, ...serve, "--data-dir", root],
    cwd: cli.cwd,
    clearEnv: true,
    env: { ...cli.env, DENO_DIR: denoDir },
  }).output();
  if (!success) throw new Error(decode(stderr));
  const dir = sessionDir(root, name);
  await using _stop = { [Symbol.asyncDispose]: async () => void await stopSession(dir) };
  await using client = await AgentClient.connect(dir);
  await client.turn("mock-say warm");
  client.ask({ type: "explain" });
  const { facts } = await client.first("explanation");
  const measured: number[] = [];
  while (measured.length < TURNS) {
    const end = await client.turn(`mock-say ${measured.length}`);
    if (end.source !== "exact") throw new Error(`${name} gave no exact reply`);
    await client.idle();
    measured.push(client.arrivals.get(end)! - SIGNALLED[name](cli, facts.evidence));
  }
  return measured.sort((a, b) => a - b);
}

/**
 * `turn_end_CLI_median_ms` and `turn_end_CLI_max_ms` for each CLI, over 20 turns. `exe` is the
 * command that starts relaykit. It installs the CLIs as `deno task test:agents` does.
 */
export async function turnFigures(exe: string[]): Promise<Record<string, number>> {
  await Promise.all(MEASURED.map(installed));
  const self = ["run", "-A", fileURLToPath(import.meta.url), ...exe];
  const { success, stdout } = await onLoopback(self, { stderr: "inherit" }).output();
  if (!success) throw new Error("the turns of the real CLIs could not be measured");
  return JSON.parse(decode(stdout));
}

if (import.meta.main) {
  const figures: Record<string, number> = {};
  for (const name of MEASURED) {
    const root = await Deno.makeTempDir();
    const sorted = await delays(name, root, Deno.args)
      .finally(() => Deno.remove(root, { recursive: true }));
    figures[`turn_end_${name}_median_ms`] = sorted[TURNS / 2];
    figures[`turn_end_${name}_max_ms`] = sorted[TURNS - 1];
  }
  console.log(JSON.stringify(figures));
}
