/** relaykit, but its wall clock is `$JUMP_MS` off while the file `$HOME/jump` exists. */
import { existsSync } from "node:fs";

const { now } = Date;
const jump = `${Deno.env.get("HOME")}/jump`;
Date.now = () => now() + (existsSync(jump) ? Number(Deno.env.get("JUMP_MS")) : 0);

await import("../../cli/main.ts");
