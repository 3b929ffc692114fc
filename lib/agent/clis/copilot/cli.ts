/** GitHub Copilot CLI. */
import { writeMcpConfig } from "../../mcp.ts";
import type { Cli } from "../cli.ts";
import { confine } from "./confine.ts";
import { openCopilot } from "./evidence.ts";
import profile from "./profile.jsonc" with { type: "text" };
import { questionTool } from "./questions.ts";

export const copilot: Cli = {
  profile,
  confine,
  openEvidence: openCopilot,
  tools: {
    bash: "execute",
    view: "read",
    create: "edit",
    edit: "edit",
    apply_patch: "edit",
    grep: "search",
    glob: "search",
    web_fetch: "fetch",
    task: "delegate",
    read_agent: "delegate",
    write_agent: "delegate",
  },
  questionTool,
  addMcpServers(servers, { dir }) {
    const file = writeMcpConfig(dir, servers, { type: "local", tools: ["*"] });
    return { args: [`--additional-mcp-config=@${file}`] };
  },
};
