/** How relaykit starts another process of itself. */
import { exists } from "./files.ts";

const BUNDLED = import.meta.url.endsWith(".js");

/** The argv prefix that starts this same relaykit from any directory. Append a command to it. */
export function selfCommand(): string[] {
  if (Deno.build.standalone) return [ownExecutable()];
  // The portable build is bundled into JavaScript files that lie beside its start script.
  if (BUNDLED) return [nearby("start")];
  // Naming the configuration stops Deno from adopting one that it finds in the user's directory.
  const config = nearby("../deno.json");
  return [ownExecutable(), "run", "-Aq", "--config", config, nearby("../cli/main.ts")];
}

/**
 * The argv prefix for a host, a reaper or, with its file as `entry`, a flow's runner. It also works
 * where relaykit is a library: from source it needs no configuration, and in a compiled program
 * `mod.ts` answers it.
 */
export function helperCommand(
  entry: string = new URL("host/main.ts", import.meta.url).href,
): string[] {
  if (Deno.build.standalone || BUNDLED) return selfCommand();
  // A checkout's configuration may link the stand-ins for `@std`.
  const hasConfig = entry.startsWith("file:") && exists(nearby("../deno.json"));
  const config = hasConfig ? ["--config", nearby("../deno.json"), "--no-lock"] : ["--no-config"];
  return [ownExecutable(), "run", "-Aq", ...config, "--node-modules-dir=none", entry];
}

/** The directory into which the portable build has unpacked itself, if this is that build. */
export function unpackedHome(): string | undefined {
  return BUNDLED && !Deno.build.standalone ? nearby(".").replace(/\/$/, "") : undefined;
}

/** Linux adds " (deleted)" to the path of an executable that was replaced while it ran. */
export function ownExecutable(): string {
  const path = Deno.execPath();
  return exists(path) ? path : path.replace(/ \(deleted\)$/, "");
}

function nearby(path: string): string {
  // Importing `node:url` for this would load Deno's Node layer in every command.
  return decodeURIComponent(new URL(path, import.meta.url).pathname);
}

/** Some CLIs give an MCP server few of their variables. With these relaykit finds profiles, and itself. */
export function selfVariables(): Record<string, string> {
  const needed = ["PATH", "HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "DENO_DIR"];
  const entries = Object.entries(Deno.env.toObject());
  return Object.fromEntries(entries.filter(([name]) => needed.includes(name)));
}
