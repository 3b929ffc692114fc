/** Gemini CLI. It has no way to take MCP servers for one launch. */
import { chooseOne, parseCommonQuestions, toggleRows } from "../../requests/questions.ts";
import type { Cli } from "../cli.ts";
import { confine } from "./confine.ts";
import { openGemini } from "./evidence.ts";

export const gemini: Cli = {
  confine,
  openEvidence: openGemini,
  tools: {
    run_shell_command: { kind: "execute", subject: "command" },
    read_file: { kind: "read", path: "file_path" },
    list_directory: { kind: "read", path: "dir_path" },
    replace: { kind: "edit", path: "file_path", before: "old_string", after: "new_string" },
    write_file: { kind: "edit", path: "file_path", after: "content" },
    grep_search: { kind: "search", subject: "pattern" },
    glob: { kind: "search", subject: "pattern" },
    web_fetch: { kind: "fetch", subject: "prompt" },
    google_web_search: { kind: "fetch", subject: "query" },
    write_todos: { kind: "think", plan: { list: "todos", text: "description" } },
    enter_plan_mode: { kind: "switch_mode" },
    exit_plan_mode: { kind: "switch_mode" },
    invoke_agent: { kind: "delegate", subject: "prompt" },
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
