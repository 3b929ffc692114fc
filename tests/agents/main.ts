/** `deno task test:agents [FILE...] [FLAGS]`: installs the real CLIs, then tests them offline. */
import { CLI_NAMES } from "./clis.ts";
import { installed } from "./install.ts";
import { onLoopback } from "./loopback.ts";

await Promise.all([...CLI_NAMES, "acpx" as const].map(installed));
const paths = Deno.args.some((arg) => arg.endsWith(".ts")) ? [] : ["tests/agents"];
const tests = onLoopback(["test", "-A", "--no-check", "--parallel", ...paths, ...Deno.args]);
Deno.exit((await tests.spawn().status).code);
