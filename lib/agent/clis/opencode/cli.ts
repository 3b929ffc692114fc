/** OpenCode. */
import { chooseByEnter, parseCommonQuestions } from "../../requests/questions.ts";
import type { Cli } from "../cli.ts";
import { confine } from "./confine.ts";
import { openOpenCode } from "./evidence.ts";
import { addMcpServers } from "./mcp.ts";

export const opencode: Cli = {
  confine,
  openEvidence: openOpenCode,
  tools: {
    bash: { kind: "execute", subject: "command" },
    read: { kind: "read", path: "filePath", line: "offset" },
    edit: { kind: "edit", path: "filePath", before: "oldString", after: "newString" },
    write: { kind: "edit", path: "filePath", after: "content" },
    apply_patch: { kind: "edit", patch: "patchText" },
    grep: { kind: "search", subject: "pattern" },
    glob: { kind: "search", subject: "pattern" },
    webfetch: { kind: "fetch", subject: "url" },
    websearch: { kind: "fetch", subject: "query" },
    todowrite: { kind: "think", plan: { list: "todos", text: "content" } },
    task: { kind: "delegate", subject: "description" },
  },
  questionTool: {
    name: "question",
    parse: parseCommonQuestions,
    keys: chooseByEnter,
    endsInReview: (questions) => questions.length > 1 || !!questions[0].multiple,
  },
  addMcpServers,
};
