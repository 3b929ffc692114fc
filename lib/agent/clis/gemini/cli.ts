/** Gemini CLI. It has no way to take MCP servers for one launch. */
import { chooseOne, parseCommonQuestions, toggleRows } from "../../questions.ts";
import type { Cli } from "../cli.ts";
import { confine } from "./confine.ts";
import { openGemini } from "./evidence.ts";
import profile from "./profile.jsonc" with { type: "text" };

export const gemini: Cli = {
  profile,
  confine,
  openEvidence: openGemini,
  tools: {
    run_shell_command: "execute",
    read_file: "read",
    list_directory: "read",
    replace: "edit",
    write_file: "edit",
    grep_search: "search",
    glob: "search",
    web_fetch: "fetch",
    google_web_search: "fetch",
    write_todos: "think",
    enter_plan_mode: "switch_mode",
    exit_plan_mode: "switch_mode",
    invoke_agent: "delegate",
  },
  questionTool: {
    name: "ask_user",
    parse: parseCommonQuestions,
    keys(question, answer) {
      if (!question.multiple) return chooseOne(question, answer);
      // Below the choices are "All of the above", the row for words, and "Done".
      const words = question.choices.length + (question.choices.length > 1 ? 1 : 0);
      if (!answer.text) return [...toggleRows(answer.chosen, "space", words + 1), "enter"];
      return [...toggleRows(answer.chosen, "space", words), { paste: answer.text }, "enter"];
    },
    endsInReview: (questions) => questions.length > 1,
  },
};
