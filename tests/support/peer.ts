import { concat, decode, encode } from "../../lib/bytes.ts";
import { Channel } from "../../lib/wire/channel.ts";
import { greet, readFromHost, sendInput } from "../../lib/wire/client.ts";
import { connectSocket } from "../../lib/wire/socket.ts";
import { matches, until } from "./until.ts";

/** A bare client of a session's socket, which gathers all that it is sent. */
export class Peer {
  /** The framed dialect's messages, in order. */
  messages = [];
  closed = false;
  #chunks = [];

  constructor(channel, framed) {
    this.channel = channel;
    this.framed = framed;
  }

  /** Connects, sends `greeting` as it is, and reads unless `stalled`. */
  static async plain(socket, greeting, { stalled = false } = {}) {
    const peer = new Peer(new Channel(await connectSocket(socket)), false);
    peer.type(greeting);
    return stalled ? peer : peer.read();
  }

  /** Greets in the framed dialect. The host's `answer` is a welcome or a refusal. */
  static async framed(socket, hello, { stalled = false } = {}) {
    const peer = new Peer(new Channel(await connectSocket(socket)), true);
    peer.answer = await greet(peer.channel, { mode: "view", output: true, ...hello });
    return stalled ? peer : peer.read();
  }

  /** Starts reading. */
  read() {
    const next = () => this.framed ? readFromHost(this.channel) : this.channel.readBytes();
    this.reading = (async () => {
      for (let message; (message = await next());) {
        const bytes = this.framed ? message.bytes : message;
        if (bytes) this.#chunks.push(bytes.slice());
        else this.messages.push(message);
      }
      this.closed = true;
    })();
    return this;
  }

  /** Paints and output, as they came. */
  get bytes() {
    this.#chunks = [concat(this.#chunks)];
    return this.#chunks[0];
  }

  get text() {
    return decode(this.bytes);
  }

  type(keys) {
    const bytes = typeof keys === "string" ? encode(keys) : keys;
    if (this.framed) sendInput(this.channel, bytes);
    else this.channel.write(bytes);
    return this.channel.drained();
  }

  waitFor(expected) {
    return until(
      () => matches(this.text, expected),
      () => `${expected} in ${this.text.slice(-2000)}`,
    );
  }

  /** Waits for a message of `type` for which `check` holds. */
  message(type, check = () => true) {
    return until(
      () => this.messages.find((message) => message.type === type && check(message)),
      () => `a ${type} message with ${check} among ${JSON.stringify(this.messages.slice(-20))}`,
    );
  }

  untilClosed() {
    return until(() => this.closed, "the host to hang up");
  }

  async [Symbol.asyncDispose]() {
    this.channel.close();
    await this.reading;
  }
}
