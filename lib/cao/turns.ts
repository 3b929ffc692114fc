/** Follows the turns of one CAO terminal. Each `step` looks at it once, and does what is due. */
import { type Dialog, questionOf } from "../agent/screen/dialog.ts";
import { offeredOptions } from "../agent/requests/options.ts";
import { keyOfDialog } from "../agent/screen/reading.ts";
import { Failure, messageOf } from "../failure.ts";
import type { AgentEvent, AgentStatus, DialogRequest } from "../protocol/agent_messages.ts";
import type { TurnEnd } from "../protocol/turn_end.ts";
import type { CaoApi } from "./api.ts";
import { Keys } from "./keys.ts";
import type { Mirror, Sight } from "./mirror.ts";
import { belongs, ReplyReader } from "./reply.ts";

/** The log lags the terminal, and agents pause between frames. A screen this still is at rest. */
const SETTLED_MS = 700;
/** After this much silence, a status or a reply that has not caught up with the screen never will. */
const STALE_MS = 5000;
/** Stands for the prompt of a turn that relaykit did not start. */
const UNSEEN_PROMPT = "(Sent on the CAO server, as by a worker.)";
const DIED = "the agent has exited, and its terminal is at a shell; start a new session";

/** A prompt, in the form in which it is typed. */
export interface Prompt {
  readonly id: string;
  readonly text: string;
}

interface OpenTurn {
  readonly id: string;
  /** Absent for a turn that was started on the server. */
  readonly reader?: ReplyReader;
  /** When the terminal last got input from here. Silence before that says nothing. */
  typedAt: number;
  cancel?: "wanted" | "pressed";
  denied?: boolean;
}

type Ending = Pick<TurnEnd, "result"> & Partial<TurnEnd>;

export class Turns {
  readonly #keys: Keys;
  #queue: Prompt[] = [];
  #turn: OpenTurn | undefined;
  #request: { readonly event: DialogRequest; readonly dialog: Dialog } | undefined;
  /** A dialog that was answered shows until the log has grown past this. */
  #answeredAt = -1;
  /** A cancelled turn may have left its prompt in the input, and half a reply on the screen. */
  #followsCancel = false;
  /** The server's last reply, and the log's length, when no turn was open. */
  #rest: { reply?: string; offset: number } = { offset: 0 };

  constructor(
    private readonly api: CaoApi,
    private readonly terminal: string,
    private readonly mirror: Mirror,
    private readonly emit: (event: AgentEvent) => void,
  ) {
    this.#keys = new Keys(api, terminal, mirror);
  }

  get busy(): boolean {
    return this.#turn !== undefined || this.#queue.length > 0;
  }

  get queue(): readonly Prompt[] {
    return this.#queue;
  }

