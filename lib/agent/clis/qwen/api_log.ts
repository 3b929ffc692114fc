/**
 * Qwen Code's log of its model's responses. Nothing else says why an answer ended, or what a
 * subagent is about to do. Each file holds a whole request too, so it is removed once it is read.
 */
import { join } from "node:path";
import { parseJson } from "../../../bytes.ts";
import * as z from "../../../deps/zod.ts";
import type { TurnEnd } from "../../../protocol/turn_end.ts";
import { discard } from "../../../store/stored.ts";
import { stopReasonOf, type ToolSignal } from "../../evidence/evidence.ts";

export interface Response {
  readonly text: string;
  readonly calls: readonly ToolSignal[];
  readonly stopReason: TurnEnd["stopReason"];
}

/** A larger file, such as one whose request holds a video, is passed over. */
const MAX_FILE_BYTES = 64 << 20;

const Call = z.object({
  id: z.string(),
  function: z.object({ name: z.string(), arguments: z.string() }),
});
const Choice = z.object({
  finish_reason: z.optional(z.string()),
  message: z.object({ content: z.nullish(z.string()), tool_calls: z._default(z.array(Call), []) }),
});
const Logged = z.object({ response: z.object({ choices: z.array(Choice) }) });

function responseOf({ message, finish_reason }: z.infer<typeof Choice>): Response {
  const calls = message.tool_calls.map(({ id, function: call }): ToolSignal => (
    { type: "tool", id, name: call.name, input: parseJson(call.arguments), status: "started" }
  ));
  return { text: message.content?.trim() ?? "", calls, stopReason: stopReasonOf(finish_reason) };
}

/** The responses that have been logged in `dir`, oldest first. */
export function* takeResponses(dir: string): Generator<Response> {
  for (const name of [...Deno.readDirSync(dir)].map(({ name }) => name).sort()) {
    const path = join(dir, name);
    const fits = Deno.statSync(path).size <= MAX_FILE_BYTES;
    const json = fits ? parseJson(Deno.readTextFileSync(path)) : null;
    // It is still being written.
    if (json === undefined) continue;
    discard(path);
    const choice = Logged.safeParse(json).data?.response.choices[0];
    if (choice) yield responseOf(choice);
  }
}
