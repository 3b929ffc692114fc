/** Claude Code: hooks in a plugin for this launch, which adds to the user's hooks and settings. */
import * as z from "../../../deps/zod.ts";
import type { Evidence, Signal } from "../../evidence/evidence.ts";
import { HookSpool, writePlugin } from "../../evidence/hooks.ts";
import type { LaunchContext } from "../cli.ts";

const EVENTS = [
  "UserPromptSubmit",
  "MessageDisplay",
  "PreToolUse",
  "PostToolUse",
  "PostToolUseFailure",
  "Stop",
  "StopFailure",
] as const;

const Text = z.catch(z.string(), "");
const Hook = z.object({
  hook_event_name: z.enum(EVENTS),
  session_id: z.string(),
  prompt_id: Text,
  /** A subagent's hooks have one. They are not the turn's. */
  agent_id: z.optional(z.null()),
  prompt: Text,
  message_id: Text,
  index: z.catch(z.int(), 0),
  delta: Text,
  tool_use_id: Text,
  tool_name: Text,
  tool_input: z.optional(z.unknown()),
  tool_response: z.optional(z.unknown()),
  last_assistant_message: Text,
  error: Text,
});
type Hook = z.infer<typeof Hook>;

const ShellOutput = z.object({ stdout: z.string(), stderr: z.string() });

interface Message {
  readonly id: string;
  text: string;
  next: number;
  /** Pieces that overtook an earlier one. */
  readonly early: Map<number, string>;
}

/** Puts hooks in order. They run side by side: a message's last piece can follow `Stop`. */
export class ClaudeHooks {
  #prompt: string | undefined;
  readonly #retired = new Set<string>();
  /** What was typed during the turn. It may start the next, with no hook to say so. */
  #queued: string[] = [];
  readonly #messages = new Map<string, Message>();
  #latest: Message | undefined;
  #stopped = false;

  *take(payload: unknown): Generator<Signal> {
    const hook = Hook.safeParse(payload).data;
    if (!hook || this.#retired.has(hook.prompt_id)) return;
    const submitted = hook.hook_event_name === "UserPromptSubmit";
    if (hook.prompt_id !== this.#prompt || (submitted && !hook.prompt_id)) {
      yield this.#begin(hook, submitted ? hook.prompt : this.#queued.join("\n"));
    } else if (submitted) this.#queued.push(hook.prompt);

    const tool = { type: "tool", id: hook.tool_use_id, name: hook.tool_name } as const;
    switch (hook.hook_event_name) {
      case "MessageDisplay":
        return yield* this.#display(hook);
      case "PreToolUse":
        this.#stopped = false;
        return yield { ...tool, status: "started", input: hook.tool_input };
      case "PostToolUse": {
        this.#latest = undefined;
        const shell = ShellOutput.safeParse(hook.tool_response).data;
        const output = shell ? shell.stdout + shell.stderr : JSON.stringify(hook.tool_response);
        return yield { ...tool, status: "completed", output };
      }
      case "PostToolUseFailure":
        this.#latest = undefined;
        return yield { ...tool, status: "failed", output: hook.error };
      case "Stop":
        return yield* this.#stop(hook.last_assistant_message);
      case "StopFailure":
        return yield {
          type: "end",
          result: "failed",
          error: hook.last_assistant_message || hook.error,
        };
    }
  }

  #begin(hook: Hook, text: string): Signal {
    if (this.#prompt) this.#retired.add(this.#prompt);
    this.#prompt = hook.prompt_id;
    this.#queued = [];
    this.#messages.clear();
    this.#latest = undefined;
    this.#stopped = false;
    return { type: "prompt", text, conversation: hook.session_id };
  }

  *#display({ message_id: id, index, delta }: Hook): Generator<Signal> {
    if (this.#stopped) return;
    if (!this.#messages.has(id)) {
      this.#messages.set(id, this.#latest = { id, text: "", next: 0, early: new Map() });
    }
    const message = this.#messages.get(id)!;
    message.early.set(index, delta);
    for (let text; (text = message.early.get(message.next)) !== undefined;) {
      message.early.delete(message.next++);
      message.text += text;
      yield { type: "text", message: id, text };
    }
  }

  /** `Stop` holds the whole last message, so what has not arrived of it need not be waited for. */
  *#stop(whole: string): Generator<Signal> {
    const { id, text } = this.#latest ?? { id: crypto.randomUUID(), text: "" };
    const shown = text.trimStart();
    if (whole.startsWith(shown)) {
      yield { type: "text", message: id, text: whole.slice(shown.length) };
    } else if (!shown.includes(whole.trim())) {
      yield { type: "text", message: crypto.randomUUID(), text: whole };
    }
    this.#latest = undefined;
    this.#stopped = true;
    yield { type: "stop" };
  }
}

export function openClaude({ dir }: LaunchContext): Evidence {
  const spool = new HookSpool(dir);
  const hooks = new ClaudeHooks();
  const hook = [{ hooks: [{ type: "command", command: spool.command }] }];
  const plugin = writePlugin(dir, {
    ".claude-plugin/plugin.json": { name: "relaykit" },
    "hooks/hooks.json": { hooks: Object.fromEntries(EVENTS.map((event) => [event, hook])) },
  });
  return {
    launch: { args: [plugin] },
    origin: "hooks",
    poll: () => spool.read().flatMap((payload) => hooks.take(payload)),
  };
}
