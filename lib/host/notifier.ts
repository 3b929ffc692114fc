/** Decides which of a session's events are worth a notification. */
import type { AgentEvent, AgentStatus } from "../protocol/agent_messages.ts";
import type { Actor } from "../protocol/events.ts";
import type { HostSpec } from "../protocol/host_spec.ts";
import type { TurnEnd } from "../protocol/turn_end.ts";
import { dataDirOf } from "../store/layout.ts";
import { type Notice, notify } from "../store/notify.ts";

/** A CLI's screen can be unknown for a moment as it starts. A need that lasts this long is real. */
const UNKNOWN_SCREEN_MS = 2000;

export interface NotifierOptions {
  readonly spec: HostSpec;
  /** Whether a terminal is attached. */
  watched(): boolean;
  warn(message: string): void;
}

export class Notifier implements Disposable {
  #need: AgentStatus["need"];
  #needTimer: ReturnType<typeof setTimeout> | undefined;
  #promptedBy: Actor["kind"] | undefined;

  constructor(private readonly options: NotifierOptions) {}

  see(event: AgentEvent, from: Actor): void {
    if (event.type === "prompt") this.#promptedBy = from.kind;
    else if (event.type === "end") this.#turnEnded(event);
    else if (event.type === "status") this.#statusChanged(event);
    else if (event.type === "request") {
      this.#send({
        event: "attention",
        message: `asks: ${event.question}`,
        request: event.request,
      });
    }
  }

  /** The program, or its host, has gone unasked. `how` continues a sentence about the session. */
  died(how: string): Promise<void> {
    return this.#send({ event: "died", message: how });
  }

  [Symbol.dispose](): void {
    clearTimeout(this.#needTimer);
  }

  #statusChanged({ need, reason }: AgentStatus): void {
    if (need === this.#need) return;
    this.#need = need;
    clearTimeout(this.#needTimer);
    if (need !== "login" && need !== "unknown") return;
    const send = (): unknown =>
      this.#send({ event: "attention", message: `needs a person: ${reason}` });
    this.#needTimer = setTimeout(send, UNKNOWN_SCREEN_MS);
  }

  #turnEnded({ turn, result, reply, lastMessageAt, error, interrupted }: TurnEnd): void {
    // An editor, a flow or another agent follows its own turn, and whoever cancels one knows of it.
    const followed = ["editor", "flow", "agent"].includes(this.#promptedBy ?? "");
    if (followed || interrupted || result === "cancelled" || this.options.watched()) return;
    const words = result === "failed" ? error : reply.slice(lastMessageAt).trim();
    this.#send({
      event: "finished",
      message: words ? `${result}: ${words}` : result,
      turn,
      result,
    });
  }

  #send(notice: Pick<Notice, "event" | "message" | "request" | "turn" | "result">): Promise<void> {
    const { spec: { name, dir, cwd }, warn } = this.options;
    const message = `${name} ${notice.message}`;
    return notify({ ...notice, message, session: name, cwd, dataDir: dataDirOf(dir, name) }, warn);
  }
}
