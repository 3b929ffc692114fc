/** `deno task test:agents [--short] [FILE...] [FLAGS]`: installs the real CLIs, then tests them offline. */
import { CLI_NAMES, type CliName } from "./clis.ts";
import { installed, TOOL_NAMES } from "./install.ts";
import { onLoopback } from "./loopback.ts";
import { MORE_CLIS } from "./more_clis.ts";

const more = Deno.args.includes("--short") ? [] : Object.keys(MORE_CLIS) as CliName[];
await Promise.all([...CLI_NAMES, ...more, ...TOOL_NAMES].map(installed));
const paths = Deno.args.some((arg) => arg.endsWith(".ts")) ? [] : ["tests/agents"];
const flags = Deno.args.filter((arg) => arg !== "--short");
if (flags.length < Deno.args.length) Deno.env.set("SHORT_AGENT_TESTS", "1");
const tests = onLoopback(["test", "-A", "--no-check", "--parallel", ...paths, ...flags]);
Deno.exit((await tests.spawn().status).code);
