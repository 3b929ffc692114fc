/** How soon `relaykit acp` answers an editor, and how soon its agent is gone after the editor. */
import { join } from "node:path";
import { isHostAlive } from "../../lib/store/lock.ts";
import { pollUntil } from "../../lib/wait.ts";
import { AcpPeer } from "./acp_peer.ts";
import { type Figures, medians, quantile } from "./figures.ts";
import { firstChunkFigures } from "./first_chunk.ts";

const STARTS = 21;
const SESSIONS = 7;
const GIVE_UP_MS = 30_000;
/** A REPL that ignores every signal that it can, so that ending it takes the longest. */
const STUBBORN = `trap '' HUP INT TERM; while printf 'ready> '; read -r _ || sleep 600; do :; done`;

function start(exe: string[], dir: string, args: string[]): AcpPeer {
  return new AcpPeer([...exe, "acp", "--data-dir", dir, ...args], {
    env: { XDG_CONFIG_HOME: dir },
  });
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** From spawn to the answer. No session is opened, so the profile's CLI is never started. */
async function initializeMs(exe: string[], dir: string): Promise<number> {
  const began = performance.now();
  const server = start(exe, dir, ["--agent", "claude"]);
  await server.call("initialize", { protocolVersion: 1 });
  const elapsed = performance.now() - began;
  await server.hangUp();
  return elapsed;
}

async function sessionFigures(exe: string[], dir: string): Promise<Figures> {
  const server = start(exe, dir, ["--prompt-pattern", "ready> $", "--", "sh", "-c", STUBBORN]);
  await server.call("initialize", { protocolVersion: 1 });
  const began = performance.now();
  const { sessionId } = await server.call("session/new", { cwd: dir, mcpServers: [] });
  const sessionNewMs = performance.now() - began;
  await server.call("session/prompt", { sessionId, prompt: [{ type: "text", text: "ready?" }] });
  const stubbornAgentGoneMs = await timed(async () => {
    server.process.kill("SIGKILL");
    // A host keeps its lock until the last of its child's processes is gone.
    const gone = await pollUntil(() => !isHostAlive(join(dir, "sessions", sessionId)), GIVE_UP_MS);
    if (!gone) throw new Error("the agent outlived relaykit acp");
  });
  await server.hangUp();
  return { sessionNewMs, stubbornAgentGoneMs };
}

/** `exe` is the command that starts relaykit. All figures are in milliseconds. */
export async function acpFigures(exe: string[]): Promise<Figures> {
  const dir = await Deno.makeTempDir({ prefix: "rk-bench-" });
  try {
    // The first start unpacks the build, and the second finds the code cache filled.
    await initializeMs(exe, dir);
    const starts: number[] = [];
    while (starts.length < STARTS) starts.push(await initializeMs(exe, dir));
    return {
      initializeMedianMs: quantile(starts, 0.5),
      initializeWorstMs: Math.max(...starts),
      ...await medians(SESSIONS, () => sessionFigures(exe, dir)),
      ...await firstChunkFigures(exe),
    };
  } finally {
    await Deno.remove(dir, { recursive: true });
  }
}
