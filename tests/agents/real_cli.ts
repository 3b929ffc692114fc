/** A sandbox in which relaykit runs one real CLI. */
import { readdirSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { join } from "node:path";
import { AgentClient } from "../agent/client.ts";
import { runCleared } from "../support/run_cleared.ts";
import { Sandbox } from "../support/sandbox.ts";
import type { CliName } from "./clis.ts";
import { rig } from "./rig.ts";

/** The sandbox has the rig's environment, and `options` runs a command in the rig's project. */
export async function realCli(name: CliName, { trusted = true } = {}) {
  const box = new Sandbox();
  const { env, cwd, home, model } = await rig(name, box.dir, { trusted });
  Object.assign(box.env, env);
  const options = { cwd, ms: 120_000 };
  const connect = async () => box.use(await AgentClient.connect(box.sessionDir(name)));
  return {
    name,
    box,
    cwd,
    home,
    model,
    options,
    connect,
    /** Starts the session, which has the CLI's name, and connects to it. */
    async serve(...flags: string[]): Promise<AgentClient> {
      const serve = ["sidechannel", "serve", "--detach", "--name", name, "--agent", name, ...flags];
      const { code, stderr } = await box.run(serve, options);
      if (code !== 0) throw new Error(stderr);
      return await connect();
    },
    /** Kills the session's host, and with it the CLI. */
    async crash(): Promise<void> {
      await box.killHost(name);
      // Kilo may have died holding a lock of its own, and would then wait a minute for it.
      rmSync(join(home, ".local/state/kilo/locks"), { recursive: true, force: true });
    },
    /** What the model was last asked. */
    asked: (): string => model.requests.at(-1)?.prompt ?? "",
    async [Symbol.asyncDispose]() {
      await box[Symbol.asyncDispose]();
      await model[Symbol.asyncDispose]();
    },
  };
}

/** The command lines of the live processes that work in `dir` or were started from it. */
export function processesIn(dir: string): string[] {
  return readdirSync("/proc").filter((pid) => /^\d+$/.test(pid)).flatMap((pid) => {
    try {
      const places = [readlinkSync(`/proc/${pid}/cwd`), readlinkSync(`/proc/${pid}/exe`)];
      if (!places.some((place) => place.startsWith(dir))) return [];
      return [readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ")];
    } catch {
      return []; // It has ended, or is another user's.
    }
  });
}

/** Gives the rig's project a first commit. Returns a function that runs Git there. */
export function makeRepository(cwd: string): (...args: string[]) => void {
  const git = (...args: string[]): void => {
    const env = { PATH: "/usr/bin:/bin", GIT_CONFIG_NOSYSTEM: "1" };
    const user = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
    runCleared(["git", ...user, ...args], { cwd, env });
  };
  git("init");
  git("commit", "--allow-empty", "--message=First");
  return git;
}
