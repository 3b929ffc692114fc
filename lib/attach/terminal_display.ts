/**
 * Shows a session in a person's terminal, with a status line on its last row.
 *
 * Drawing that line moves the cursor, and a terminal has only one place to save it, which is the
 * child's. So the line is drawn when the host has said how to get back.
 */
import { concat, encode } from "../bytes.ts";
import { FIRST_QUERIES, isFactQuery, SIZE_QUERIES, slotOf } from "../terminal/facts.ts";
import type { Key } from "../terminal/keys.ts";
import { OutputFilter } from "../terminal/output_filter.ts";
import { terminalSize } from "../terminal/own_terminal.ts";
import { printable } from "../terminal/printable.ts";
import { isQuery, isRelayed } from "../terminal/queries.ts";
import { moveTo, PLAIN_PRINTING, scrollRegion } from "../terminal/sequences.ts";
import { clampSize, type Size } from "../terminal/size.ts";
import type { Channel } from "../wire/channel.ts";
import type { Hello, Window } from "../wire/client_messages.ts";
import type { AttachMode, Painted } from "../wire/messages.ts";
import { bannerOf, type Situation } from "./banner.ts";
import { CURSOR_QUERY, CursorProbe } from "./cursor_probe.ts";
import type { Display } from "./display.ts";
import { PredictiveEcho } from "./predictive_echo.ts";
import type { PredictMode } from "./round_trip.ts";
import { TerminalProbe } from "./terminal_probe.ts";

/** A scroll region has at least two rows, so a shorter terminal gets no status line. */
const MIN_ROWS = 3;
/** A program that erases the screen all the time gets the line drawn again only this often. */
const REDRAW_GAP_MS = 30;
const PUSH_TITLE = "\x1b[22;0t", POP_TITLE = "\x1b[23;0t";

/** The window of a client in `mode` on a terminal of `size`. */
export function windowOf(size: Size, mode: AttachMode, hasBanner: boolean): Window {
  const less = (banner: boolean): Size =>
    clampSize({ ...size, rows: size.rows - +(banner && size.rows >= MIN_ROWS) });
  return { view: less(hasBanner || mode === "drive"), wants: less(mode === "drive") };
}

export class TerminalDisplay implements Display {
  readonly backlogBytes = 256 << 10;
  readonly #filter = new OutputFilter();
  readonly #out: PredictiveEcho;
  readonly #probe = new CursorProbe((row) => this.#tellWindow(row));
  /** Only a driver's terminal is asked about itself, and only if its answers can be read. */
  readonly #facts: TerminalProbe | undefined;
  #size = terminalSize();
  #host: { readonly channel: Channel; readonly framed: boolean } | undefined;
  /** Whether the terminal has nothing of this host's yet. */
  #fresh = true;
  #used = false;
  /** Whether the child's own bytes are driving the terminal, and not paints. */
  #live = false;
  /** The window that the host knows, and the one that the screen was painted for. */
  #sentWindow = "";
  #spoiled = false;
  #banner: string | undefined;
  #drawn: string | undefined;
  /** The rows that the last paint has hidden above the window. */
  #above: readonly string[] = [];
  #askedCursor = false;
  #resting: ReturnType<typeof setTimeout> | undefined;

