/** OpenCode. */
import type { Cli } from "../cli.ts";
import { confine } from "./confine.ts";
import { openOpenCode } from "./evidence.ts";
import { addMcpServers } from "./mcp.ts";
import profile from "./profile.jsonc" with { type: "text" };

export const opencode: Cli = {
  profile,
  confine,
  openEvidence: openOpenCode,
  addMcpServers,
};
