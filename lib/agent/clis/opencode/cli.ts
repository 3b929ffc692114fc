/** OpenCode. */
import type { Cli } from "../cli.ts";
import { openOpenCode } from "./evidence.ts";
import { addMcpServers } from "./mcp.ts";
import profile from "./profile.jsonc" with { type: "text" };

export const opencode: Cli = {
  profile,
  openEvidence: openOpenCode,
  addMcpServers,
};
