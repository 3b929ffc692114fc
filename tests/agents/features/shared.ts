/** What the features of several CLIs are made of. */
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DIALECTS } from "../mock_dialects.ts";

export const [anthropic, responses, google, chat] = DIALECTS;

/** Changes a JSON file of the user's, which need not exist. */
export function editJson(cli, path, change) {
  const file = join(cli.home, path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, "", { flag: "a" });
  const settings = JSON.parse(readFileSync(file, "utf8") || "{}");
  change(settings);
  writeFileSync(file, JSON.stringify(settings));
}

export const REJECTION = "no such words here";
export const onForbidden = (action) => `case "$(cat)" in *forbidden*) ${action};; esac`;
export const block = (reason) => `echo '{"decision":"block","reason":"${reason}"}'`;
/** Rejects a prompt with the word "forbidden" in it. */
export const PROMPT_HOOK = onForbidden(`echo ${REJECTION} >&2; exit 2`);
/** Sends the model on once, after a pause, if the file `block` is in HOME. */
export const STOP_HOOK = `cat >/dev/null; if rm "$HOME/block" 2>/dev/null; then sleep 1; ${
  block("Fix it.")
}; fi`;
export const STOP_HOOK_BY_STATUS = STOP_HOOK.replace(block("Fix it."), "echo Fix it. >&2; exit 2");
export const hook = (command) => [{ hooks: [{ type: "command", command }] }];

const described = (labels) => labels.map((label) => ({ label, description: `About ${label}` }));
export const call = (name, input) => ({ name, input });
export const asking = (name, more) => (questions) =>
  call(name, {
    questions: questions.map((asked, at) => ({
      question: asked.text,
      header: `Part ${at + 1}`,
      options: described(asked.choices),
      ...more(asked, at),
    })),
  });

export const NO_PLAN = "no plan tool";
export const NO_WAKE = "never woken";
export const NO_GOALS = "no goals";
export const NO_QUESTIONS = "no questions";
export const NO_SUBAGENTS = "no subagents";
