/** Kimi Code. It has no way to take MCP servers for one launch. */
import { Failure } from "../../../failure.ts";
import { chooseByEnter, parseCommonQuestions } from "../../requests/questions.ts";
import type { Cli } from "../cli.ts";
import { openKimi } from "./evidence.ts";

export const kimi: Cli = {
  confine(): never {
    throw new Failure("Kimi Code cannot read a prompt from stdin; use an agent step", "usage");
  },
  openEvidence: openKimi,
  tools: {
    Bash: { kind: "execute", subject: "command" },
    Read: { kind: "read", path: "path" },
    Edit: { kind: "edit", path: "path", before: "old_string", after: "new_string" },
    Write: { kind: "edit", path: "path", after: "content" },
    Grep: { kind: "search", subject: "pattern" },
    Glob: { kind: "search", subject: "pattern" },
    FetchURL: { kind: "fetch", subject: "url" },
    TodoList: { kind: "think", plan: { list: "todos", text: "title" } },
    EnterPlanMode: { kind: "switch_mode" },
    ExitPlanMode: { kind: "switch_mode" },
    Agent: { kind: "delegate", subject: "description" },
  },
  questionTool: {
    name: "AskUserQuestion",
    parse: parseCommonQuestions,
    keys: chooseByEnter,
    endsInReview: () => true,
  },
};
