/** Installs the pinned CLIs from npm into the project's ignored cache. */
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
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

/** The path of the CLI's executable. The first call downloads it; install scripts are not run. */
export async function installed(name: CliName | keyof typeof TOOLS): Promise<string> {
  const { package: pack, version, binary } = { ...CLIS, ...TOOLS }[name];
  const dir = cacheOf(name);
  await Deno.mkdir(dir, { recursive: true });
  using lock = await Deno.open(join(dir, "lock"), { create: true, write: true });
  await lock.lock(true);
  if (!existsSync(join(dir, "complete"))) {
    const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-save", "--loglevel=error"];
    // The adapter would bring a Claude Code of its own. It is given the pinned one.
    if (name === "claude-acp") flags.push("--omit=optional");
    const { success, stderr } = await new Deno.Command("npm", {
      args: ["install", "--prefix", dir, ...flags, `${pack}@${version}`],
    }).output();
    if (!success) throw new Error(`cannot install ${pack}: ${new TextDecoder().decode(stderr)}`);
    await Deno.writeTextFile(join(dir, "complete"), "");
  }
  // Another version than the pinned one may have its executable elsewhere.
  const known = join(dir, "node_modules", binary);
  const isExecutable = (statSync(known, { throwIfNoEntry: false })?.mode ?? 0) & 0o100;
  return isExecutable ? known : join(dir, "node_modules/.bin", name);
}
