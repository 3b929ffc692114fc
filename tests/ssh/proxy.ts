/** The network between two machines: a proxy that can delay, stall and cut what it carries. */
import { pause } from "../../lib/wait.ts";
import { Channel } from "../../lib/wire/channel.ts";

interface Line {
  readonly ends: readonly Channel[];
  /** While it is pending, nothing is delivered. */
  stall?: PromiseWithResolvers<void>;
}

export class Proxy implements Disposable {
  roundTripMs = 0;
  /** Hang up on new connections. */
  down = false;
  accepted = 0;
  readonly #lines = new Set<Line>();

  constructor(
    private readonly listener: Deno.Listener,
    private readonly connect: () => Promise<Deno.Conn>,
  ) {
    this.#accept();
  }

  get open(): number {
    return this.#lines.size;
  }

  /** Closes every connection, and loses what is on its way. */
  cut(): void {
    for (const line of this.#lines) this.#close(line);
  }

  /** Stops the present connections without a word, as a sleeping laptop does. New ones work. */
  stall(): void {
    for (const line of this.#lines) line.stall ??= Promise.withResolvers();
  }

  /** Delivers all that was stalled. */
  resume(): void {
    for (const line of this.#lines) line.stall?.resolve();
  }

  [Symbol.dispose](): void {
    this.listener.close();
    this.cut();
  }

  async #accept(): Promise<void> {
    for await (const near of this.listener) {
      this.accepted++;
      const far = this.down ? undefined : await this.connect().catch(() => undefined);
      if (!far) {
        near.close();
        continue;
      }
      for (const end of [near, far]) {
        if ("setNoDelay" in end) (end as Deno.TcpConn).setNoDelay(true);
      }
      const line = { ends: [new Channel(near), new Channel(far)] };
      this.#lines.add(line);
      this.#carry(line, line.ends[0], line.ends[1]);
      this.#carry(line, line.ends[1], line.ends[0]);
    }
  }

  async #carry(line: Line, from: Channel, to: Channel): Promise<void> {
    let delivered = Promise.resolve();
    for (let bytes; (bytes = (await from.readBytes())?.slice());) {
      const [chunk, due] = [bytes, performance.now() + this.roundTripMs / 2];
      delivered = delivered.then(async () => {
        const wait = due - performance.now();
        if (wait > 0) await pause(wait, to.signal);
        await line.stall?.promise;
        await to.write(chunk);
      });
    }
    await delivered;
    await line.stall?.promise;
    this.#close(line);
  }

  #close(line: Line): void {
    this.#lines.delete(line);
    for (const end of line.ends) end.close();
    line.stall?.resolve();
  }
}
