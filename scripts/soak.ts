/** `deno task soak [--short] [FLAGS]`: runs tests/soak against a built executable. Linux, as root. */
import { fileURLToPath } from "node:url";
import { buildPortable } from "./build/portable.ts";
import { ENTRY, OUTPUT } from "./build/stage.ts";

if (Deno.build.os !== "linux" || Deno.uid() !== 0) {
  console.error("The soak needs Linux and root: it mounts a small disk and acts as other users.");
  Deno.exit(2);
}
const exe = Deno.env.get("RELAYKIT_EXE") ?? (await buildPortable(ENTRY, OUTPUT), OUTPUT);
// Fifty first starts at once would each unpack the build, which takes longer than a test waits.
const cache = { XDG_CACHE_HOME: fileURLToPath(new URL("../.cache/xdg", import.meta.url)) };
await new Deno.Command(exe, { args: ["--version"], env: cache, stderr: "inherit" }).output();
const flags = Deno.args.filter((arg) => arg !== "--short");
const short = flags.length < Deno.args.length;
const { code } = await new Deno.Command(Deno.execPath(), {
  args: ["test", "-A", "--no-check", "--parallel", "tests/soak", ...flags],
  // The scenarios mostly wait, so the long form runs them all at once.
  env: { RELAYKIT_EXE: exe, SOAK: short ? "short" : "full", DENO_JOBS: short ? "2" : "12" },
}).spawn().status;
Deno.exit(code);
