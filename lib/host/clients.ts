/** Everyone who is connected, and which of them decides the child's size, terminal and pace. */
import { sameSize, type Size } from "../terminal/size.ts";
import type { AgentEvent } from "../protocol/agent_messages.ts";
import type { Channel } from "../wire/channel.ts";
import type { TerminalReport } from "../wire/client_messages.ts";
import type { Enclosing, Ending, HostMessage, Status } from "../wire/messages.ts";
import type { Child } from "./child.ts";
import type { DriverTerminal } from "./driver_terminal.ts";
import type { Feed } from "./feed.ts";
import { Focus } from "./focus.ts";

export const MAX_CLIENTS = 128;
/** Output never queues, but messages do. A client with this many unread bytes is cut off. */
const MAX_UNSENT_BYTES = 32 << 20;

export interface Subscriber {
  readonly channel: Channel;
  readonly framed: boolean;
  /** Names its attach, across connections. */
  readonly client?: string;
  readonly feed?: Feed;
  /** Whether it asked for the agent's events. */
  readonly agent?: boolean;
  /** The size that it gives the child, if it may and has a window. */
  wants?: Size;
  /** A driver's terminal, if its client can put questions to it. */
  readonly terminal?: DriverTerminal;
  /** The ssh agent of a driver's login. */
  readonly sshAgent?: string;
  /** The session in whose terminal it shows this one. */
  readonly inside?: Enclosing;
}

export class Clients {
  readonly focus: Focus;
  /** The last one that `wants` a size owns it. */
  readonly #members = new Set<Subscriber>();
  #owner: Subscriber | undefined;
  #status = "";

  constructor(private readonly child: Child, private readonly status: () => Status) {
    this.focus = new Focus(child);
    child.room = () => this.#room();
  }

  /** The sessions in whose terminals this one is being shown. */
  get shownIn(): Enclosing[] {
    return [...this.#members].flatMap(({ inside }) => inside ?? []);
  }

  get members(): ReadonlySet<Subscriber> {
    return this.#members;
  }

  /** Whether one more fits, once those that have gone without a word are counted out. */
  async hasRoom(): Promise<boolean> {
    if (this.#members.size < MAX_CLIENTS) return true;
    await Promise.all([...this.#members].map(({ channel }) => channel.probe()));
    return this.#members.size < MAX_CLIENTS;
  }

  /** Adds `member` until its channel closes. */
  add(member: Subscriber): void {
    if (member.channel.signal.aborted) return;
    const replaced = [...this.#members].find(({ client }) => client && client === member.client);
    this.#members.add(member);
    this.claimSize(member);
    if (member.wants) this.focus.set(member, true);
    else if (member.sshAgent) this.#followLogins();
    // Keys caught on a stalled link must not arrive after those typed since.
    replaced?.channel.close();
    this.tell(member, this.status());
    member.channel.signal.addEventListener("abort", () => {
      this.#members.delete(member);
      this.focus.set(member, false);
      this.child.pty?.roomMade();
      if (member.sshAgent) this.#followLogins();
      if (member !== this.#owner) return;
      this.#owner = this.child.replies.terminal = undefined;
      const heir = [...this.#members].findLast(({ wants }) => wants);
      if (heir) this.claimSize(heir);
    });
  }

  /** Makes `member` the owner of the size, if it has one to give. */
  claimSize(member: Subscriber): void {
    if (!member.wants || member === this.#owner || !this.#members.delete(member)) return;
    this.#members.add(this.#owner = member);
    this.resize(member.wants);
    this.#followLogins();
    this.child.replies.terminal = member.terminal;
    const facts = member.terminal?.facts ?? {};
    if (Object.keys(facts).length > 0) this.child.learn(facts);
  }

  /** Takes what `member`'s terminal has said of itself. */
  terminalReported(member: Subscriber, { replies, answered, themeChanged }: TerminalReport): void {
    const { terminal } = member;
    if (!terminal) return;
    terminal.learn(replies);
    if (member === this.#owner) this.child.learn(terminal.facts, themeChanged);
    for (const id of answered ?? []) terminal.answered(id);
  }

  /** Follows a change of `member`'s window. */
  windowChanged(member: Subscriber, view: Size, cursorRow: number | undefined): void {
    const follows = member === this.#owner && !sameSize(member.wants, this.child.screen.size);
    if (follows) this.resize(member.wants!);
    const top = member.feed?.windowChanged(view, cursorRow);
    // What the owner's terminal has put in its scrollback must not stay on the screen as well.
    if (follows && top !== undefined) this.child.screen.emulator.scrollTo(top);
  }

  resize(size: Size): void {
    if (sameSize(size, this.child.screen.size)) return;
    for (const { feed } of this.#members) feed?.childResizing();
    this.child.resize(size);
    this.statusChanged();
  }

  outputArrived(): void {
    for (const { feed } of this.#members) feed?.outputArrived();
  }

  statusChanged(): void {
    const status = this.status();
    if (this.#status === (this.#status = JSON.stringify(status))) return;
    for (const member of this.#members) this.tell(member, status);
  }

  agentEvent(event: AgentEvent): void {
    for (const member of this.#members) {
      if (member.agent) this.tell(member, { type: "agent", event });
    }
  }

  tell({ channel, framed }: Subscriber, message: HostMessage): void {
    if (channel.unsent > MAX_UNSENT_BYTES) channel.close();
    else if (framed) channel.send(message);
  }

  /** Gives `member` the last output and the `ending`, if the session has one, then hangs up. */
  async dismiss(member: Subscriber, ending: Ending | undefined): Promise<void> {
    member.feed?.finish();
    await member.feed?.done;
    if (ending) this.tell(member, { type: "end", ...ending });
    await member.channel.drained();
    member.channel.close();
  }

  #room(): number {
    let room = Infinity;
    for (const { feed } of this.#members) if (feed) room = Math.min(room, feed.room);
    return room;
  }

  #followLogins(): void {
    this.child.sshAgent?.follow(
      [...this.#members].flatMap(({ sshAgent }) => sshAgent ?? []).reverse(),
    );
  }
}
