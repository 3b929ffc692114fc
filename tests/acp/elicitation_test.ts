import { assertEquals } from "@std/assert";
import { choiceIn, formOf } from "../../lib/acp/elicitation.ts";
import { describeQuestion } from "../../lib/agent/requests/questions.ts";

const question = (multiple) =>
  describeQuestion(
    [{ text: "Which?", choices: [{ label: "Red" }, { label: "Blue" }], multiple }],
    0,
  );
const filled = (multiple, content) => choiceIn({ action: "accept", content }, question(multiple));

Deno.test("a form gives choices, words or both, and an empty or declined one refuses", () => {
  assertEquals(Object.keys(formOf(question(false)).properties), ["choice", "words"]);
  assertEquals(filled(false, { choice: "2" }), { option: "2", text: undefined });
  assertEquals(filled(false, { choice: "2", words: " teal " }), { option: "3", text: "teal" });
  assertEquals(filled(true, { choice: ["1", "2"], words: "a" }), { option: "1,2,3", text: "a" });
  assertEquals(filled(true, { choice: ["9"] }), { option: "0" });
  assertEquals(choiceIn({ action: "decline" }, question(false)), { option: "0" });
  assertEquals(choiceIn({ action: "cancel" }, question(false)), undefined);
});
