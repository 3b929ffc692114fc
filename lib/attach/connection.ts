/** One connection of an attach: reads it into the display, and says when it is over. */
import { messageOf } from "../failure.ts";
import { onAbort, pause, within } from "../wait.ts";
import type { Channel } from "../wire/channel.ts";
import { type FromHost, fromHost, sendInput } from "../wire/client.ts";
import type { ClientMessage } from "../wire/client_messages.ts";
import type { Ending, Status } from "../wire/messages.ts";
import type { Display } from "./display.ts";

/** After a failed write, the host's last words may still wait to be read. */
const LAST_WORDS_MS = 100;
/** How long the host gets to take the last keys and to confirm a detach. */
const GOODBYE_MS = 1000;
/** A slow client says that it is reading this often, if it has taken at least this much. */
const READING = { everyMs: 250, bytes: 1024 };

export interface ConnectionEvents {
  /** The client now has the output up to `offset`. */
  reached(offset: number, by: "output" | "paint"): void;
  status(status: Status): void;
  pong(id: number | undefined): void;
  ended(ending: Ending): void;
  lost(cause: string): void;
}

export class Connection {
  /** Set when anything arrives. */
  heard = false;
  /** Whether reading is waiting for stdout. */
  blocked = false;
  readonly #closed = new AbortController();
  readonly #reading: Promise<void>;
  #pieces: Uint8Array[] = [];
  #leaving = false;
  #saidReadingAt = 0;

  constructor(
    readonly channel: Channel,
    private readonly framed: boolean,
    private readonly to: { display: Display; stdout: Channel; events: ConnectionEvents },
  ) {
    // Frames may be waiting already, and whoever makes this has to finish first.
    this.#reading = Promise.resolve().then(() => this.#read()).then(
      () => "the connection closed",
      messageOf,
    )
      .then((cause) => this.#lose(cause));
    onAbort(channel.signal, () => this.#writeFailed());
    to.stdout.onProgress = () => this.#stillReading();
  }

  type(bytes: Uint8Array): void {
    if (this.framed) sendInput(this.channel, bytes);
    else this.channel.write(bytes);
  }

  send(message: ClientMessage): void {
    if (this.framed) this.channel.send(message);
  }

  /** Tells the host that the attach is over, and gives it a moment to hear that. */
  async sayGoodbye(): Promise<void> {
    this.#leaving = true;
    this.send({ type: "detach" });
    const gone = this.framed ? this.#reading : this.channel.drained();
    await within(GOODBYE_MS, gone);
  }

  close(): void {
    this.#closed.abort();
    this.channel.close();
  }

  #read(): Promise<void> {
    return this.framed
      ? this.channel.forEachFrame((frame) => this.#take(fromHost(frame)))
      : this.channel.forEachChunk((bytes) => this.#take(bytes));
  }

  #take(message: FromHost | Uint8Array | undefined): void | "stop" | Promise<void> {
    const { display, stdout } = this.to;
    if (this.#closed.signal.aborted) return "stop";
    if (!message || this.#leaving) return;
    this.heard = true;
    if (message instanceof Uint8Array) display.output(message);
    else this.#handle(message);
    if (stdout.unsent <= display.backlogBytes) return;
    this.blocked = true;
    return stdout.drained().then(() => void (this.blocked = false));
  }

  #handle(message: FromHost): void {
    const { display, events } = this.to;
    if ("bytes" in message && message.bytes.length >= READING.bytes) this.#stillReading();
    switch (message.type) {
      case "output":
        display.output(message.bytes);
        return events.reached(message.offset + message.bytes.length, "output");
      case "paint":
        // Half a paint would put history on the terminal that the next one repeats.
        return void this.#pieces.push(message.bytes.slice());
      case "painted":
        display.paint(this.#pieces.splice(0), message);
        return events.reached(message.offset, "paint");
      case "cursor":
        return display.cursor(message.restore);
      case "ask":
        return display.ask(message.queries, message.id);
      case "status":
        return events.status(message);
      case "pong":
        return events.pong(message.id);
      case "end":
        return events.ended(message);
    }
  }

  /** Buffers on the way hide a slow reader's progress, and the host would take it for stalled. */
  #stillReading(): void {
    const now = performance.now();
    if (now - this.#saidReadingAt < READING.everyMs) return;
    this.#saidReadingAt = now;
    this.send({ type: "reading" });
  }

  async #writeFailed(): Promise<void> {
    const { signal } = this.#closed;
    do await pause(LAST_WORDS_MS, signal); while (this.blocked && !signal.aborted);
    this.#lose("the host no longer takes input");
  }

  #lose(cause: string): void {
    if (!this.#closed.signal.aborted) this.to.events.lost(cause);
  }
}
