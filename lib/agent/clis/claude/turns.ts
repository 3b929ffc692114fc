/** Follows Claude Code's turns. Hooks tell them at once, and the transcript has the last word. */
import { dirname, join } from "node:path";
import { REPORT_GRACE_MS, type Signal } from "../../evidence/evidence.ts";
import { CLEARED } from "../../machine/state.ts";
import { Hook, outputOf, StreamedText } from "./hooks.ts";
import { TaskList } from "./tasks.ts";
import { ClaudeTranscript, type Entry, type Rejection, tokensIn } from "./transcript.ts";

/** How long the transcript may trail `Stop` on a busy machine, once the screen is idle. */
const TRANSCRIPT_MS = 1500;
/** How long a call waits for its record, which has the words that the model said before it. */
const CALL_RECORD_MS = 600;
/** How long after a failure at a limit Claude Code may say that it will go on by itself. */
const LIMIT_NOTE_MS = 700;
/** The prompt with which Claude Code wakes its model when a background task has ended. */
const NOTIFICATION = /^\s*<task-notification>/;
/** Background tasks that work for a prompt. A shell or a monitor may well be meant to go on. */
const DELEGATES = ["subagent", "workflow"];

/** One of relaykit's turns. Claude Code gives each report of a subagent a prompt id of its own. */
class Turn {
  readonly prompts = new Set<string>();
  readonly text = new StreamedText();
  /** The transcript's messages, by id. */
  readonly messages = new Map<string, string>();
  readonly openCalls = new Map<string, Hook>();
  /** Subagents whose report the model has not had, and those of them that are still at work. */
  readonly unreported = new Set<string>();
  readonly running = new Set<string>();
  /** Whether one was at work when the model last stopped. */
  delegated = false;
  /** The model's latest answer. */
  answer: { id: string; signal: Extract<Signal, { type: "answer" }> } | undefined;
}

export class ClaudeTurns {
  /** The transcript that the hooks name. */
  transcriptPath = "";
  /** The transcripts of the subagents that have just been started. */
  readonly subagentPaths = new Set<string>();
  /** What has been read and not told yet, because a call waits for its record. */
  readonly #hooks: { hook: Hook; at: number }[] = [];
  readonly #entries: (Entry | Rejection)[] = [];
  readonly #wordsBeforeCall = new Map<string, string>();
  /** The folder of the transcript, which Claude Code names after the directory that it works in. */
  #project: string | undefined;
  #hasStarted = false;
  #atLimit: { end: Extract<Signal, { type: "end" }>; at: number } | undefined;
  /** Whether that transcript is being written. */
  #hasTranscript = false;
  readonly #transcript = new ClaudeTranscript();
  readonly #tasks = new TaskList();
  #contextSize: number | undefined;
  #turn = new Turn();
  #prompt: string | undefined;
  #restingSince = Date.now();
  readonly #retired = new Set<string>();
  /** What was typed during the turn. It may start the next, with no hook to say so. */
  #queued: string[] = [];
  /** Subagents of earlier turns, which hold no later one open. */
  readonly #earlierTasks = new Set<string>();

