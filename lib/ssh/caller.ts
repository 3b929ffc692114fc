/** The near end of the calls in `calls.ts`. */
import { Failure } from "../failure.ts";
import { Bell, onAbort } from "../wait.ts";
import type { Channel } from "../wire/channel.ts";
import { type Call, encodeLine, MAX_LINE_BYTES, ReplyMessage, WINDOW } from "./calls.ts";
import { readLines } from "./long_lines.ts";

type Request = Omit<Call, "call">;

export class Caller {
  /** Resolves when the link has ended. */
  readonly closed: Promise<void>;
  readonly #open = new Map<number, { replies: ReplyMessage[]; bell: Bell }>();
  #calls = 0;
  #broken = false;

  /** `whyBroken` gives what to throw from a call of `method` that the end of the link cut short. */
  constructor(
    readonly host: string,
    private readonly channel: Channel,
    private readonly whyBroken: (method: string) => Promise<Error>,
  ) {
    this.closed = this.#listen().catch(() => {}).then(() => {
      this.#broken = true;
      for (const { bell } of this.#open.values()) bell.ring();
    });
  }

  /** Calls a method that has one result. Aborting `signal` throws its reason. */
  async call<Result>(request: Request, signal?: AbortSignal): Promise<Result> {
    for await (const item of this.stream<Result>(request, signal)) return item;
    signal?.throwIfAborted();
    return undefined as Result;
  }

  /** Calls a method that has many. Aborting `signal` ends them. */
  async *stream<Item>(request: Request, signal?: AbortSignal): AsyncIterable<Item> {
    const call = ++this.#calls;
    const replies: ReplyMessage[] = [];
    const bell = new Bell();
    using _abort = onAbort(signal, () => bell.ring());
    this.#open.set(call, { replies, bell });
    this.channel.write(encodeLine({ call, ...request }));
    let finished = false;
    try {
      for (let taken = 0; !finished && !signal?.aborted;) {
        const reply = replies.shift();
        if (!reply && this.#broken) throw await this.whyBroken(request.method);
        if (!reply) {
          await bell.wait();
          continue;
        }
        finished = Boolean(reply.last);
        const { failure } = reply;
        if (failure) throw new Failure(failure.message, failure.kind, failure.code);
        if (reply.item !== undefined) yield reply.item as Item;
        if (++taken % (WINDOW / 2) === 0) this.channel.write(encodeLine({ call, read: taken }));
      }
    } finally {
      this.#open.delete(call);
      if (!finished) this.channel.write(encodeLine({ call, stop: true }));
    }
  }

  async #listen(): Promise<void> {
    for await (const line of readLines(this.channel, MAX_LINE_BYTES)) {
      const reply = ReplyMessage.parse(JSON.parse(line));
      const open = this.#open.get(reply.call);
      open?.replies.push(reply);
      open?.bell.ring();
    }
  }
}
