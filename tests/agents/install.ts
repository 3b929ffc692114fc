/** Installs the pinned CLIs from npm into the project's ignored cache. */
import { execFileSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { findExecutable } from "../../lib/terminal/executable.ts";
import { type CliName, CLIS } from "./clis.ts";

const CACHE = fileURLToPath(new URL("../../.cache/agents", import.meta.url));

/** The other programs that the tests run. Both declare Node 22, and these versions run on 20. */
const TOOLS = {
  /** A real ACP client. */
  "acpx": { package: "acpx", version: "0.19.1", binary: "acpx/dist/cli.js" },
  /** Claude Code's native ACP adapter. */
  "claude-acp": {
    package: "@agentclientprotocol/claude-agent-acp",
    version: "0.101.0",
    binary: "@agentclientprotocol/claude-agent-acp/dist/index.js",
  },
};
export const TOOL_NAMES = Object.keys(TOOLS) as (keyof typeof TOOLS)[];

/** The folder in which the CLI's version is installed. */
export function cacheOf(name: CliName | keyof typeof TOOLS): string {
  return join(CACHE, `${name}-${{ ...CLIS, ...TOOLS }[name].version}`);
}

/** Runs the installer `command` for `dir`, unless it has run there to its end before. */
async function installOnce(dir: string, [program, ...args]: string[]): Promise<void> {
  await Deno.mkdir(dir, { recursive: true });
  using lock = await Deno.open(join(dir, "lock"), { create: true, write: true });
  await lock.lock(true);
  if (existsSync(join(dir, "complete"))) return;
  const { success, stderr } = await new Deno.Command(program, { args }).output();
  if (!success) {
    throw new Error(`cannot install ${args.at(-1)}: ${new TextDecoder().decode(stderr)}`);
  }
  await Deno.writeTextFile(join(dir, "complete"), "");
}

/** The Node that the CLI runs on: the machine's if that is new enough, or else conda-forge's. */
export async function nodeFor(name: CliName): Promise<string> {
  const { node: least = 0 } = CLIS[name];
  const own = findExecutable("node", "/")!;
  const major = parseInt(execFileSync(own, ["--version"], { encoding: "utf8" }).slice(1));
  if (major >= least) return own;
  const dir = join(CACHE, `node-${least}`);
  if (!existsSync(join(dir, "complete")) && !findExecutable("micromamba", "/")) {
    throw new Error(`${name} needs Node ${least} on PATH, or micromamba to fetch it`);
  }
  const create = ["create", "-qy", "--override-channels", "-c", "conda-forge"];
  await installOnce(dir, ["micromamba", ...create, "-p", join(dir, "env"), `nodejs=${least}`]);
  return join(dir, "env/bin/node");
}

/** The path of the CLI's executable. The first call downloads it; install scripts are not run. */
export async function installed(name: CliName | keyof typeof TOOLS): Promise<string> {
  const { package: pack, version, binary } = { ...CLIS, ...TOOLS }[name];
  const dir = cacheOf(name);
  const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-save", "--loglevel=error"];
  // The adapter would bring a Claude Code of its own. It is given the pinned one.
  if (name === "claude-acp") flags.push("--omit=optional");
  await installOnce(dir, ["npm", "install", "--prefix", dir, ...flags, `${pack}@${version}`]);
  // The tests themselves have no network to fetch it.
  if (name in CLIS) await nodeFor(name as CliName);
  // Another version than the pinned one may have its executable elsewhere.
  const known = join(dir, "node_modules", binary);
  const isExecutable = (statSync(known, { throwIfNoEntry: false })?.mode ?? 0) & 0o100;
  return isExecutable ? known : join(dir, "node_modules/.bin", name);
}
