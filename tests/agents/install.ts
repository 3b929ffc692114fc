/** Installs the pinned CLIs from npm into the project's ignored cache. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type CliName, CLIS } from "./clis.ts";

const CACHE = fileURLToPath(new URL("../../.cache/agents", import.meta.url));

/** A real ACP client. Unpinned, Node 20 would get a far older one. */
const ACPX = { package: "acpx", version: "0.19.1", binary: "acpx/dist/cli.js" };

/** The path of the CLI's executable. The first call downloads it; install scripts are not run. */
export async function installed(name: CliName | "acpx"): Promise<string> {
  const { package: pack, version, binary } = name === "acpx" ? ACPX : CLIS[name];
  const dir = join(CACHE, `${name}-${version}`);
  await Deno.mkdir(dir, { recursive: true });
  using lock = await Deno.open(join(dir, "lock"), { create: true, write: true });
  await lock.lock(true);
  if (!existsSync(join(dir, "complete"))) {
    const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-save", "--loglevel=error"];
    const { success, stderr } = await new Deno.Command("npm", {
      args: ["install", "--prefix", dir, ...flags, `${pack}@${version}`],
    }).output();
    if (!success) throw new Error(`cannot install ${pack}: ${new TextDecoder().decode(stderr)}`);
    await Deno.writeTextFile(join(dir, "complete"), "");
  }
  return join(dir, "node_modules", binary);
}