  /** Takes what has arrived. Records are told last, so that each comes after the hooks before it. */
  *take(payloads: readonly unknown[], records: readonly unknown[], now: number): Generator<Signal> {
    this.#hasTranscript ||= records.length > 0;
    for (const entry of records.flatMap((record) => [...this.#transcript.take(record)])) {
      if (entry.type === "call") this.#wordsBeforeCall.set(entry.id, entry.text);
      else this.#entries.push(entry);
    }
    for (const payload of payloads) {
      const hook = Hook.safeParse(payload).data;
      if (hook) this.#hooks.push({ hook, at: now });
    }
    while (this.#hooks.length > 0) {
      const [{ hook, at }] = this.#hooks;
      if (this.#awaitsRecord(hook) && now - at < CALL_RECORD_MS) return;
      this.#hooks.shift();
      yield* this.#hook(hook);
    }
    for (const entry of this.#entries.splice(0)) {
      if (entry.type !== "rejected") yield* this.#entry(entry, now);
      else if (entry.at >= this.#restingSince) {
        const error = `the agent rejected the prompt: ${entry.reason}`;
        yield { type: "end", result: "failed", error };
      }
    }
    if (this.#atLimit && now - this.#atLimit.at >= LIMIT_NOTE_MS) yield* this.#endAtLimit();
  }

  *#endAtLimit(waits?: true): Generator<Signal> {
    const end = this.#atLimit?.end;
    this.#atLimit = undefined;
    if (end) yield { ...end, limit: { ...end.limit, waits } };
  }

  /** Takes a record of a subagent's transcript, of which only the tokens count. */
  *takeSubagents(record: unknown): Generator<Signal> {
    const tokens = tokensIn(record);
    if (tokens && this.#transcript.isNew(record)) yield tokens;
  }

  /** The hook of a call may overtake the hook of the words before it. */
  #awaitsRecord({ hook_event_name, agent_id, tool_use_id, transcript_path }: Hook): boolean {
    return hook_event_name === "PreToolUse" && !agent_id && transcript_path !== "" &&
      !this.#wordsBeforeCall.has(tool_use_id);
  }

  /** A hook's `cwd` also follows each `cd` of the model's, so it counts only when the project moves. */
  *#followDirectory({ cwd, transcript_path }: Hook): Generator<Signal> {
    const project = dirname(transcript_path);
    if (project !== this.#project && cwd) yield { type: "directory", path: cwd };
    this.#project = project;
  }

  *#sessionStart(hook: Hook): Generator<Signal> {
    const { source, session_id: id } = hook;
    const isFirst = !this.#hasStarted;
    this.#hasStarted = true;
    // A conversation that is resumed goes back to its worktree only afterwards.
    if (source === "startup" || source === "fork") yield* this.#followDirectory(hook);
    if (source === "clear") yield { type: "conversation", id: CLEARED };
    // A fork at the start is not saved until its first prompt.
    if (source === "resume" || (source === "fork" && !isFirst)) yield { type: "conversation", id };
  }

  *#hook(hook: Hook): Generator<Signal> {
    if (hook.agent_id) return yield* this.#subagentHook(hook);
    if (hook.hook_event_name === "SessionStart") return yield* this.#sessionStart(hook);
    if (this.#retired.has(hook.prompt_id)) return;
    this.transcriptPath = hook.transcript_path;
    yield* this.#followDirectory(hook);
    this.#contextSize = hook.context_window?.context_window_size ?? this.#contextSize;
    const submitted = hook.hook_event_name === "UserPromptSubmit";
    if (hook.prompt_id !== this.#prompt || (submitted && !hook.prompt_id)) {
      yield this.#begin(hook, submitted ? hook.prompt : this.#queued.join("\n"));
    } else if (submitted) this.#queued.push(hook.prompt);

    const turn = this.#turn;
    for (const id of turn.unreported) if (hook.prompt.includes(id)) turn.unreported.delete(id);
    switch (hook.hook_event_name) {
      case "MessageDisplay":
        return yield* turn.text.display(hook);
      case "Stop":
        return yield* this.#stop(hook);
      case "StopFailure": {
        const error = hook.last_assistant_message || hook.error;
        // Only the transcript has a limit's reset time, and a first turn may fail before it is begun.
        return yield hook.transcript_path !== ""
          ? { type: "stop", graceMs: TRANSCRIPT_MS, error }
          : { type: "end", result: "failed", error };
      }
      case "PreToolUse": {
        const words = this.#wordsBeforeCall.get(hook.tool_use_id);
        this.#wordsBeforeCall.delete(hook.tool_use_id);
        if (words) yield* turn.text.beforeCall(words);
        break;
      }
      case "PostToolUse":
      case "PostToolUseFailure":
        turn.text.toolRan();
    }
    yield* this.#toolHook(hook);
  }

  #begin(hook: Hook, text: string): Signal {
    const automatic = NOTIFICATION.test(text);
    const joins = this.#turn.delegated || (automatic && this.#turn.unreported.size > 0);
    if (!joins) this.#leaveTurn();
    if (this.#prompt) this.#retired.add(this.#prompt);
    this.#prompt = hook.prompt_id;
    this.#turn.prompts.add(hook.prompt_id);
    this.#queued = [];
    return { type: "prompt", text, conversation: hook.session_id, joins, automatic };
  }

  *#subagentHook(hook: Hook): Generator<Signal> {
    if (this.#earlierTasks.has(hook.agent_id)) return;
    const { unreported, running } = this.#turn;
    if (hook.hook_event_name === "SubagentStart") {
      const folder = join(dirname(hook.transcript_path), hook.session_id, "subagents");
      this.subagentPaths.add(join(folder, `agent-${hook.agent_id}.jsonl`));
      unreported.add(hook.agent_id);
      running.add(hook.agent_id);
    } else if (hook.hook_event_name === "SubagentStop") running.delete(hook.agent_id);
    else yield* this.#toolHook(hook);
  }

  *#toolHook(hook: Hook): Generator<Signal> {
    const { openCalls } = this.#turn;
    const { tool_use_id: id, tool_name: name, tool_input: input } = hook;
    switch (hook.hook_event_name) {
      case "PreToolUse":
        openCalls.set(id, hook);
        return yield { type: "tool", id, name, status: "started", input };
      case "PermissionRequest": {
        // A user's hook may have rewritten the input. This one has the true input, but no id.
        const alike = [...openCalls.values()]
          .filter((call) => call.tool_name === name && call.agent_id === hook.agent_id);
        if (alike.length !== 1) return;
        return yield { type: "tool", id: alike[0].tool_use_id, name, status: "started", input };
      }
      case "PostToolUse":
        openCalls.delete(id);
        return yield {
          type: "tool",
          id,
          name,
          status: "completed",
          output: outputOf(hook),
          plan: this.#tasks.after(hook),
        };
      case "PostToolUseFailure":
        openCalls.delete(id);
        return yield {
          type: "tool",
          id,
          name,
          status: "failed",
          output: hook.error,
          verdict: "allowed",
        };
    }
  }

  *#stop(hook: Hook): Generator<Signal> {
    const turn = this.#turn;
    yield* turn.text.stop(hook.last_assistant_message);
    const running = hook.background_tasks.filter(({ id, type, status }) =>
      DELEGATES.includes(type) && status === "running" && !this.#earlierTasks.has(id)
    );
    for (const { id } of running) turn.unreported.add(id);
    turn.delegated = running.length > 0;
    yield this.#afterStop() ?? { type: "stop", graceMs: this.#hasTranscript ? TRANSCRIPT_MS : 0 };
  }

