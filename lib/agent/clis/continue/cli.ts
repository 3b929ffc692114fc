/** Continue, whose command is `cn`. */
import * as z from "../../../deps/zod.ts";
import { move, type Question } from "../../requests/questions.ts";
import type { Cli } from "../cli.ts";
import { confine } from "./confine.ts";
import { openContinue } from "./evidence.ts";
import { addMcpServers } from "./mcp.ts";
import { Sessions } from "./sessions.ts";

const Asked = z.object({ question: z.string(), options: z.catch(z.array(z.string()), []) });

function parseQuestion(input: unknown): Question[] | undefined {
  const asked = Asked.safeParse(input).data;
  return asked && [{ text: asked.question, choices: asked.options.map((label) => ({ label })) }];
}

export const continueCli: Cli = {
  confine,
  openEvidence: openContinue,
  hasConversation: (id, place) => new Sessions(place).has(id),
  tools: {
    Bash: { kind: "execute", subject: "command" },
    Read: { kind: "read", path: "filepath" },
    List: { kind: "read", path: "dirpath" },
    Edit: { kind: "edit", path: "file_path", before: "old_string", after: "new_string" },
    MultiEdit: {
      kind: "edit",
      path: "file_path",
      edits: "edits",
      before: "old_string",
      after: "new_string",
    },
    Write: { kind: "edit", path: "filepath", after: "content" },
    Search: { kind: "search", subject: "pattern" },
    Fetch: { kind: "fetch", subject: "url" },
    Checklist: { kind: "think" },
    Subagent: { kind: "delegate", subject: "description" },
  },
  questionTool: {
    name: "AskQuestion",
    parse: parseQuestion,
    keys: (_question, { chosen, text }) =>
      text === undefined ? [...move(0, chosen[0]), "enter"] : [{ paste: text }, "enter"],
    endsInReview: () => false,
    refusal: [{ paste: "I decline to answer." }, "enter"],
  },
  addMcpServers,
};
