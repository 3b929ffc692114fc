/** A client of a session's turn driver, on the framed socket. */
import { encode } from "../../lib/bytes.ts";
import { connectSession } from "../../lib/client/local/connect.ts";
import { pollUntil } from "../../lib/wait.ts";
import type { AgentEvent, AgentRequest } from "../../lib/protocol/agent_messages.ts";
import type { TurnEnd } from "../../lib/protocol/turn_end.ts";
import type { Channel } from "../../lib/wire/channel.ts";
import { readFromHost, sendInput } from "../../lib/wire/client.ts";

const DEADLINE_MS = 90_000;

type Of<Type> = Extract<AgentEvent, { type: Type }>;

export class AgentClient implements AsyncDisposable {
  readonly events: AgentEvent[] = [];
  /** When each event arrived, by `Date.now()`. */
  readonly arrivals = new Map<AgentEvent, number>();
  readonly #channel: Channel;
  readonly #reading: Promise<void>;
  #screen = "";
  #closed = false;

  private constructor(channel: Channel) {
    this.#channel = channel;
    this.#reading = this.#read().catch(() => {}).finally(() => this.#closed = true);
  }

  static async connect(dir: string, mode: "drive" | "view" = "drive"): Promise<AgentClient> {
    return new AgentClient((await connectSession(dir, { mode, agent: true })).channel);
  }

  get status(): Of<"status"> | undefined {
    return this.all("status").at(-1);
  }

  /** The events of one type so far, of every turn or of one. */
  all<Type extends AgentEvent["type"]>(type: Type, turn?: string): Of<Type>[] {
    return this.events.filter((event) =>
      event.type === type && (!turn || ("turn" in event && event.turn === turn))
    ) as Of<Type>[];
  }

  /** Waits for `find` to give something. A failure shows the last events and the screen. */
  async until<T>(what: string, find: () => T | undefined | false): Promise<T> {
    let found: T | undefined | false;
    await pollUntil(() => !!(found = find()) || this.#closed, DEADLINE_MS);
    if (found) return found;
    const events = this.events.slice(-12).map((event) => JSON.stringify(event).slice(0, 300));
    throw new Error([`never saw ${what}`, ...events, await this.screen()].join("\n"));
  }

  /** Waits for the first event of a type, in `turn` if that is given. */
  first<Type extends AgentEvent["type"]>(type: Type, turn?: string): Promise<Of<Type>> {
    return this.until(`an event "${type}"`, () => this.all(type, turn)[0]);
  }

  /** Waits for an empty input, whether or not the last turn failed. */
  async idle(): Promise<void> {
    const rests = (): boolean => ["idle", "failed"].includes(this.status?.state ?? "");
    await this.until("an idle agent", () => rests() && !this.status?.draft);
  }

  ask(request: AgentRequest): void {
    this.#channel.send({ type: "agent", request });
  }

  /** Queues a prompt, and gives the id of its turn. */
  prompt(text: string): string {
    const turn = crypto.randomUUID();
    this.ask({ type: "prompt", turn, text });
    return turn;
  }

  turn(text: string): Promise<TurnEnd> {
    return this.first("end", this.prompt(text));
  }

  /** Answers `request` with its first option of that kind, or whose label starts so. */
  answer({ request, options }: Of<"request">, kind: string): void {
    const option = options.find((option) => option.kind === kind || option.label.startsWith(kind));
    if (!option) throw new Error(`no ${kind} among ${JSON.stringify(options)}`);
    this.ask({ type: "answer", request, option: option.id });
  }

  /** Answers `request` or, if its dialog changed first, the request that took its place. */
  async insist(request: Of<"request">, kind: string): Promise<void> {
    this.answer(request, kind);
    const resolved = () => this.all("resolved").find((event) => event.request === request.request);
    if ((await this.until("the answer's effect", resolved)).option) return;
    const next = () => this.all("request")[this.all("request").indexOf(request) + 1];
    await this.insist(await this.until("the changed dialog", next), kind);
  }

  /** Presses keys, as a person who is attached. */
  type(keys: string): void {
    sendInput(this.#channel, encode(keys));
  }

  async screen(): Promise<string> {
    this.#screen = "";
    if (!this.#closed) this.#channel.send({ type: "read", scrollback: false, ansi: false });
    await pollUntil(() => this.#screen !== "" || this.#closed, 5000);
    return this.#screen;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#channel.close();
    await this.#reading;
  }

  async #read(): Promise<void> {
    for (let message; (message = await readFromHost(this.#channel));) {
      if (message.type === "screen") this.#screen += message.text;
      if (message.type !== "agent") continue;
      this.events.push(message.event as AgentEvent);
      this.arrivals.set(message.event as AgentEvent, Date.now());
    }
  }
}
