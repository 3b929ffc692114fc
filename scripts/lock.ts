/** Copies the working lock file to `deno.lock`, less what is true of this machine only. */
import config from "../deno.json" with { type: "json" };

const lock = JSON.parse(Deno.readTextFileSync(config.lock));
delete lock.workspace.links;
// Deno records a download address for each package that came from a mirror.
for (const entry of Object.values<{ tarball?: string }>(lock.npm)) delete entry.tarball;
Deno.writeTextFileSync("deno.lock", JSON.stringify(lock, null, 2) + "\n");
