/** Copilot's question tool, whose input is a JSON Schema with one property for each question. */
import * as z from "../../../deps/zod.ts";
import {
  chooseOne,
  type Question,
  type QuestionTool,
  toggleRows,
} from "../../requests/questions.ts";

const Titled = z.array(z.object({ const: z.string(), title: z.optional(z.string()) }));
const Choices = z.object({
  enum: z.optional(z.array(z.string())),
  enumNames: z.optional(z.array(z.string())),
  oneOf: z.optional(Titled),
  anyOf: z.optional(Titled),
});
const Field = z.extend(Choices, {
  type: z.optional(z.string()),
  title: z.optional(z.string()),
  description: z.optional(z.string()),
  default: z.optional(z.unknown()),
  items: z.optional(Choices),
});
const Input = z.object({
  message: z.string(),
  requestedSchema: z.object({ properties: z.record(z.string(), Field) }),
});

function choicesOf(field: z.infer<typeof Field>): { value: unknown; label: string }[] {
  if (field.type === "boolean") {
    return [{ value: true, label: "Yes" }, { value: false, label: "No" }];
  }
  const { enum: values = [], enumNames, oneOf, anyOf } = field.items ?? field;
  return (oneOf ?? anyOf)?.map(({ const: value, title }) => ({ value, label: title ?? value })) ??
    values.map((value, at) => ({ value, label: enumNames?.[at] ?? value }));
}

function parse(input: unknown): Question[] | undefined {
  const form = Input.safeParse(input).data;
  const fields = Object.entries(form?.requestedSchema.properties ?? {});
  if (!form || fields.length === 0) return undefined;
  return fields.map(([name, field]) => {
    const choices = choicesOf(field);
    const defaults = [field.default].flat();
    return {
      text: [form.message, field.title ?? name, field.description].filter(Boolean).join("\n"),
      choices,
      multiple: field.type === "array",
      onlyChoices: field.type === "boolean",
      preselected: choices.flatMap(({ value }, at) => defaults.includes(value) ? [at] : []),
    };
  });
}

export const questionTool: QuestionTool = {
  name: "ask_user",
  parse,
  keys(question, answer) {
    const { choices, multiple, preselected = [] } = question;
    // A field for words may start with a default in it.
    if (choices.length === 0) return ["clear", ...chooseOne(question, answer)];
    if (!multiple) return chooseOne(question, answer);
    const rows = [...choices.keys()]
      .filter((row) => answer.chosen.includes(row) !== preselected.includes(row));
    if (!answer.text) return [...toggleRows(rows, "space", rows.at(-1) ?? 0), "enter"];
    return [...toggleRows(rows, "space", choices.length), { paste: answer.text }, "enter"];
  },
  endsInReview: () => false,
};
