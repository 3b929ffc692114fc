/** What earlier builds of the portable executable have left in the cache. */
import { join } from "../../path.ts";
import { platform } from "../../platform.ts";
import { unpackedHome } from "../../self.ts";
import { subdirectories } from "../../store/layout.ts";

/** The directories into which other builds of the portable executable were unpacked. */
export function unusedBuilds(): string[] {
  const own = unpackedHome();
  if (!own) return [];
  const root = join(own, "..");
  return subdirectories(root).filter((name) => /^[0-9a-f]{16}$/.test(name))
    .map((name) => join(root, name))
    .filter((home) => home !== own && !isRunning(join(home, "relaykit")));
}

function isRunning(executable: string): boolean {
  if (!platform.locksRunningPrograms) {
    const { stdout } = new Deno.Command("/bin/ps", { args: ["-axo", "comm="] }).outputSync();
    return new TextDecoder().decode(stdout).includes(executable);
  }
  try {
    // Linux refuses this while any process runs the file, in whatever PID namespace.
    Deno.openSync(executable, { write: true }).close();
    return false;
  } catch (error) {
    return !(error instanceof Deno.errors.NotFound);
  }
}
