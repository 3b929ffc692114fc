import { fileURLToPath } from "node:url";

/**
 * The argv prefix that starts this same relaykit, from any directory. Append a command and its flags.
 */
export function selfCommand(): string[] {
  if (Deno.build.standalone) return [Deno.execPath()];
  // Naming the configuration stops Deno from adopting one that it finds in the user's directory.
  return [Deno.execPath(), "run", "-Aq", "--config", own("deno.json"), own("cli/main.ts")];
}

function own(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}
