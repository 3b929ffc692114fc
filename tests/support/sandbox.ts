/** A temporary home in which a test runs the executable, and which ends all that it started. */
import { assertEquals } from "@std/assert";
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { sessionDir } from "../../lib/store/layout.ts";
import { hostPid, isHostAlive, signalHost } from "../../lib/store/lock.ts";
import { awaitReaper } from "../../lib/store/reaper.ts";
import { selfCommand } from "../../lib/self.ts";
import { writeExecutable } from "./executable.ts";
import { Process } from "./process.ts";
import { Terminal } from "./terminal.ts";
import { until } from "./until.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** The command that starts relaykit: `RELAYKIT_EXE`, or else the source. */
export const RELAYKIT = Deno.env.get("RELAYKIT_EXE")
  ? [Deno.env.get("RELAYKIT_EXE")]
  : selfCommand();

const { stdout: info } = new Deno.Command(Deno.execPath(), { args: ["info", "--json"] })
  .outputSync();
const DENO_DIR = JSON.parse(new TextDecoder().decode(info)).denoDir;

export class Sandbox {
  #started = [];

  /** `dataDir` is relative to the sandbox. */
  constructor({ dataDir = "data", env = {} } = {}) {
    this.dir = Deno.realPathSync(Deno.makeTempDirSync({ dir: "/tmp", prefix: "rk-" }));
    this.dataDir = this.path(dataDir);
    this.env = {
      PATH: Deno.env.get("PATH"),
      HOME: this.dir,
      LANG: "C.UTF-8",
      TERM: "xterm-256color",
      SHELL: "/bin/sh",
      RELAYKIT_DATA_DIR: this.dataDir,
      // Shared, so that the portable build unpacks once and the source compiles once.
      XDG_CACHE_HOME: join(ROOT, ".cache/xdg"),
      DENO_DIR,
      DENO_NO_UPDATE_CHECK: "1",
      ...env,
    };
  }

  path(...parts) {
    return join(this.dir, ...parts);
  }

  /** Writes a file, and gives its path. */
  write(name, content, mode = 0o644) {
    Deno.mkdirSync(dirname(this.path(name)), { recursive: true });
    const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
    if (mode === 0o755) writeExecutable(this.path(name), bytes);
    else Deno.writeFileSync(this.path(name), bytes, { mode });
    return this.path(name);
  }

  /** Disposes of `resource` with the sandbox. */
  use(resource) {
    this.#started.push(resource);
    return resource;
  }

  /** Starts any program on pipes. */
  program(command, { env = {}, cwd = this.dir } = {}) {
    return this.use(new Process(command, { env: { ...this.env, ...env }, cwd }));
  }

  /** Starts any program in a terminal. */
  programInTerminal(command, { env = {}, cwd = this.dir, ...size } = {}) {
    return this.use(new Terminal(command, { env: { ...this.env, ...env }, cwd, ...size }));
  }

  /** Starts relaykit on pipes. */
  spawn(args, options) {
    return this.program([...RELAYKIT, ...args], options);
  }

  /** Starts relaykit in a terminal. */
  terminal(args, options) {
    return this.programInTerminal([...RELAYKIT, ...args], options);
  }

  /** Runs relaykit to its end. */
  async run(args, { stdin = "", ms, ...options } = {}) {
    const process = this.spawn(args, options);
    process.write(stdin).then(() => process.closeStdin());
    return { code: await process.exit(ms), stdout: process.stdout, stderr: process.stderr };
  }

  /** Runs relaykit, which must succeed, and gives its stdout. */
  async ok(...args) {
    const { code, stdout, stderr } = await this.run(args);
    assertEquals(code, 0, `relaykit ${args.join(" ")}: ${stderr}`);
    return stdout;
  }

  async json(...args) {
    return JSON.parse(await this.ok(...args, "--json"));
  }

  /** Starts a detached session of `command`, which is an argv or a shell script. */
  async serve(name, command, flags = []) {
    const argv = typeof command === "string" ? ["sh", "-c", command] : command;
    const serve = ["sidechannel", "serve", "--name", name, "--detach", "--json", ...flags];
    return { ...JSON.parse(await this.ok(...serve, "--", ...argv)), dir: this.sessionDir(name) };
  }

  /** Attaches a new terminal. In `drive`, it waits for the status line. */
  async attach(name, mode = "drive", { flags = [], ...options } = {}) {
    const terminal = this.terminal(["attach", name, "--mode", mode, ...flags], options);
    if (mode === "drive") await terminal.until(() => terminal.lastRow.includes(name));
    else await terminal.until(() => terminal.raw.includes("\x1b[?2026l"), "the first paint");
    return terminal;
  }

  /** Waits until `relaykit screen` shows a string or matches a pattern, and gives the screen. */
  async screenShows(name, expected, ...flags) {
    let screen;
    const shows = () =>
      typeof expected === "string" ? screen.includes(expected) : expected.test(screen);
    await until(
      async () => (screen = (await this.run(["screen", name, ...flags])).stdout, shows()),
      () => `${expected} on the screen of ${name}:\n${screen}`,
    );
    return screen;
  }

  sessionDir(name) {
    return sessionDir(this.dataDir, name);
  }

  hostPid(name) {
    return hostPid(this.sessionDir(name));
  }

  /** Signals a session's host, and waits until it is gone. */
  async killHost(name, signal = "SIGKILL") {
    const dir = this.sessionDir(name);
    signalHost(dir, signal);
    await until(() => !isHostAlive(dir));
  }

  async [Symbol.asyncDispose]() {
    for (const resource of this.#started.reverse()) {
      await (resource[Symbol.asyncDispose] ?? resource[Symbol.dispose]).call(resource);
    }
    // A host that is still at work may remove a directory of its own in the middle of the listing.
    const list = () => {
      try {
        return readdirSync(this.dir, { recursive: true });
      } catch (error) {
        if (error.code !== "ENOENT" || error.path === this.dir) throw error;
      }
    };
    const locks = (await until(list, "a listing of the sandbox"))
      .filter((path) => /\/(sessions|steps)\/[^/]+\/lock$/.test(path));
    await Promise.all(locks.map(async (lock) => {
      const dir = dirname(this.path(lock));
      for (const signal of ["SIGTERM", "SIGCONT"]) signalHost(dir, signal);
      await until(() => !isHostAlive(dir), `the host of ${dir} to leave`);
      await awaitReaper(dir);
    }));
    Deno.removeSync(this.dir, { recursive: true });
  }
}

/** Declares a test that gets a sandbox of its own. */
export function e2e(name, body, options) {
  Deno.test(name, async (t) => {
    await using box = new Sandbox(options);
    await body(box, t);
  });
}

/** Declares a test that needs what only Linux has, such as /proc or /dev/full. */
export function linuxE2e(name, body, options) {
  if (Deno.build.os === "linux") e2e(name, body, options);
}
