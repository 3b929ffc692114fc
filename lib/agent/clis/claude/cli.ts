/** Claude Code. */
import { writeMcpConfig } from "../../launch/mcp.ts";
import { chooseOne, parseCommonQuestions, toggleRows } from "../../requests/questions.ts";
import type { Cli } from "../cli.ts";
import { confine } from "./confine.ts";
import { openClaude } from "./evidence.ts";

export const claude: Cli = {
  confine,
  openEvidence: openClaude,
  tools: {
    Bash: { kind: "execute", subject: "command" },
    Read: { kind: "read", path: "file_path", line: "offset" },
    Edit: { kind: "edit", path: "file_path", before: "old_string", after: "new_string" },
    Write: { kind: "edit", path: "file_path", after: "content" },
    NotebookEdit: { kind: "edit", path: "notebook_path" },
    Grep: { kind: "search", subject: "pattern" },
    Glob: { kind: "search", subject: "pattern" },
    WebFetch: { kind: "fetch", subject: "url" },
    WebSearch: { kind: "fetch", subject: "query" },
    TodoWrite: { kind: "think", plan: { list: "todos", text: "content" } },
    TaskCreate: { kind: "think", subject: "subject" },
    TaskUpdate: { kind: "think" },
    EnterPlanMode: { kind: "switch_mode" },
    ExitPlanMode: { kind: "switch_mode" },
    Agent: { kind: "delegate", subject: "description" },
    Task: { kind: "delegate", subject: "description" },
  },
  questionTool: {
    name: "AskUserQuestion",
    parse: parseCommonQuestions,
    keys(question, answer) {
      if (!question.multiple) return chooseOne(question, answer);
      // Below the choices are the row for words, and then the button.
      const toWords = toggleRows(answer.chosen, "space", question.choices.length);
      return [...toWords, ...answer.text ? [{ paste: answer.text }] : [], "down", "enter"];
    },
    endsInReview: (questions) => questions.length > 1 || !!questions[0].multiple,
  },
  addMcpServers: (servers, { dir }) => ({ args: [`--mcp-config=${writeMcpConfig(dir, servers)}`] }),
};
