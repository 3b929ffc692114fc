import { Failure, messageOf } from "../lib/failure.ts";
import { answerQuestion, openQuestions, type Question } from "../lib/store/questions.ts";
import { printable, printableLines } from "../lib/terminal/printable.ts";
import { defineCommand, JSON_FLAG } from "./command.ts";
import { commandLine } from "./flows/wording.ts";
import { note, print, printJson, warn } from "./print.ts";

function showQuestion({ name, text, choices }: Question): void {
  print(`${name} asks:`);
  for (const line of printableLines(text).split("\n")) print(`  | ${line}`);
  choices.forEach((choice, index) => print(`  ${index + 1}. ${printable(choice)}`));
}

export default defineCommand({
  operands: ["[SESSION]", "[OPTION]"],
  details:
    "Without OPTION, shows what is asked, in full. OPTION is a number, a label, allow or deny.",
  flags: {
    request: { value: "ID", help: "Answer only if this is still the open request" },
    text: { value: "TEXT", help: "A note to go with the answer" },
    ...JSON_FLAG,
  },
  examples: ["relaykit answer", "relaykit answer demo/approve yes"],
  run({ operands: [name, option], flags, dataDir }): number {
    if (option === undefined) {
      if (flags.text !== undefined) throw new Failure("--text needs an OPTION", "usage");
      const questions = openQuestions(dataDir, (error) => warn(messageOf(error)))
        .filter((question) => name === undefined || question.name === name);
      if (flags.json) printJson(questions);
      else if (questions.length === 0) note("nothing waits for an answer");
      else questions.forEach(showQuestion);
      return 0;
    }
    const { request, text } = flags;
    const by = "relaykit answer";
    const { choice, hasRunner } = answerQuestion(dataDir, name, { option, request, text, by });
    if (flags.json) printJson({ name, choice });
    else print(printable(`${name}: ${choice}`));
    const resume = commandLine(dataDir, "flows", "resume", name.split("/")[0]);
    if (!hasRunner) note(`the answer is kept until the run goes on: ${resume}`);
    return 0;
  },
});