  /** Why the turn may go on although the model has stopped, if it may. */
  #afterStop(): Signal | undefined {
    if (this.#turn.delegated) return { type: "delegated" };
    return this.#turn.unreported.size > 0 ? { type: "stop", graceMs: REPORT_GRACE_MS } : undefined;
  }

  *#entry(entry: Entry, now: number): Generator<Signal> {
    const { prompts, messages, openCalls } = this.#turn;
    if (entry.type === "tokens") return yield entry.signal;
    if (!prompts.has(entry.prompt) || entry.type === "call") return;
    if (entry.type === "message") {
      const before = messages.get(entry.id);
      messages.set(entry.id, before ? `${before}\n\n${entry.text}` : entry.text);
      return;
    }
    if (entry.type === "thought") return yield { type: "thought", text: entry.text };
    if (entry.type === "answer") {
      // Each block of an answer has a record of its own, with the same counts.
      const { id, model, tokens, stopReason } = entry;
      const isNew = id !== this.#turn.answer?.id;
      const reason = stopReason === "max_tokens" || stopReason === "refusal"
        ? stopReason
        : undefined;
      const signal = { type: "answer", model, tokens, stopReason: reason } as const;
      this.#turn.answer = { id, signal };
      if (isNew && stopReason === "tool_use") yield { ...signal, contextSize: this.#contextSize };
      return;
    }
    if (entry.type === "failedCall") {
      if (!openCalls.delete(entry.id)) return;
      const verdict = entry.wasRefused ? "denied" : undefined;
      return yield { type: "tool", id: entry.id, status: "failed", output: entry.output, verdict };
    }
    if (entry.prompt !== this.#prompt) return;
    if (entry.type === "waits") return yield* this.#endAtLimit(true);
    if (this.#atLimit) return;
    if (entry.type === "interrupted") {
      return yield { type: "end", result: "cancelled", subagentsGoOn: this.#turn.running.size > 0 };
    }
    // Only the hooks have the context's size, and a turn with no call has none before `Stop`.
    if (this.#turn.answer) yield { ...this.#turn.answer.signal, contextSize: this.#contextSize };
    yield { type: "messages", texts: [...messages.values()] };
    if (entry.type === "done") {
      return yield this.#afterStop() ?? { type: "end", result: "finished" };
    }
    const end = { type: "end", result: "failed", error: entry.error, limit: entry.limit } as const;
    if (entry.limit) this.#atLimit = { end, at: now };
    else yield end;
  }

  /** The turn has ended, whatever its subagents still do. */
  turnEnded(): void {
    this.#leaveTurn();
    this.#restingSince = Date.now();
  }

  #leaveTurn(): void {
    for (const id of this.#turn.unreported) this.#earlierTasks.add(id);
    this.#turn = new Turn();
    this.#atLimit = undefined;
  }
}
