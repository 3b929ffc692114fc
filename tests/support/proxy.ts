import { Channel } from "../../lib/wire/channel.ts";
import { textOf } from "./until.ts";

/**
 * Stands between a session's socket and its clients, to break their connections in chosen ways.
 * Attach through `--connection proxy.file`.
 */
export class Proxy {
  /** How many connections there have been. */
  count = 0;
  /** While false, new connections are closed at once. */
  open = true;
  #pairs = new Set();
  #listener;
  #accepting;

  constructor(box, { socket, dir }) {
    const path = box.path("proxy.sock");
    const connection = JSON.parse(textOf(`${dir}/connection.json`));
    this.file = box.write("proxy.json", JSON.stringify({ ...connection, socket: path }));
    this.#listener = Deno.listen({ transport: "unix", path });
    this.#accepting = this.#accept(socket);
    box.use(this);
  }

  /** Closes every connection cleanly, without a word. */
  cut() {
    for (const { client, host } of this.#pairs) [client, host].forEach((end) => end.close());
    this.#pairs.clear();
  }

  /** Swallows what clients send from now on, while output still flows. */
  swallowInput() {
    for (const pair of this.#pairs) pair.deaf = true;
  }

  /** Tells the host that the client has stopped sending. */
  halfClose() {
    for (const { hostSocket } of this.#pairs) hostSocket.closeWrite();
  }

  async [Symbol.asyncDispose]() {
    this.#listener.close();
    await this.#accepting;
    this.cut();
  }

  async #accept(socket) {
    for await (const connection of this.#listener) {
      const hostSocket = this.open &&
        await Deno.connect({ transport: "unix", path: socket }).catch(() => undefined);
      if (!hostSocket) {
        connection.close();
        continue;
      }
      const pair = { client: new Channel(connection), host: new Channel(hostSocket), hostSocket };
      const pump = async (from, to) => {
        for (let bytes; (bytes = await from.readBytes());) {
          if (!pair.deaf || from === pair.host) await to.write(bytes);
        }
        to.close();
      };
      this.count++;
      this.#pairs.add(pair);
      pump(pair.client, pair.host);
      pump(pair.host, pair.client);
    }
  }
}
