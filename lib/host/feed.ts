/**
 * Sends one client the child's output, at that client's own pace.
 *
 * A feed is only a place in the shared ring of output, so a stalled client costs nothing. One that
 * falls too far behind loses its backlog, and is painted from the screen model with a note at the
 * gap. A driver's feed keeps that from happening: it holds the child back while its client reads.
 */
import { encode } from "../bytes.ts";
import { cursorRestorer } from "../terminal/cursor_state.ts";
import { fits, GAP_LINE, HISTORY_PIECE_BYTES, paint, type Seen } from "../terminal/paint.ts";
import { runPromisesNext } from "../terminal/poller.ts";
import { rowsShown } from "../terminal/rewrap.ts";
import { HISTORY_LINES } from "../terminal/screen.ts";
import type { Size } from "../terminal/size.ts";
import { Bell, onAbort, within, yieldToEventLoop } from "../wait.ts";
import type { Channel } from "../wire/channel.ts";
import { encodeFrame, OUTPUT_OVERHEAD } from "../wire/frames.ts";
import type { Child } from "./child.ts";

const SEND_BYTES = 128 << 10;
/** A person would sooner see the present than watch a backlog this large for longer than this. */
const LAG = { bytes: 1 << 20, ms: 1000 };
/** The gap between paints for a window that the child's own bytes do not fit. */
const PAINT_GAP_MS = 50;
/** With more history than this, a newcomer is shown the screen first, and again after the history. */
const LONG_HISTORY_LINES = 1000;
/** How far the child may run ahead of a driver. More would delay the effect of Ctrl+C. */
const LEAD_BYTES = 256 << 10;
/** The same for a driver that is painted, which gets lines only while the history has them. */
const LEAD_LINES = 0.9 * HISTORY_LINES;
/** A driver that takes nothing for this long has stopped reading, and is treated as a viewer. */
const STALL_MS = 1500;

export interface FeedOptions {
  /** Whether to send frames, or bare bytes. */
  readonly framed: boolean;
  /** Whether the client drives, and so sets the pace. */
  readonly paces?: boolean;
  /** The client's window. Without one, it takes the output as a stream. */
  readonly view?: Size;
  /** How much of this host's output the client has. */
  readonly offset?: number;
  /** Whether its screen needs painting even so. */
  readonly repaint?: boolean;
}

export class Feed {
  /** Resolves when the channel has closed, or has been given everything after {@link finish}. */
  readonly done: Promise<void>;
  readonly paces: boolean;
  readonly #bell = new Bell();
  readonly #framed: boolean;
  #view: Size | undefined;
  #offset: number;
  #live = true;
  /** What the client's terminal has, as of the last paint; `#streamed` if output has followed. */
  #seen: Seen | undefined;
  #streamed: boolean;
  #stale: boolean;
  /** Whether the client has had output or a paint of this host, and so can have missed some. */
  #begun: boolean;
  /** The output's end, and its count of line feeds, as of the last paint that was sent whole. */
  #painted = { offset: 0, lineFeeds: 0 };
  #readingAt = 0;
  #behindSince: number | undefined;
  /** Whether the client has everything, and nothing has happened since. */
  #idle = false;
  #cursorWanted = false;
  #finishing = false;
  #buffer: Uint8Array | undefined;

  constructor(private readonly channel: Channel, private readonly child: Child, from: FeedOptions) {
    const { offset, view } = from;
    const { output, size } = child.screen;
    this.#framed = from.framed;
    this.#view = view;
    this.#offset = offset ?? 0;
    this.#streamed = this.#begun = offset !== undefined;
    this.paces = Boolean(from.paces);
    this.#stale = !view
      ? offset === undefined && output.end > 0
      : offset === undefined || from.repaint || !fits(size, view) || child.resizedAt >= offset;
    // A screen that cannot be painted costs this connection, and not the session.
    this.done = this.#run().catch(() => channel.close());
  }

