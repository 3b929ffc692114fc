/** Qwen Code. */
import { writeMcpConfig } from "../../launch/mcp.ts";
import { chooseOne, move, parseCommonQuestions, toggleRows } from "../../requests/questions.ts";
import type { Cli } from "../cli.ts";
import { confine } from "./confine.ts";
import { openQwen } from "./evidence.ts";

export const qwen: Cli = {
  confine,
  openEvidence: openQwen,
  tools: {
    run_shell_command: { kind: "execute", subject: "command" },
    monitor: { kind: "execute", subject: "command" },
    read_file: { kind: "read", path: "file_path" },
    list_directory: { kind: "read", path: "path" },
    edit: { kind: "edit", path: "file_path", before: "old_string", after: "new_string" },
    write_file: { kind: "edit", path: "file_path", after: "content" },
    grep_search: { kind: "search", subject: "pattern" },
    glob: { kind: "search", subject: "pattern" },
    web_fetch: { kind: "fetch", subject: "url" },
    todo_write: { kind: "think", plan: { list: "todos", text: "content" } },
    exit_plan_mode: { kind: "switch_mode" },
    agent: { kind: "delegate", subject: "description" },
  },
  questionTool: {
    name: "ask_user_question",
    parse: parseCommonQuestions,
    keys(question, answer) {
      if (!question.multiple) return chooseOne(question, answer);
      if (!answer.text) return [...toggleRows(answer.chosen, "space", answer.chosen[0]), "enter"];
      // Words tick their own row, where Enter would clear the tick. On a choice it submits.
      const words = question.choices.length;
      const toWords = toggleRows(answer.chosen, "space", words);
      return [...toWords, { paste: answer.text }, ...move(words, words - 1), "enter"];
    },
    endsInReview: (questions) => questions.length > 1,
  },
  addMcpServers: (servers, { dir }) => ({ args: [`--mcp-config=${writeMcpConfig(dir, servers)}`] }),
};
