/** The hooks that relaykit gives Claude Code, and the text that they stream. */
import * as z from "../../../deps/zod.ts";
import type { Signal } from "../../evidence/evidence.ts";

export const HOOK_EVENTS = [
  "SessionStart",
  "UserPromptSubmit",
  "MessageDisplay",
  "PreToolUse",
  "PermissionRequest",
  "PostToolUse",
  "PostToolUseFailure",
  "SubagentStart",
  "SubagentStop",
  "Stop",
  "StopFailure",
] as const;

const Text = z.catch(z.string(), "");
export const Hook = z.object({
  hook_event_name: z.enum(HOOK_EVENTS),
  session_id: z.string(),
  transcript_path: Text,
  cwd: Text,
  /** Why a session starts. */
  source: Text,
  prompt_id: Text,
  /** A subagent's hooks have one. */
  agent_id: Text,
  prompt: Text,
  message_id: Text,
  index: z.catch(z.int(), 0),
  delta: Text,
  tool_use_id: Text,
  tool_name: Text,
  tool_input: z.optional(z.unknown()),
  tool_response: z.optional(z.unknown()),
  last_assistant_message: Text,
  background_tasks: z.catch(z.array(z.object({ id: Text, type: Text, status: Text })), []),
  context_window: z.catch(z.optional(z.object({ context_window_size: z.int() })), undefined),
  error: Text,
});
export type Hook = z.infer<typeof Hook>;

const Output = z.union([
  z.pipe(
    z.object({ stdout: z.string(), stderr: z.string() }),
    z.transform(({ stdout, stderr }) => stdout + stderr),
  ),
  z.pipe(
    z.array(z.object({ text: z.string() })),
    z.transform((parts) => parts.map(({ text }) => text).join("\n")),
  ),
  // What `Read` gives of a text file.
  z.pipe(
    z.object({ file: z.object({ content: z.string() }) }),
    z.transform(({ file }) => file.content),
  ),
  z.string(),
]);

/** The result in a `PostToolUse` hook, as text. */
export function outputOf({ tool_response }: Hook): string | undefined {
  return Output.safeParse(tool_response).data ?? JSON.stringify(tool_response);
}

interface Message {
  readonly id: string;
  text: string;
  next: number;
  /** Pieces that overtook an earlier one. */
  readonly early: Map<number, string>;
  /** `Stop` or the transcript has given all of it. */
  complete?: boolean;
}

/** Puts one turn's pieces of text in order. Hooks run side by side, so a piece can follow `Stop`. */
export class StreamedText {
  readonly #messages = new Map<string, Message>();
  #latest: Message | undefined;
  /** The same, although a tool has run since. */
  #lastBegun: Message | undefined;
  /** A message that was given whole before any of its pieces had come. */
  #givenEarly: string | undefined;

  *display({ message_id: id, index, delta }: Hook): Generator<Signal> {
    if (!this.#messages.has(id)) {
      const complete = !!this.#givenEarly?.includes(delta.trim());
      this.#givenEarly = undefined;
      this.#messages.set(id, { id, text: "", next: 0, early: new Map(), complete });
      if (!complete) this.#latest = this.#lastBegun = this.#messages.get(id);
    }
    const message = this.#messages.get(id)!;
    if (message.complete) return;
    message.early.set(index, delta);
    for (let text; (text = message.early.get(message.next)) !== undefined;) {
      message.early.delete(message.next++);
      message.text += text;
      yield { type: "text", message: id, text };
    }
  }

  /** A tool has run, so whatever the model says next is a new message. */
  toolRan(): void {
    this.#latest = undefined;
  }

  /** The transcript holds the `whole` message that a call follows, whose pieces may be late. */
  *beforeCall(whole: string): Generator<Signal> {
    this.#latest = this.#lastBegun?.complete ? undefined : this.#lastBegun;
    yield* this.stop(whole);
  }

  /** `Stop` holds the whole last message, so what has not arrived of it need not be waited for. */
  *stop(whole: string): Generator<Signal> {
    const latest = this.#latest;
    const shown = latest?.text.trimStart() ?? "";
    this.#latest = undefined;
    if (latest) latest.complete = true;
    if (latest && whole.startsWith(shown)) {
      yield { type: "text", message: latest.id, text: whole.slice(shown.length) };
    } else if (!shown.includes(whole.trim())) {
      this.#givenEarly = whole;
      yield { type: "text", message: crypto.randomUUID(), text: whole };
    }
  }
}