  /** Says that the child has printed. A client that is up to date is sent that here and now. */
  outputArrived(): void {
    if (!this.#idle || !this.#live) return this.poke();
    this.#sendOutput();
    if (this.channel.unsent > 0 || this.#offset < this.child.screen.output.end) this.poke();
  }

  /** Says that there may be something to do. */
  poke(): void {
    this.#idle = false;
    this.#bell.ring();
    runPromisesNext();
  }

  /** Says that the client is still reading, however slowly. */
  reading(): void {
    this.#readingAt = performance.now();
  }

  /** For how long the client has taken none of what waits for it. */
  get stalledMs(): number {
    const { unsent, waitingSince } = this.channel;
    return unsent > 0 ? performance.now() - Math.max(waitingSince, this.#readingAt) : 0;
  }

  /** How many more bytes the child may print before it has to wait for this client. */
  get room(): number {
    if (!this.paces || this.stalledMs > STALL_MS) return Infinity;
    // One byte can be one line.
    if (!this.#live) return Math.floor(LEAD_LINES - this.#unpaintedLines);
    return LEAD_BYTES - (this.child.screen.output.end - this.#offset);
  }

  get #unpaintedLines(): number {
    const { output, lineFeeds, size } = this.child.screen;
    const wraps = (output.end - this.#painted.offset) / size.cols;
    return lineFeeds - this.#painted.lineFeeds + wraps;
  }

  /** Notes what the client has in its scrollback, before a resize puts more in the history. */
  childResizing(): void {
    if (!this.#view) return;
    this.#settle();
    this.#stale = true;
    this.poke();
  }

  /**
   * In resizing, a terminal moves lines to or from its scrollback, each in its own way. The row of
   * its cursor tells how many. Gives the line that is now at its top, if that is known.
   */
  windowChanged(view: Size, cursorRow: number | undefined): number | undefined {
    const { output, emulator, modes, size } = this.child.screen;
    this.#settle();
    this.#view = view;
    this.#stale = true;
    this.poke();
    if (cursorRow === undefined || !this.#seen || modes.alternate) return undefined;
    if (this.#offset !== output.end) return undefined;
    const rows = rowsShown(emulator.core.buffers.normal, size.cols, view.cols, cursorRow);
    const { scrolled, top = scrolled } = this.#seen;
    const pushed = emulator.cursorLine - rows - top;
    // Lines that a crop has hidden are still owed, even if later ones have gone ahead of them.
    this.#seen = { scrolled: pushed > 0 && top > scrolled ? scrolled : scrolled + pushed };
    return this.#seen.scrolled;
  }

  /** Sends the way back to the child's cursor, once the client has everything before it. */
  sendCursor(): void {
    this.#cursorWanted = true;
    this.poke();
  }

  /** Says that there will be no more output. */
  finish(): void {
    this.#finishing = true;
    this.poke();
  }

  async #run(): Promise<void> {
    const { channel, child: { screen } } = this;
    using _closing = onAbort(channel.signal, () => this.poke());
    while (!channel.signal.aborted) {
      const waiting = screen.output.end - this.#offset;
      // The buffer of the last frame is still in use.
      if (channel.unsent > 0) await channel.drained();
      else if (this.#stale || this.#hasFallenBehind(waiting) || (waiting > 0 && !this.#live)) {
        await this.#paint();
      } else if (waiting > 0) await this.#sendOutput();
      else if (this.#cursorWanted) {
        this.#cursorWanted = false;
        await channel.send({ type: "cursor", restore: cursorRestorer(screen.emulator) });
      } else if (this.#finishing) return;
      else {
        this.#idle = true;
        await this.#bell.wait();
        this.#idle = false;
      }
      if (this.paces) this.child.pty?.roomMade();
    }
  }

  #hasFallenBehind(waiting: number): boolean {
    if (!this.child.screen.output.reaches(this.#offset)) return true;
    if (!this.#view || this.paces || waiting < LAG.bytes) {
      return Boolean(this.#behindSince = undefined);
    }
    return performance.now() - (this.#behindSince ??= performance.now()) > LAG.ms;
  }

  #sendOutput(): Promise<void> {
    const { output } = this.child.screen;
    const offset = this.#offset;
    // Only at the end of a chunk is it known exactly which lines the client has.
    this.#offset = output.cutAfter(offset, SEND_BYTES);
    const bytes = output.view(offset, this.#offset);
    const buffer = this.#buffer ??= new Uint8Array(SEND_BYTES + OUTPUT_OVERHEAD);
    const frame = encodeFrame({ type: "output", offset, bytes }, buffer);
    this.#streamed = this.#begun = true;
    return this.channel.write(this.#framed ? frame : frame.subarray(OUTPUT_OVERHEAD));
  }

  /** Brings `#seen` up to the output that has been sent since the last paint. */
  #settle(): void {
    if (this.#streamed) this.#seen = { scrolled: this.child.screen.scrolledAt(this.#offset) };
    this.#streamed = false;
  }

  async #paint(): Promise<void> {
    const { channel, child: { screen } } = this;
    await screen.catchUp();
    this.#settle();
    const { scrolled, oldestLine } = screen.emulator;
    const preview = !this.#seen && this.#view && scrolled - oldestLine > LONG_HISTORY_LINES;
    const missed = this.#begun ? screen.notices.after(this.#offset) : [];
    // A stream has missed bytes even if it has missed no lines, which the paint itself would note.
    if (!this.#view && this.#seen && this.#seen.scrolled >= oldestLine) {
      missed.unshift(encode(GAP_LINE));
    }
    const { offset, rows, live, seen, above, pieces } = paint(
      screen,
      this.#view,
      this.#seen,
      !preview,
    );
    const painted = { offset, lineFeeds: screen.lineFeeds };
    if (this.#live) this.#painted = painted;
    [this.#offset, this.#live, this.#seen] = [offset, live, seen];
    this.#stale = Boolean(preview);
    this.#begun = true;
    this.#behindSince = undefined;
    await this.#sendPaint(missed);
    await this.#sendPaint(pieces);
    this.#painted = painted;
    const hidden = above.length > 0 ? { above } : {};
    if (this.#framed) await channel.send({ type: "painted", offset, rows, live, ...hidden });
    if (!live && !preview) await this.#restBetweenPaints();
  }

  async #sendPaint(pieces: Iterable<Uint8Array>): Promise<void> {
    for (const bytes of pieces) {
      await this.channel.write(this.#framed ? encodeFrame({ type: "paint", bytes }) : bytes);
      if (this.channel.signal.aborted) return;
      // A write that the socket takes at once would not let another client's keys in.
      if (bytes.length >= HISTORY_PIECE_BYTES) await yieldToEventLoop();
    }
  }

  /** The rest is cut short by a flood, which would otherwise wait for it or overflow the history. */
  async #restBetweenPaints(): Promise<void> {
    const until = performance.now() + PAINT_GAP_MS;
    this.child.pty?.roomMade();
    while (
      !this.#finishing && !this.channel.signal.aborted && this.#unpaintedLines < LEAD_LINES / 3
    ) {
      const left = until - performance.now();
      if (left <= 0) return;
      await within(left, this.#bell.wait());
    }
  }
}
