import { fileURLToPath } from "node:url";

/** The argv prefix that starts this same relaykit from any directory. Append a command to it. */
export function selfCommand(): string[] {
  if (Deno.build.standalone) return [Deno.execPath()];
  // The portable build is bundled into JavaScript files that lie beside its start script.
  if (import.meta.url.endsWith(".js")) return [nearby("start")];
  // Naming the configuration stops Deno from adopting one that it finds in the user's directory.
  const config = nearby("../deno.json");
  return [Deno.execPath(), "run", "-Aq", "--config", config, nearby("../cli/main.ts")];
}

function nearby(path: string): string {
  return fileURLToPath(new URL(path, import.meta.url));
}
