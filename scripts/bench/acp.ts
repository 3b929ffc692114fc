/** How soon `relaykit acp` answers an editor, and how soon its agent is gone after the editor. */
import { TextLineStream } from "@std/streams/text-line-stream";
import { join } from "node:path";
import { isHostAlive } from "../../lib/store/lock.ts";
import { pollUntil } from "../../lib/wait.ts";

const STARTS = 21;
const GIVE_UP_MS = 30_000;
/** A REPL that ignores every signal that it can, so that ending it takes the longest. */
const STUBBORN = `trap '' HUP INT TERM; while printf 'ready> '; read -r _ || sleep 600; do :; done`;

interface Server {
  readonly process: Deno.ChildProcess;
  call(method: string, params: object): Promise<Record<string, string>>;
  hangUp(): Promise<void>;
}

function start([program, ...prefix]: string[], dir: string, args: string[]): Server {
  const process = new Deno.Command(program, {
    args: [...prefix, "acp", "--data-dir", dir, ...args],
    env: { XDG_CONFIG_HOME: dir },
    stdin: "piped",
    stdout: "piped",
  }).spawn();
  const input = process.stdin.getWriter();
  const lines = process.stdout.pipeThrough(new TextDecoderStream())
    .pipeThrough(new TextLineStream()).getReader();
  return {
    process,
    async call(method, params): Promise<Record<string, string>> {
      const request = JSON.stringify({ jsonrpc: "2.0", id: method, method, params });
      await input.write(new TextEncoder().encode(`${request}\n`));
      for (let line; (line = (await lines.read()).value);) {
        const { id, result, error } = JSON.parse(line);
        if (error) throw new Error(`${method} failed: ${error.message}`);
        if (id === method) return result;
      }
      throw new Error(`relaykit acp exited before it answered ${method}`);
    },
    async hangUp(): Promise<void> {
      await Promise.all([input.close(), process.status]);
      await lines.cancel();
    },
  };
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

async function sessionMs(exe: string[], dir: string): Promise<{ open: number; end: number }> {
  const server = start(exe, dir, ["--prompt-pattern", "ready> $", "--", "sh", "-c", STUBBORN]);
  await server.call("initialize", { protocolVersion: 1 });
  const began = performance.now();
  const { sessionId } = await server.call("session/new", { cwd: dir, mcpServers: [] });
  const open = performance.now() - began;
  await server.call("session/prompt", { sessionId, prompt: [{ type: "text", text: "ready?" }] });
  const end = await timed(async () => {
    server.process.kill("SIGKILL");
    // A host keeps its lock until the last of its child's processes is gone.
    const gone = await pollUntil(() => !isHostAlive(join(dir, "sessions", sessionId)), GIVE_UP_MS);
    if (!gone) throw new Error("the agent outlived relaykit acp");
  });
  await server.hangUp();
  return { open, end };
}

/** `exe` is the command that starts relaykit. All figures are in milliseconds. */
export async function acpFigures(exe: string[]): Promise<Record<string, number>> {
  const dir = await Deno.makeTempDir({ prefix: "rk-bench-" });
  try {
    // The first start unpacks the build, and the second finds the code cache filled.
    await initializeMs(exe, dir);
    const starts: number[] = [];
    while (starts.length < STARTS) starts.push(await initializeMs(exe, dir));
    starts.sort((a, b) => a - b);
    const { open, end } = await sessionMs(exe, dir);
    return {
      initializeMedianMs: starts[STARTS >> 1],
      initializeWorstMs: starts[STARTS - 1],
      sessionNewMs: open,
      stubbornAgentGoneMs: end,
    };
  } finally {
    await Deno.remove(dir, { recursive: true });
  }
}
