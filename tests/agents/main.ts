/** `deno task test:agents [--short] [FILE...] [FLAGS]`: installs the real CLIs, then tests them offline. */
import { CLI_NAMES } from "./clis.ts";
import { installed, TOOL_NAMES } from "./install.ts";
import { onLoopback } from "./loopback.ts";

await Promise.all([...CLI_NAMES, ...TOOL_NAMES].map(installed));
const paths = Deno.args.some((arg) => arg.endsWith(".ts")) ? [] : ["tests/agents"];
const flags = Deno.args.filter((arg) => arg !== "--short");
if (flags.length < Deno.args.length) Deno.env.set("SHORT_AGENT_TESTS", "1");
const tests = onLoopback(["test", "-A", "--no-check", "--parallel", ...paths, ...flags]);
Deno.exit((await tests.spawn().status).code);
