/** From an editor's prompt to the first words of the reply: relaykit beside the native adapters. */
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { decode } from "../../lib/bytes.ts";
import { pause } from "../../lib/wait.ts";
import { installed } from "../../tests/agents/install.ts";
import { onLoopback } from "../../tests/agents/loopback.ts";
import { replyTo } from "../../tests/agents/mock_model.ts";
import {
  NATIVE_NAMES,
  nativeAdapter,
  type NativeName,
} from "../../tests/agents/native_adapters.ts";
import { rig } from "../../tests/agents/rig.ts";
import { AcpPeer } from "./acp_peer.ts";
import { type Figures, quantile } from "./figures.ts";

const WARM_UP_TURNS = 3;
const TURNS = 41;
/** What a CLI still does after a turn must not be charged to the other one's next. */
const REST_MS = 400;

/** Runs a turn that replies with `word`, and gives the milliseconds until its first chunk. */
type TimedTurn = (word: string) => Promise<number>;

/** Opens a session of `command` in a rig of its own, which lasts as long as `cleanUp`. */
async function open(
  cleanUp: AsyncDisposableStack,
  name: NativeName,
  { command, env }: { command: string[]; env: Record<string, string> },
): Promise<TimedTurn> {
  const root = await Deno.makeTempDir({ prefix: "bench-" });
  cleanUp.defer(() => Deno.remove(root, { recursive: true }));
  const cli = cleanUp.use(await rig(name, root));
  const peer = new AcpPeer(command, {
    cwd: cli.cwd,
    clearEnv: true,
    env: { ...cli.env, ...env, RELAYKIT_DATA_DIR: join(root, "data") },
    stderr: "null",
  });
  cleanUp.defer(() => peer.hangUp());
  await peer.call("initialize", { protocolVersion: 1, clientCapabilities: {} });
  const { sessionId } = await peer.call("session/new", { cwd: cli.cwd, mcpServers: [] });

  return async (word) => {
    const prompt = [{ type: "text", text: `mock-say ${word}` }];
    let reply = "";
    let firstAt = NaN;
    const sentAt = performance.now();
    const { stopReason } = await peer.call("session/prompt", { sessionId, prompt }, (text) => {
      if (reply === "") firstAt = performance.now();
      reply += text;
    });
    // The first prompt may be told that it waits for the CLI to start.
    const isRight = word === "0" ? reply.endsWith(replyTo(word)) : reply === replyTo(word);
    if (stopReason !== "end_turn" || !isRight) {
      throw new Error(`${command.join(" ")} gave ${stopReason} after ${JSON.stringify(reply)}`);
    }
    await pause(REST_MS);
    return firstAt - sentAt;
  };
}

/** The two take turns, so that a change in the machine's speed falls on both. */
async function compare(name: NativeName, exe: string[]): Promise<Figures> {
  await using cleanUp = new AsyncDisposableStack();
  const nativeTurn = await open(cleanUp, name, await nativeAdapter(name));
  const ourTurn = await open(cleanUp, name, { command: [...exe, "acp", "--agent", name], env: {} });
  const nativeTimes: number[] = [];
  const ourTimes: number[] = [];
  for (let turn = 0; turn < WARM_UP_TURNS + TURNS; turn++) {
    nativeTimes.push(await nativeTurn(`${turn}`));
    ourTimes.push(await ourTurn(`${turn}`));
  }
  const native = quantile(nativeTimes.slice(WARM_UP_TURNS), 0.5);
  const ours = quantile(ourTimes.slice(WARM_UP_TURNS), 0.5);
  return {
    [`first chunk, ${name}: native ms`]: native,
    [`first chunk, ${name}: relaykit ms`]: ours,
    [`first chunk, ${name}: relaykit / native`]: ours / native,
  };
}

/** Medians of warm turns. It installs the CLIs as `deno task test:agents` does. */
export async function firstChunkFigures(exe: string[]): Promise<Figures> {
  await Promise.all([...NATIVE_NAMES, "claude-acp" as const].map(installed));
  const self = ["run", "-A", fileURLToPath(import.meta.url), ...exe];
  const { success, stdout } = await onLoopback(self, { stderr: "inherit" }).output();
  if (!success) throw new Error("the first chunks of the real CLIs could not be measured");
  return JSON.parse(decode(stdout));
}

if (import.meta.main) {
  const figures: Figures = {};
  for (const name of NATIVE_NAMES) Object.assign(figures, await compare(name, Deno.args));
  console.log(JSON.stringify(figures));
}
