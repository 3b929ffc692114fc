/** GitHub Copilot CLI. */
import { writeMcpConfig } from "../../launch/mcp.ts";
import type { Cli } from "../cli.ts";
import { confine } from "./confine.ts";
import { openCopilot } from "./evidence.ts";
import { questionTool } from "./questions.ts";

export const copilot: Cli = {
  confine,
  openEvidence: openCopilot,
  tools: {
    bash: { kind: "execute", subject: "command" },
    view: { kind: "read", path: "path" },
    create: { kind: "edit", path: "path", after: "file_text" },
    edit: { kind: "edit", path: "path", before: "old_str", after: "new_str" },
    apply_patch: { kind: "edit", patch: "input" },
    grep: { kind: "search", subject: "pattern" },
    glob: { kind: "search", subject: "pattern" },
    web_fetch: { kind: "fetch", subject: "url" },
    task: { kind: "delegate", subject: "description" },
    read_agent: { kind: "delegate" },
    write_agent: { kind: "delegate" },
  },
  questionTool,
  addMcpServers(servers, { dir }) {
    const file = writeMcpConfig(dir, servers, { type: "local", tools: ["*"] });
    return { args: [`--additional-mcp-config=@${file}`] };
  },
};
