/** The questions that a model asks through its CLI's question tool, and the keys that answer them. */
import * as z from "../../deps/zod.ts";
import type { DialogRequest, Option } from "../../protocol/agent_messages.ts";
import { printable, printableLines } from "../../terminal/printable.ts";
import { REFUSAL } from "./options.ts";

export interface Question {
  readonly text: string;
  /** None, if it can only be answered in words. */
  readonly choices: readonly { readonly label: string; readonly description?: string }[];
  readonly multiple?: boolean;
  /** The form has no row for an answer in the user's own words. */
  readonly onlyChoices?: boolean;
  /** The choices that the form starts with. */
  readonly preselected?: readonly number[];
}

export interface Answer {
  /** Places among the question's choices, from 0 and rising. */
  readonly chosen: readonly number[];
  readonly text?: string;
}

/** A key to press in a form, or words to paste there. */
export type FormKey = "up" | "down" | "enter" | "space" | "tab" | "clear" | {
  readonly paste: string;
};

/** How one CLI's question tool is read and answered. */
export interface QuestionTool {
  readonly name: string;
  /** The questions in a call's input, or nothing if it has another shape. */
  parse(input: unknown): Question[] | undefined;
  /** The keys that answer one question, from the moment that it shows until the next does. */
  keys(question: Question, answer: Answer): FormKey[];
  /** Whether the form then shows the answers for review, and waits for Enter. */
  endsInReview(questions: readonly Question[]): boolean;
  /** For a form that no key leaves: the keys that answer it with a refusal in words. */
  readonly refusal?: readonly FormKey[];
}

const CommonInput = z.object({
  questions: z.array(z.object({
    question: z.string(),
    options: z._default(
      z.array(z.object({ label: z.string(), description: z.optional(z.string()) })),
      [],
    ),
    type: z.optional(z.string()),
    multiSelect: z.optional(z.boolean()),
    multi_select: z.optional(z.boolean()),
    multiple: z.optional(z.boolean()),
  })).check(z.minLength(1)),
});

/** Reads the shape of input that most CLIs have taken from Claude Code's. */
export function parseCommonQuestions(input: unknown): Question[] | undefined {
  return CommonInput.safeParse(input).data?.questions.map((asked) => ({
    text: asked.question,
    choices: asked.type === "yesno" ? [{ label: "Yes" }, { label: "No" }] : asked.options,
    multiple: asked.multiSelect ?? asked.multi_select ?? asked.multiple,
  }));
}

/** The keys that move a form's pointer from one row to another. */
export function move(from: number, to: number): FormKey[] {
  return Array(Math.abs(to - from)).fill(to < from ? "up" : "down");
}

/** The keys that press `toggle` on each of `rows`, from the first row, and then move to `last`. */
export function toggleRows(rows: readonly number[], toggle: FormKey, last: number): FormKey[] {
  const toggles = rows.flatMap((row, at) => [...move(rows[at - 1] ?? 0, row), toggle]);
  return [...toggles, ...move(rows.at(-1) ?? 0, last)];
}

/** The keys that take one choice, or paste words into the row after the last one. */
export function chooseOne({ choices, preselected }: Question, { chosen, text }: Answer): FormKey[] {
  const start = preselected?.[0] ?? 0;
  if (text === undefined) return [...move(start, chosen[0]), "enter"];
  return [...move(start, choices.length), { paste: text }, "enter"];
}

/** The keys for a form where Enter takes or ticks a choice, and opens the last row's field for words. */
export function chooseByEnter(
  { choices, multiple }: Question,
  { chosen, text }: Answer,
): FormKey[] {
  const words: FormKey[] = text ? ["enter", { paste: text }, "enter"] : [];
  if (!multiple) {
    return text ? [...move(0, choices.length), ...words] : [...move(0, chosen[0]), "enter"];
  }
  const last = text ? choices.length : chosen.at(-1)!;
  return [...toggleRows(chosen, "enter", last), ...words, "tab"];
}

/** The part of a request that puts the question at `index` to a caller. */
export function describeQuestion(
  questions: readonly Question[],
  index: number,
): Pick<DialogRequest, "question" | "text" | "multiple" | "options"> {
  const { text, choices, multiple, onlyChoices } = questions[index];
  const count = questions.length > 1 ? [`Question ${index + 1} of ${questions.length}`] : [];
  const details = choices.flatMap(({ label, description }) =>
    description ? [`${label}: ${description}`] : []
  );
  const options = choices.map(({ label }, at): Option => (
    { id: `${at + 1}`, label: printable(label), kind: "allow_once" }
  ));
  if (!onlyChoices) {
    const id = `${choices.length + 1}`;
    options.push({ id, label: "Answer in your own words", kind: "other", takesText: true });
  }
  return {
    question: printable(text),
    text: printableLines([...count, text, ...details].join("\n")),
    multiple: multiple || undefined,
    options: [...options, REFUSAL],
  };
}

/** The answer that a caller means by `option`, which holds the ids of {@linkcode describeQuestion}. */
export function answerOf(question: Question, option: string, text: string | undefined): Answer {
  const chosen = option.split(",").map((id) => Number(id) - 1)
    .filter((place) => place < question.choices.length)
    .sort((one, other) => one - other);
  // The forms' fields have one line, in which a line break would act as Enter.
  return { chosen, text: text === undefined ? undefined : printable(text.toWellFormed()).trim() };
}
