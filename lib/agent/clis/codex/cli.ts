/** Codex. */
import { chooseOne, parseCommonQuestions } from "../../requests/questions.ts";
import type { Cli } from "../cli.ts";
import { confine } from "./confine.ts";
import { openCodex } from "./evidence.ts";
import { addMcpServers } from "./mcp.ts";

export const codex: Cli = {
  confine,
  openEvidence: openCodex,
  tools: {
    exec_command: { kind: "execute", subject: "cmd", patch: "cmd" },
    shell: { kind: "execute", subject: "command" },
    shell_command: { kind: "execute", subject: "command" },
    apply_patch: { kind: "edit", patch: "input" },
    view_image: { kind: "read", path: "path" },
    update_plan: { kind: "think", plan: { list: "plan", text: "step" } },
    spawn_agent: { kind: "delegate", subject: "message" },
    wait_agent: { kind: "delegate" },
    send_input: { kind: "delegate" },
  },
  questionTool: {
    name: "request_user_input",
    parse: parseCommonQuestions,
    // Words are a note on the last row, "None of the above".
    keys: chooseOne,
    endsInReview: () => false,
  },
  addMcpServers,
};