  /** Notes what the agent said as it started, which is no turn's reply. */
  async begin(): Promise<void> {
    this.#rest = { reply: await this.api.lastReply(this.terminal), offset: this.mirror.offset };
    this.emit(this.#status(this.mirror.sight()));
  }

  enqueue(prompt: Prompt): void {
    this.#queue.push(prompt);
  }

  cancel(id = this.#turn?.id): void {
    if (this.#turn && this.#turn.id === id) this.#turn.cancel ??= "wanted";
    this.#endQueued((prompt) => prompt.id === id, { result: "cancelled", cancelledBy: "caller" });
  }

  /** Fails the open turn, and every prompt that waits. */
  fail(error: string): void {
    if (this.#turn) this.#end({ result: "failed", error });
    this.#endQueued(() => true, { result: "failed", error });
  }

  async answer(request: string, id: string): Promise<void> {
    const open = this.#request;
    if (open?.event.request !== request) throw new Failure("that request is no longer open");
    const option = open.event.options.find((each) => each.id === id);
    if (!option) throw new Failure(`there is no option "${id}"`, "usage");
    await this.#keys.choose(open.dialog, option);
    this.#answeredAt = this.mirror.offset;
    if (this.#turn) this.#turn.denied = option.kind.startsWith("reject");
    if (this.#turn) this.#turn.typedAt = performance.now();
    this.#resolve(id);
  }

  async step(): Promise<void> {
    await this.mirror.refresh();
    const sight = this.mirror.sight();
    this.#followDialog(sight);
    if (sight.kind === "shell" && this.#isStill(SETTLED_MS)) this.fail(DIED);
    else if (this.#turn) await this.#followTurn(this.#turn, sight);
    else await this.#betweenTurns(sight);
    this.emit(this.#status(sight));
  }

  #isStill(ms: number): boolean {
    return this.mirror.quietMs >= ms && performance.now() - (this.#turn?.typedAt ?? 0) >= ms;
  }

  #followDialog(sight: Sight): void {
    const dialog = sight.kind === "dialog" ? sight.dialog : undefined;
    const open = this.#request;
    // A look may catch the dialog half redrawn.
    if (sight.kind === "unclear" && !this.#isStill(SETTLED_MS)) return;
    if (open && (!dialog || keyOfDialog(dialog) !== keyOfDialog(open.dialog))) this.#resolve();
    if (!dialog || this.#request || this.#turn?.cancel) return;
    if (this.mirror.offset === this.#answeredAt) return;
    // A profile's dialog is known at sight, and may blink. Any other could be half of a reply.
    if (!this.mirror.known && !this.#isStill(SETTLED_MS)) return;
    const turn = this.#turn ?? this.#open(crypto.randomUUID(), UNSEEN_PROMPT);
    const rules = this.mirror.known?.profile.options ?? [];
    const event: DialogRequest = {
      type: "request",
      request: crypto.randomUUID(),
      kind: "approval",
      turn: turn.id,
      question: questionOf(dialog),
      text: dialog.text,
      source: "screen",
      options: offeredOptions(dialog, rules, { inTurn: true, onlyRefusals: false }),
    };
    this.#request = { event, dialog };
    this.emit(event);
  }

  #resolve(option?: string): void {
    if (this.#request) {
      this.emit({ type: "resolved", request: this.#request.event.request, option });
    }
    this.#request = undefined;
  }

  async #betweenTurns(sight: Sight): Promise<void> {
    const { mirror } = this;
    if (sight.kind === "working") return void this.#open(crypto.randomUUID(), UNSEEN_PROMPT);
    if (!this.#isStill(SETTLED_MS)) return;
    if (mirror.hint === "error" && sight.kind !== "ready") return this.fail(this.#serverError());
    if (this.#followsCancel) {
      this.#followsCancel = false;
      await this.#keys.clearDraft();
      return void await this.#readLastReply();
    }
    if (sight.kind !== "ready") return;
    const statusAllows = mirror.hintsReady || mirror.hint === "error";
    if (!mirror.known && !statusAllows && !this.#isStill(STALE_MS)) return;
    // Asking for the reply takes time, so a prompt waits for the fresh look of the next step.
    if (mirror.offset !== this.#rest.offset) return await this.#noteReplyToOthers();
    const prompt = this.#queue.shift();
    if (!prompt) return;
    const turn = this.#open(prompt.id, prompt.text, new ReplyReader(mirror, prompt.text));
    try {
      await this.api.input(this.terminal, prompt.text);
    } catch (error) {
      // It may have been typed all the same, so it is never sent again.
      return this.#end({ result: "failed", error: messageOf(error) });
    }
    turn.typedAt = performance.now();
    if (this.#turn) this.emit({ type: "turn", turn: turn.id, state: "submitted" });
  }

  /** The server types a worker's message into its lead by itself, which starts a turn. */
  async #noteReplyToOthers(): Promise<void> {
    const earlier = this.#rest.reply;
    const reply = await this.#readLastReply();
    if (!reply || reply === earlier) return;
    this.#open(crypto.randomUUID(), UNSEEN_PROMPT);
    this.#end({ result: "finished", reply });
  }

  async #readLastReply(): Promise<string | undefined> {
    const { offset } = this.mirror;
    const reply = await this.api.lastReply(this.terminal);
    this.#rest = { reply: reply ?? this.#rest.reply, offset };
    return reply;
  }

  async #followTurn(turn: OpenTurn, sight: Sight): Promise<void> {
    const { mirror } = this;
    const gained = turn.reader?.gained();
    if (turn.cancel) return await this.#followCancel(turn, sight);
    if (!this.#isStill(SETTLED_MS) || sight.kind === "dialog") return;
    if (mirror.hint === "error" && !mirror.known) {
      return this.#end({ result: "failed", error: this.#serverError() });
    }
    const isAtRest = sight.kind === "ready" || (sight.kind === "draft" && gained?.text);
    if (!isAtRest || !(mirror.known || mirror.hintsReady)) return;
    // A request that hangs looks like this too. It can be cancelled.
    if (gained && !turn.denied && !/[\p{L}\p{N}\p{Extended_Pictographic}]/u.test(gained.text)) {
      return;
    }

    const earlier = this.#rest.reply;
    const last = await this.#readLastReply();
    const { offset } = mirror;
    await mirror.refresh();
    if (mirror.offset !== offset) return void (this.#rest.reply = earlier);
    if (!gained) return this.#end({ result: "finished", reply: last === earlier ? "" : last });
    if (gained.error) return this.#end({ result: "failed", error: gained.error });
    if (turn.denied && (mirror.known || !last || !belongs(last, gained))) {
      return this.#end({ result: "cancelled", cancelledBy: "denial" });
    }
    if (last && belongs(last, gained)) return this.#end({ result: "finished", reply: last });
    const { text: reply, truncated } = gained;
    if (mirror.known) return this.#end({ result: "finished", reply, truncated });
    if (!this.#isStill(STALE_MS)) return;
    const error =
      `the agent has stopped with no reply to this prompt. It shows:\n${mirror.lastRows()}`;
    this.#end({ result: "failed", error });
  }

  async #followCancel(turn: OpenTurn, sight: Sight): Promise<void> {
    if (turn.cancel === "wanted") {
      await this.#keys.interrupt();
      turn.cancel = "pressed";
      turn.typedAt = performance.now();
    } else if (!this.#isStill(SETTLED_MS)) return;
    else if (sight.kind === "dialog") turn.cancel = "wanted";
    else if (sight.kind === "ready" || sight.kind === "draft") {
      this.#followsCancel = true;
      this.#end({ result: "cancelled", cancelledBy: "caller" });
    }
  }

  #serverError(): string {
    return `CAO says that the agent has failed. It shows:\n${this.mirror.lastRows()}`;
  }

  #open(id: string, text: string, reader?: ReplyReader): OpenTurn {
    this.emit({ type: "prompt", turn: id, text, by: reader ? "caller" : "agent" });
    return this.#turn = { id, reader, typedAt: performance.now() };
  }

  #end(ending: Ending): void {
    const turn = this.#turn;
    if (!turn) return;
    this.#resolve();
    this.#turn = undefined;
    if (this.mirror.known) this.mirror.known.watcher.following = false;
    this.emit({
      type: "end",
      turn: turn.id,
      source: "screen",
      ...ending,
      reply: ending.reply ?? "",
    });
  }

  #endQueued(isMeant: (prompt: Prompt) => boolean, ending: Ending): void {
    const ended = this.#queue.filter(isMeant);
    this.#queue = this.#queue.filter((prompt) => !isMeant(prompt));
    for (const { id } of ended) {
      this.emit({ type: "end", turn: id, reply: "", source: "screen", ...ending });
    }
  }

  #status({ kind }: Sight): AgentStatus {
    const status = { type: "status", turn: this.#turn?.id } as const;
    const reason = this.#request?.event.question;
    if (reason !== undefined) return { ...status, state: "attention", need: "approval", reason };
    if (kind === "login") {
      return { ...status, state: "attention", need: "login", reason: "it is not signed in" };
    }
    const isStuck = this.busy && kind !== "working" && this.#isStill(2 * STALE_MS);
    return {
      ...status,
      state: this.#turn ? "working" : "idle",
      draft: (!this.#turn && !this.#followsCancel && kind === "draft") || undefined,
      waiting: isStuck ? "the agent shows no sign of work, and is not known to be done" : undefined,
    };
  }
}
