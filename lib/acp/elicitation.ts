/** A model's question as a form, for editors that have ACP's elicitation. */
import type { CreateElicitationResponse, ElicitationSchema } from "@agentclientprotocol/sdk";
import * as z from "zod/mini";
import type { DialogRequest } from "../protocol/agent_messages.ts";

/** What to answer a request with. */
export interface Choice {
  readonly option: string;
  readonly text?: string;
}

const Filled = z.object({
  choice: z.optional(z.union([z.string(), z.array(z.string())])),
  words: z.optional(z.string()),
});

/** Whether a permission request, which is one choice and no words, would leave out some answers. */
export function needsForm({ options, multiple }: DialogRequest): boolean {
  return !!multiple || options.some(({ takesText }) => takesText);
}

export function formOf({ options, multiple }: DialogRequest): ElicitationSchema {
  const choices = options.filter(({ kind }) => kind === "allow_once")
    .map(({ id, label }) => ({ const: id, title: label }));
  const words = options.find(({ takesText }) => takesText);
  const properties: ElicitationSchema["properties"] = {};
  if (choices.length > 0) {
    properties.choice = multiple
      ? { type: "array", title: "Choices", items: { anyOf: choices } }
      : { type: "string", title: "Choice", oneOf: choices };
  }
  if (words) properties.words = { type: "string", title: words.label };
  return { type: "object", properties };
}

/** The choice that `response` makes. A form that is declined or left empty is a refusal. */
export function choiceIn(
  response: CreateElicitationResponse,
  { options, multiple }: DialogRequest,
): Choice | undefined {
  if (response.action !== "accept" && response.action !== "decline") return undefined;
  const filled = response.action === "accept" ? Filled.safeParse(response.content).data : {};
  const text = filled?.words?.trim() || undefined;
  const words = options.filter(({ takesText }) => takesText && text);
  const chosen = options.filter(({ id }) => [filled?.choice].flat().includes(id));
  // Where only one answer can be given, words that were typed count for more than a click.
  const all = multiple ? [...chosen, ...words] : [...words, ...chosen].slice(0, 1);
  if (all.length === 0) return { option: options.find(({ kind }) => kind === "reject_once")!.id };
  return { option: all.map(({ id }) => id).join(","), text: words.length > 0 ? text : undefined };
}
