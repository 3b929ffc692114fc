/** Where an attach shows the session. */
import { concat } from "../bytes.ts";
import type { Key } from "../terminal/keys.ts";
import type { Channel } from "../wire/channel.ts";
import type { Hello } from "../wire/client_messages.ts";
import type { Painted } from "../wire/messages.ts";
import { newsOf, type Situation } from "./banner.ts";

export interface Display {
  /** How much may wait for stdout before the host is no longer read. */
  readonly backlogBytes: number;
  /** Its part of the next greeting. */
  hello(): Pick<Hello, "window" | "repaint" | "terminal">;
  /** A connection is up. `fresh` if nothing shown so far is this host's. */
  connected(host: Channel, framed: boolean, fresh: boolean): void;
  disconnected(): void;
  /** The child's bytes, which hold only during the call. */
  output(bytes: Uint8Array): void;
  paint(pieces: readonly Uint8Array[], painted: Painted): void;
  /** The host's answer to a `cursor` request. */
  cursor(restore: string): void;
  /** The host has questions for the terminal. */
  ask(queries: readonly string[], id: number): void;
  /** Whether the terminal has yet to answer something, which must not be left for the shell. */
  readonly awaitsReplies: boolean;
  /** Keys have been sent to the child. */
  typed(bytes: Uint8Array): void;
  /** A ping has been answered. */
  measured(roundTripMs: number): void;
  resized(): void;
  /** Takes the answers to its own questions out of what the terminal sends. */
  sift(keys: Key[]): Key[];
  update(situation: Situation): void;
  /** Leaves the terminal as it was found. */
  close(): void;
}

/** A pipe or a file gets the child's bytes and nothing else. News goes to `tell`. */
export class StreamDisplay implements Display {
  /** A pager may pause for long, and bytes that the host skips are gone from the stream. */
  readonly backlogBytes = 64 << 20;
  readonly awaitsReplies = false;
  #told = "";

  constructor(private readonly stdout: Channel, private readonly tell: (news: string) => void) {}

  hello(): Pick<Hello, "window" | "repaint"> {
    return {};
  }

  output(bytes: Uint8Array): void {
    this.stdout.writeBorrowed(bytes);
  }

  paint(pieces: readonly Uint8Array[]): void {
    this.stdout.write(concat(pieces));
  }

  update(situation: Situation): void {
    const news = newsOf(situation).join("; ");
    // One line for an outage, not one for each attempt.
    const gist = news.replace(/\(attempt \d+\)/, "");
    if (news && gist !== this.#told) this.tell(news);
    this.#told = gist;
  }

  sift(keys: Key[]): Key[] {
    return keys;
  }

  connected(): void {}
  disconnected(): void {}
  cursor(): void {}
  ask(): void {}
  typed(): void {}
  measured(): void {}
  resized(): void {}
  close(): void {}
}
