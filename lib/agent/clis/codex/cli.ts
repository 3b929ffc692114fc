/** Codex. */
import type { Cli } from "../cli.ts";
import { confine } from "./confine.ts";
import { openCodex } from "./evidence.ts";
import { addMcpServers } from "./mcp.ts";
import profile from "./profile.jsonc" with { type: "text" };

export const codex: Cli = {
  profile,
  confine,
  openEvidence: openCodex,
  addMcpServers,
};
