/** Decides which of a session's events are worth a notification. */
import { forkRemedy } from "../client/command_line.ts";
import type { AgentStatus } from "../protocol/agent_messages.ts";
import type { SessionEvent } from "../protocol/events.ts";
import type { HostSpec } from "../protocol/host_spec.ts";
import type { FailedTurn } from "../store/inbox_failures.ts";
import { dataDirOf } from "../store/layout.ts";
import { type Notice, notify } from "../store/notify.ts";
import type { Touched } from "../turns/fold.ts";
import { describeLimit, UNKNOWN_SCREEN_MS } from "../turns/needs.ts";
import type { TurnRecord } from "../turns/record.ts";

export interface NotifierOptions {
  readonly spec: HostSpec;
  /** Whether a terminal is attached. */
  watched(): boolean;
  warn(message: string): void;
}

export class Notifier implements Disposable {
  #need: AgentStatus["need"];
  /** True as a host starts, since a limit that it finds was told of by the last. */
  #isLimitKnown = true;
  #isFirstTurn = true;
  #needTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly options: NotifierOptions) {}

  see(event: SessionEvent, { turn, request }: Touched): void {
    const hasGotPast = event.type === "end"
      ? !event.limit
      : event.type === "prompt" && this.#isFirstTurn;
    if (hasGotPast) this.#isLimitKnown = this.#isFirstTurn = false;
    if (event.type === "end" && turn) this.#turnEnded(turn);
    else if (event.type === "status") this.#statusChanged(event);
    else if (event.type === "request" && request && !request.rule) {
      this.#send({
        event: "attention",
        message: `asks: ${request.summary}`,
        request: event.request,
      });
    }
  }

  /** A turn has failed, and waits for a person's decision. A step's failure is its flow's business. */
  failed({ id, error }: FailedTurn): void {
    if (this.options.spec.step) return;
    this.#send({ event: "attention", message: `failed: ${error}`, turn: id, result: "failed" });
  }

  /** The program, or its host, has gone unasked. `how` continues a sentence about the session. */
  died(how: string): Promise<void> {
    return this.#send({ event: "died", message: how });
  }

  [Symbol.dispose](): void {
    clearTimeout(this.#needTimer);
  }

  /** Tells of a usage limit once, however often the cut task is tried, and not again at a restart. */
  #tellOfLimit(status: AgentStatus): void {
    if (status.state !== "limited" || this.#isLimitKnown) return;
    this.#isLimitKnown = true;
    const { name, dir } = this.options.spec;
    const remedy = forkRemedy({ dataDir: dataDirOf(dir, name) }, name);
    this.#send({ event: "limited", message: `${describeLimit(status)}; ${remedy}` });
  }

  #statusChanged(status: AgentStatus): void {
    const { need, reason } = status;
    this.#tellOfLimit(status);
    if (need === this.#need) return;
    this.#need = need;
    clearTimeout(this.#needTimer);
    if (need !== "login" && need !== "unknown" && need !== "budget") return;
    const send = (): unknown =>
      this.#send({ event: "attention", message: `needs a person: ${reason}` });
    this.#needTimer = setTimeout(send, UNKNOWN_SCREEN_MS);
  }

  #turnEnded({ id, from, result, reply, lastMessageAt }: TurnRecord): void {
    // An editor, a flow or another agent follows its own turn.
    const followed = ["editor", "flow", "agent"].includes(from.kind);
    if (followed || result !== "finished" || this.options.watched()) return;
    const words = reply.slice(lastMessageAt).trim();
    this.#send({
      event: "finished",
      message: words ? `${result}: ${words}` : result,
      turn: id,
      result,
    });
  }

  #send(notice: Pick<Notice, "event" | "message" | "request" | "turn" | "result">): Promise<void> {
    const { spec: { name, dir, cwd }, warn } = this.options;
    const message = `${name} ${notice.message}`;
    return notify({ ...notice, message, session: name, cwd, dataDir: dataDirOf(dir, name) }, warn);
  }
}
