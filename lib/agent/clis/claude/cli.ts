/** Claude Code. */
import { writeMcpConfig } from "../../mcp.ts";
import { chooseOne, parseCommonQuestions, toggleRows } from "../../questions.ts";
import type { Cli } from "../cli.ts";
import { confine } from "./confine.ts";
import { openClaude } from "./evidence.ts";
import profile from "./profile.jsonc" with { type: "text" };

export const claude: Cli = {
  profile,
  confine,
  openEvidence: openClaude,
  tools: {
    Bash: "execute",
    Read: "read",
    Edit: "edit",
    Write: "edit",
    NotebookEdit: "edit",
    Grep: "search",
    Glob: "search",
    WebFetch: "fetch",
    WebSearch: "fetch",
    EnterPlanMode: "switch_mode",
    ExitPlanMode: "switch_mode",
    Agent: "delegate",
    Task: "delegate",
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
