/** Codex. */
import { chooseOne, parseCommonQuestions } from "../../questions.ts";
import type { Cli } from "../cli.ts";
import { confine } from "./confine.ts";
import { openCodex } from "./evidence.ts";
import { addMcpServers } from "./mcp.ts";
import profile from "./profile.jsonc" with { type: "text" };

export const codex: Cli = {
  profile,
  confine,
  openEvidence: openCodex,
  tools: {
    exec_command: "execute",
    shell: "execute",
    shell_command: "execute",
    apply_patch: "edit",
    view_image: "read",
    spawn_agent: "delegate",
    wait_agent: "delegate",
    send_input: "delegate",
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
