/** Claude Code. */
import { writeMcpConfig } from "../../mcp.ts";
import type { Cli } from "../cli.ts";
import { confine } from "./confine.ts";
import { openClaude } from "./evidence.ts";
import profile from "./profile.jsonc" with { type: "text" };

export const claude: Cli = {
  profile,
  confine,
  openEvidence: openClaude,
  addMcpServers: (servers, { dir }) => ({ args: [`--mcp-config=${writeMcpConfig(dir, servers)}`] }),
};
