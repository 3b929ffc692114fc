/** Gemini CLI. It has no way to take MCP servers for one launch. */
import type { Cli } from "../cli.ts";
import { confine } from "./confine.ts";
import { openGemini } from "./evidence.ts";
import profile from "./profile.jsonc" with { type: "text" };

export const gemini: Cli = {
  profile,
  confine,
  openEvidence: openGemini,
};
