/** What passes between the editor and one agent: prompts and answers in, events out. */
import type { PromptResponse } from "@agentclientprotocol/sdk";
import { onAbort } from "../wait.ts";
import type { DialogRequest } from "../protocol/agent_messages.ts";
import type { SessionEvent } from "../protocol/events.ts";
import type { SessionInfo } from "../protocol/session_info.ts";
import type { TurnRecord } from "../turns/record.ts";
import type { Prompt } from "./content.ts";
import { Dialogs } from "./dialogs.ts";
import { afterAnswer, type Editor } from "./editor.ts";
import { asRpcError, rpcError } from "./errors.ts";
import { OpenPrompt } from "./open_prompt.ts";
import { Transcript } from "./transcript.ts";

/** The way to a hosted agent. */
export interface AgentLine {
  /** The command line that takes over the session's terminal. */
  readonly attachCommand: string;
  /** Resolves once there is an agent to prompt. */
  reach(): Promise<void>;
  /** What is not carried out comes back through {@linkcode Conversation.refused}. */
  prompt(turn: string, content: Prompt): void;
  answer(request: string, option: string, text?: string): void;
  /** Unqueues or interrupts the latest prompt. */
  cancel(): void;
  /** Whether a failed turn's `error` says that the agent is not signed in. */
  asksToSignIn?(error: string): boolean;
}

export class Conversation {
  readonly #transcript: Transcript;
  readonly #dialogs: Dialogs;
  /** Turns that the editor has heard the last of. */
  readonly #closed = new Set<string>();
  /** Events of others' turns, which would read as the reply to the open prompt. */
  #held: SessionEvent[] = [];
  #prompt: OpenPrompt | undefined;
  #info: SessionInfo | undefined;
  #ignoresCancel = false;

  constructor(
    private readonly editor: Editor,
    private readonly line: AgentLine,
    streamScreen: boolean,
  ) {
    this.#transcript = new Transcript(streamScreen);
    this.#dialogs = new Dialogs(editor, {
      chosen: ({ request }, option, text) => line.answer(request, option, text),
      unanswered: (dialog, fault) => this.#unanswered(dialog, fault),
    });
  }

  /** Whether a prompt waits for its answer. */
  get busy(): boolean {
    return this.#prompt !== undefined;
  }

  /** Runs one turn. `withdrawn` aborts if the editor takes the request back, or hangs up. */
  async prompt(content: Prompt, withdrawn: AbortSignal): Promise<PromptResponse> {
    if (this.busy) throw rpcError("request", "a prompt is running; wait for it or cancel it");
    const prompt = this.#prompt = this.#openPrompt();
    this.#transcript.promptedByEditor(prompt.turn);
    // A joined session's turn goes on without the editor.
    using _ = onAbort(withdrawn, () => this.editor.gone || this.cancel());
    this.line.reach().then(() => {
      prompt.send(() => this.line.prompt(prompt.turn, content));
      this.#review();
    }, (error) => prompt.fail(asRpcError(error)));
    return await prompt.answer;
  }

  cancel(): void {
    this.#prompt?.cancel();
    this.#review();
  }

  /** Sends `turns` as the conversation so far. */
  async replay(turns: readonly TurnRecord[]): Promise<void> {
    const transcript = new Transcript(false);
    for (const turn of turns) {
      for (const update of transcript.updatesOf(turn)) this.editor.update(update);
      await this.editor.drained();
    }
  }

  /** Shows what has happened of the turn in progress. Its open dialog is asked about later. */
  catchUp(events: readonly SessionEvent[]): void {
    // It must not read as the reply to a prompt that the editor has sent meanwhile.
    if (this.#prompt) return events.forEach((event) => this.#take(event));
    for (const event of events) this.#dialogs.see(event);
    for (const update of this.#transcript.catchUp(events)) this.editor.update(update);
  }

  see(event: SessionEvent): void {
    this.#take(event);
    this.#review();
  }

  /** Notes where the session now stands. */
  stands(info: SessionInfo): void {
    const { state, turn } = info.agent ?? {};
    const notice = info.agent?.notice;
    if (notice && notice !== this.#info?.agent?.notice) this.editor.tell(notice);
    this.#info = info;
    if (state === "idle" || (turn && !this.#closed.has(turn))) this.#ignoresCancel = false;
    this.#review();
  }

  /** The prompt or the answer that has this `id` was not carried out. */
  refused(id: string, message: string): void {
    this.#dialogs.refused(id);
    if (id === this.#prompt?.turn) this.#prompt.fail(rpcError("failed", message));
    this.#review();
  }

  /** The agent is out of reach, for the reason given. */
  lost(reason: string): void {
    this.#info = undefined;
    this.#ignoresCancel = false;
    this.#dialogs.forget();
    if (this.#prompt?.sent) this.#prompt.fail(rpcError("failed", reason));
  }

  /** Cancels the open prompt without waiting for the agent, and says no more. */
  close(): void {
    this.#held = [];
    this.#dialogs.forget();
    this.#prompt?.drop();
  }

  #openPrompt(): OpenPrompt {
    const prompt: OpenPrompt = new OpenPrompt({
      attach: this.line.attachCommand,
      interrupt: () => this.line.cancel(),
      ignoredCancel: () => this.#ignoresCancel = this.#info?.agent?.turn === prompt.turn,
      tell: (message) => this.editor.tell(message),
      asksToSignIn: (error) => this.line.asksToSignIn?.(error) ?? false,
      answered: () => {
        this.#closed.add(prompt.turn);
        this.#prompt = undefined;
        this.#review();
        afterAnswer(() => this.busy || this.#held.splice(0).forEach((event) => this.#show(event)));
      },
    });
    return prompt;
  }

  #take(event: SessionEvent): void {
    const prompt = this.#prompt;
    this.#dialogs.see(event);
    if (event.type === "status" || !("turn" in event) || !event.turn) return;
    if (this.#closed.has(event.turn)) return;
    const own = event.turn === prompt?.turn;
    if (own || (!prompt && this.#held.length === 0)) this.#show(event);
    else this.#held.push(event);
    if (own && event.type === "end") prompt.end(event);
  }

  #show(event: SessionEvent): void {
    for (const update of this.#transcript.updatesFor(event)) this.editor.update(update);
    if (event.type !== "end" || event.turn === this.#prompt?.turn) return;
    if (event.error) this.editor.tell(`a turn that was started elsewhere failed: ${event.error}`);
  }

  #review(): void {
    const prompt = this.#prompt;
    if (this.#info) prompt?.watch(this.#info, this.#ignoresCancel);
    // A dialog outside any turn, such as folder trust, matters to the editor once it has a prompt.
    this.#dialogs.offer(({ turn }) =>
      !turn || turn === prompt?.turn ? Boolean(prompt?.wanted) : !this.#closed.has(turn)
    );
  }

  /** The dialog of someone else's turn stays open for them. */
  #unanswered({ turn }: DialogRequest, fault?: string): void {
    if (turn && turn !== this.#prompt?.turn) return;
    if (fault) this.#prompt?.fail(rpcError("failed", fault));
    else this.cancel();
  }
}