  constructor(stdout: Channel, private readonly mode: AttachMode, predict: PredictMode = "auto") {
    this.#out = new PredictiveEcho(stdout, mode === "view" ? "never" : predict, {
      // A host answers any word about the window with a paint.
      repaint: () => this.#host?.channel.send({ type: "window", ...this.#window() }),
      ping: () => this.#host?.channel.send({ type: "ping", id: performance.now() }),
    });
    if (mode === "view" || !Deno.stdin.isTerminal()) return;
    this.#facts = new TerminalProbe(
      (text) => this.#write(text),
      (report) => this.#host?.framed && this.#host.channel.send(report),
    );
  }

  get awaitsReplies(): boolean {
    return Boolean(this.#facts?.waiting);
  }

  hello(): Pick<Hello, "window" | "repaint" | "terminal"> {
    const window = this.#window();
    const changed = this.#sentWindow !== (this.#sentWindow = JSON.stringify(window));
    this.#spoiled ||= changed;
    return { window, repaint: this.#spoiled || !this.#live, terminal: this.#facts?.replies };
  }

  connected(channel: Channel, framed: boolean, fresh: boolean): void {
    this.#host = { channel, framed };
    this.#filter.passQueries = !framed && this.mode === "drive";
    this.#fresh ||= fresh && framed;
    if (!this.#used) this.#write(PUSH_TITLE);
    if (!this.#used && framed) this.ask(FIRST_QUERIES);
    if (!framed) [this.#used, this.#fresh] = [true, false];
  }

  disconnected(): void {
    this.#out.clear();
    this.#host = undefined;
    this.#askedCursor = false;
    this.#facts?.disconnected();
  }

  output(bytes: Uint8Array): void {
    this.#out.write(this.#filter.push(bytes));
    if (this.#filter.erasedBelow) this.#refreshBanner();
  }

  paint(pieces: readonly Uint8Array[], { rows, live, above = [] }: Painted): void {
    const filter = this.#filter;
    // A notice that stays is not erased, or for a moment a cropped screen would look whole.
    const kept = this.#banner !== undefined && this.#drawn !== undefined ? 1 : 0;
    const erase = this.#eraseFrom(rows, this.#size.rows - kept);
    const before = this.#fresh ? this.#makeRoom() : filter.cut() + erase;
    this.#above = rows < this.#size.rows ? above : [];
    filter.rows = rows < this.#size.rows ? rows : undefined;
    const { usedSavedCursor } = filter;
    const bytes = concat([encode(before), ...pieces.map((piece) => filter.push(piece))]);
    this.#out.paint(bytes, this.#size);
    filter.usedSavedCursor = usedSavedCursor;
    [this.#live, this.#used, this.#fresh, this.#spoiled] = [live, true, false, false];
    this.#drawn = undefined;
    this.#refreshBanner();
  }

  cursor(restore: string): void {
    this.#askedCursor = false;
    this.#resting = setTimeout(() => {
      this.#resting = undefined;
      this.#refreshBanner();
    }, REDRAW_GAP_MS);
    if (!this.#live || this.#filter.rows === undefined || this.#filter.midSequence) return;
    this.#write(this.#bannerRow() + this.#filter.aside(restore));
  }

  ask(queries: readonly string[], id?: number): void {
    const { modes, midSequence } = this.#filter;
    // A colour that the program has set is not the terminal's own.
    const allowed = (query: string): boolean =>
      isFactQuery(query) ? !modes.colour(slotOf(query) ?? "") : isQuery(query) && isRelayed(query);
    if (!midSequence) this.#facts?.ask(queries.filter(allowed), id);
  }

  typed(bytes: Uint8Array): void {
    this.#out.typed(bytes);
  }

  measured(roundTripMs: number): void {
    this.#out.measured(roundTripMs);
  }

  resized(): void {
    this.#out.forgetScreen();
    this.#size = terminalSize();
    this.#drawn = undefined;
    // Even at the same size again, the terminal has dropped its scroll region.
    this.#sentWindow = "";
    if (this.#host?.framed === false) this.#filter.rows = undefined;
    if (!this.#host?.framed || this.#filter.midSequence || !Deno.stdin.isTerminal()) return;
    this.#spoiled = true;
    this.#probe.expect();
    // A change of font is a resize too. The cursor is asked last, since any key ends that wait.
    this.ask(SIZE_QUERIES);
    this.#write(CURSOR_QUERY);
  }

  sift(keys: Key[]): Key[] {
    return this.#probe.sift(this.#facts?.sift(keys, this.#askAgain) ?? keys);
  }

  update(situation: Situation): void {
    const banner = bannerOf({ ...situation, room: this.#window().wants });
    this.#banner = this.#size.rows < MIN_ROWS ? undefined : banner;
    if (!this.#probe.waiting) this.#tellWindow(undefined);
    this.#refreshBanner();
  }

  close(): void {
    clearTimeout(this.#resting);
    this.#probe.cancel();
    this.#out.forgetScreen();
    this.#write(`${this.#used ? this.#leave() : ""}${POP_TITLE}`);
  }

  readonly #askAgain = (queries: readonly string[]): void => this.ask(queries);

  #window(): Window {
    return windowOf(this.#size, this.mode, this.#banner !== undefined);
  }

  #tellWindow(cursorRow: number | undefined): void {
    const window = this.#window();
    if (!this.#host?.framed || this.#sentWindow === JSON.stringify(window)) return;
    this.#sentWindow = JSON.stringify(window);
    this.#host.channel.send({ type: "window", ...window, cursorRow });
    this.#spoiled = true;
  }

  #write(text: string): void {
    this.#out.write(encode(text));
  }

  #refreshBanner(): void {
    const filter = this.#filter;
    if (filter.erasedBelow) [this.#drawn, filter.erasedBelow] = [undefined, false];
    if (this.#host?.framed === false) this.#reserveRow();
    if (this.#drawn === this.#banner || this.#fresh) return;
    if (!this.#host?.framed) return this.#drawUnaided();
    if (this.#spoiled || filter.rows === undefined) return;
    if (!this.#live) return this.#drawUnaided();
    if (this.#askedCursor || this.#resting) return;
    this.#askedCursor = true;
    this.#host.channel.send({ type: "cursor" });
  }

  /** Draws with the terminal's own saved cursor, where no host can help. */
  #drawUnaided(): void {
    const filter = this.#filter;
    if (filter.midSequence) return;
    if (!this.#host) this.#spoiled ||= filter.rows === undefined || filter.usedSavedCursor;
    const modes = filter.modes.isOn("4") ? "\x1b[4h" : "";
    this.#write(
      `\x1b7${this.#bannerRow()}\x1b8${modes}\x1b[?7${filter.modes.isOn("?7") ? "h" : "l"}`,
    );
  }

  /** A plain server paints nothing, so the last row is taken from its output by scrolling. */
  #reserveRow(): void {
    const rows = this.#banner === undefined ? undefined : this.#size.rows - 1;
    if (rows === this.#filter.rows || this.#filter.midSequence) return;
    const scroll = rows ? "\n\x1b[A" : "";
    this.#write(`${scroll}\x1b7${scrollRegion(0, (rows ?? this.#size.rows) - 1)}\x1b8`);
    this.#filter.rows = rows;
  }

  #bannerRow(): string {
    const { cols, rows } = this.#size;
    this.#drawn = this.#banner;
    const erase = `${PLAIN_PRINTING}${moveTo(0, rows - 1)}\x1b[2K`;
    if (this.#banner === undefined) return erase;
    // With wrapping off, wide characters in a name cannot push the line over its end.
    const text = [...` ${printable(this.#banner)}`.padEnd(cols)].slice(0, cols).join("");
    return `${erase}\x1b[?7l\x1b[7m${text}\x1b[0m\x1b[?7h`;
  }

  #eraseFrom(first: number, end = this.#size.rows): string {
    let erase = PLAIN_PRINTING;
    for (let y = first; y < end; y++) erase += `${moveTo(0, y)}\x1b[2K`;
    return erase;
  }

  /** A first paint scrolls away as many rows as the view has. This sees to the rest. */
  #makeRoom(): string {
    return (this.#used ? this.#leave() : "") +
      "\n".repeat(this.#size.rows - this.#window().view.rows);
  }

  /** Ends what a host has shown, and goes to an empty line below it. */
  #leave(): string {
    const erase = this.#drawn === undefined
      ? ""
      : `\x1b7${this.#eraseFrom(this.#size.rows - 1)}\x1b8`;
    return `${this.#filter.cut()}${erase}${this.#filter.undo()}${this.#scrollHiddenRows()}\r\n\x1b[J`;
  }

  /** Puts each hidden row in at the top, and scrolls it off, so that the scrollback has no hole. */
  #scrollHiddenRows(): string {
    const bottom = moveTo(0, this.#size.rows - 1);
    const rows = this.#above.map((row) => `\x1b[H\x1b[L${row}${bottom}\n`).join("");
    this.#above = [];
    return rows && `\x1b7${rows}\x1b8`;
  }
}
