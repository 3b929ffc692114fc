/** Every built-in CLI, by the name of its profile. */
import { claude } from "./claude/cli.ts";
import type { Cli } from "./cli.ts";
import { codex } from "./codex/cli.ts";
import { continueCli } from "./continue/cli.ts";
import { copilot } from "./copilot/cli.ts";
import { gemini } from "./gemini/cli.ts";
import { kilo } from "./kilo/cli.ts";
import { kimi } from "./kimi/cli.ts";
import { opencode } from "./opencode/cli.ts";
import { pi } from "./pi/cli.ts";
import { qwen } from "./qwen/cli.ts";

export const BUILT_IN: ReadonlyMap<string, Cli> = new Map(
  Object.entries({
    claude,
    codex,
    gemini,
    opencode,
    copilot,
    qwen,
    continue: continueCli,
    kilo,
    pi,
    kimi,
  }),
);
