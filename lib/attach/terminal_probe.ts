/** Asks the person's terminal about itself for the host, and keeps the answers from the program. */
import { decode, encode } from "../bytes.ts";
import {
  ATTRIBUTES,
  CELL_PIXELS,
  COLOUR_SCHEME,
  type Facts,
  factsFrom,
  FIRST_QUERIES,
  pixelsIn,
  queryOf,
  THEME_QUERIES,
  WINDOW_PIXELS,
} from "../terminal/facts.ts";
import { type Key, KeySplitter } from "../terminal/keys.ts";
import { libc, makeRaw, stdinHasInput, windowPixels } from "../terminal/libc.ts";
import { terminalSize } from "../terminal/own_terminal.ts";
import { runPromisesNext } from "../terminal/poller.ts";
import type { TerminalReport } from "../wire/client_messages.ts";

/** How long the start of a program waits for a terminal that says nothing. */
const BEFORE_START_MS = 300;
/** A terminal that never ends a round must not make the list of them grow. */
const MAX_OPEN_ROUNDS = 4096;

/** What was typed while {@linkcode describeOwnTerminal} read, for the attach that follows it. */
const typedAhead: Key[] = [];

/** `queries`, then the one that ends a round. */
function roundOf(queries: readonly string[]): string {
  return `${queries.join("")}${ATTRIBUTES}`;
}

/** The terminal's replies, with the size of a cell worked out if it has not said that. */
function repliesIn(facts: Facts): string[] {
  const replies = Object.values(facts);
  if (pixelsIn(facts[CELL_PIXELS])) return replies;
  const { width, height } = pixelsIn(facts[WINDOW_PIXELS]) ?? windowPixels(1);
  const { cols, rows } = terminalSize();
  const cell = `\x1b[6;${Math.floor(height / rows)};${Math.floor(width / cols)}t`;
  return pixelsIn(cell) ? [...replies, cell] : replies;
}

/**
 * What this process's terminal says of itself, for a program that is about to be started and then
 * attached to. Many programs ask for their colours once, before any client can connect.
 */
export function describeOwnTerminal(): string[] | undefined {
  if (!Deno.stdin.isTerminal() || !Deno.stdout.isTerminal()) return undefined;
  using _raw = makeRaw(0, false);
  Deno.stdout.writeSync(encode(roundOf(FIRST_QUERIES)));
  const deadline = performance.now() + BEFORE_START_MS;
  const [splitter, buffer] = [new KeySplitter(), new Uint8Array(4096)];
  let facts: Facts = {};
  while (!facts[ATTRIBUTES] && stdinHasInput(deadline - performance.now())) {
    const count = libc.read(0, buffer, BigInt(buffer.length));
    if (count <= 0 || performance.now() > deadline + BEFORE_START_MS) break;
    for (const key of splitter.push(buffer.subarray(0, count))) {
      if (key.kind === "reply") facts = { ...facts, ...factsFrom([decode(key.bytes)]) };
      else typedAhead.push(key);
    }
  }
  typedAhead.push(...splitter.flush());
  return repliesIn(facts);
}

/** The keys that {@linkcode describeOwnTerminal} has read. */
export function takeTypedAhead(): Key[] {
  return typedAhead.splice(0);
}

interface Round {
  /** The host's number for it, if the host asked. */
  readonly id?: number;
  readonly queries: readonly string[];
}

export class TerminalProbe {
  #facts: Facts = {};
  /** Those that the terminal has not ended yet, oldest first. */
  readonly #rounds: Round[] = [];

  /** `write` sends text to the terminal, and `report` tells the host. */
  constructor(
    private readonly write: (text: string) => void,
    private readonly report: (message: TerminalReport) => void,
  ) {}

  /** All that the terminal has said. */
  get replies(): string[] {
    return repliesIn(this.#facts);
  }

  /** Whether replies are still to come. */
  get waiting(): boolean {
    return this.#rounds.length > 0;
  }

  ask(queries: readonly string[], id?: number): void {
    if (this.#rounds.push({ id, queries }) > MAX_OPEN_ROUNDS) this.#rounds.shift();
    this.write(roundOf(queries));
  }

  /** Takes the answers out of `keys`. `askTheme` may leave out what the program has recoloured. */
  sift(keys: Key[], askTheme: (queries: readonly string[]) => void): Key[] {
    if (!keys.some(({ kind }) => kind === "reply")) return keys;
    const answered: number[] = [];
    let themeChanged = false;
    const rest = keys.filter(({ kind, bytes }) => {
      const reply = kind === "reply" ? decode(bytes) : "";
      const query = queryOf(reply);
      if (!query || (!this.waiting && query !== COLOUR_SCHEME)) return true;
      this.#facts = { ...this.#facts, [query]: reply };
      themeChanged ||= query === COLOUR_SCHEME &&
        !this.#rounds.some(({ queries }) => queries.includes(query));
      const id = query === ATTRIBUTES ? this.#rounds.shift()?.id : undefined;
      if (id !== undefined) answered.push(id);
      return false;
    });
    if (rest.length === keys.length) return keys;
    if (themeChanged) askTheme(THEME_QUERIES);
    // Sent after `rest`, which may hold replies that go to the program before the end of their round.
    queueMicrotask(() =>
      this.report({ type: "terminal", replies: this.replies, answered, themeChanged })
    );
    runPromisesNext();
    return rest;
  }

  /** Forgets the host's numbers, which a new connection uses anew. */
  disconnected(): void {
    this.#rounds.splice(0, Infinity, ...this.#rounds.map(({ queries }) => ({ queries })));
  }
}
