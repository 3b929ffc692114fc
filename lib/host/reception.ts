/** Reads each new connection's greeting, and hands it to its dialect. A fault costs only itself. */
import { type Actor, ActorSchema } from "../protocol/events.ts";
import { agentAround } from "../store/enclosing_agent.ts";
import { dataDirOf } from "../store/layout.ts";
import type { Descriptor } from "../terminal/descriptor.ts";
import { Channel } from "../wire/channel.ts";
import { PROTOCOL_VERSION, ProtocolError } from "../wire/frames.ts";
import { MAX_GREETING_BYTES, parseGreeting } from "../wire/greeting.ts";
import { ClientMessage } from "../wire/client_messages.ts";
import type { Refusal } from "../wire/messages.ts";
import { peerProcess } from "../wire/socket.ts";
import { FramedClient, refusalOf } from "./framed_client.ts";
import { servePlain } from "./plain_client.ts";
import type { HostContext } from "./context.ts";
import { runsAgent } from "./unfollowed_agent.ts";

/** As long as the plain dialect allows. */
const GREETING_TIMEOUT_MS = 2000;
/** Past this many that have not greeted, the oldest makes way. */
const MAX_STRANGERS = 128;

export class Reception implements Disposable {
  /** Connections that have not been admitted yet, oldest first. */
  readonly #strangers = new Map<Channel, ReturnType<typeof setTimeout>>();

  constructor(private readonly context: HostContext) {}

  async receive(connection: Descriptor): Promise<void> {
    const channel = new Channel(connection);
    const agent = this.#agentBehind(connection);
    if (this.#strangers.size >= MAX_STRANGERS) this.#turnAway(this.#strangers.keys().next().value!);
    this.#strangers.set(channel, setTimeout(() => this.#turnAway(channel), GREETING_TIMEOUT_MS));
    try {
      const greeting = parseGreeting(await channel.readLine(MAX_GREETING_BYTES) ?? "");
      if (greeting?.dialect === "plain" && this.#admit(channel)) {
        return await servePlain(this.context, channel, greeting.mode, agent);
      }
      if (greeting?.dialect === "framed") await this.#serveFramed(channel, greeting.version, agent);
    } catch {
      // Garbage, or a step that cannot be marked: the plain dialect has no way to say why.
    }
    this.#turnAway(channel);
  }

  [Symbol.dispose](): void {
    for (const channel of this.#strangers.keys()) this.#turnAway(channel);
  }

  /** The agent that `connection` comes from, whatever it will say of itself. */
  #agentBehind(connection: Descriptor): Actor | undefined {
    const { spec } = this.context;
    const pid = runsAgent(spec) ? peerProcess(connection) : undefined;
    return pid ? agentAround(pid, dataDirOf(spec.dir, spec.name)) : undefined;
  }

  async #serveFramed(channel: Channel, version: number, agent?: Actor): Promise<void> {
    const refuse = (reason: Refusal["reason"], message: string): Promise<void> =>
      channel.send({ type: "refused", reason, message });
    if (version !== PROTOCOL_VERSION) {
      const versions = `the host speaks protocol ${PROTOCOL_VERSION} and the client ${version}`;
      return refuse("version", `${versions}; use the same release of relaykit for both`);
    }
    try {
      const frame = await channel.readFrame();
      const hello = ClientMessage.safeParse(frame?.type === "message" && frame.json).data;
      if (hello?.type !== "hello") throw new ProtocolError("the first frame must be a hello");
      const from = agent ?? ActorSchema.safeParse(hello.from).data;
      const refusal = await refusalOf(this.context, hello, from);
      if (refusal) return await channel.send(refusal);
      if (this.#admit(channel)) await new FramedClient(this.context, channel, hello, from).serve();
    } catch (error) {
      if (!(error instanceof ProtocolError)) throw error;
      refuse("protocol", error.message);
    }
  }

  #admit(channel: Channel): boolean {
    clearTimeout(this.#strangers.get(channel));
    return this.#strangers.delete(channel);
  }

  #turnAway(channel: Channel): void {
    this.#admit(channel);
    channel.close();
  }
}
