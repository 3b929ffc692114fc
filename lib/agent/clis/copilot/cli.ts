/** GitHub Copilot CLI. */
import { writeMcpConfig } from "../../mcp.ts";
import type { Cli } from "../cli.ts";
import { confine } from "./confine.ts";
import { openCopilot } from "./evidence.ts";
import profile from "./profile.jsonc" with { type: "text" };

export const copilot: Cli = {
  profile,
  confine,
  openEvidence: openCopilot,
  addMcpServers(servers, { dir }) {
    const file = writeMcpConfig(dir, servers, { type: "local", tools: ["*"] });
    return { args: [`--additional-mcp-config=@${file}`] };
  },
};
