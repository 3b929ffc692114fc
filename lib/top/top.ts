/** Runs `top` in this process's terminal: follows the machines, reads keys, and draws. */
import type { Whereabouts } from "../client/command_line.ts";
import { messageOf } from "../failure.ts";
import { KeySplitter } from "../terminal/keys.ts";
import { terminalSize } from "../terminal/own_terminal.ts";
import { Bell, onAbort, within } from "../wait.ts";
import { Actions, sessionOf } from "./actions.ts";
import { Display } from "./display.ts";
import { applyKey, type Request } from "./keys.ts";
import { type Machine, type Row, whyNoSession } from "./machine.ts";
import { rowsOf, selectedRow, type State } from "./state.ts";
import { draw } from "./view.ts";

/** Changes that come within this time are drawn together. */
const FRAME_MS = 15;
/** A screen changes with no event, so the preview is read again: often at work, seldom at rest. */
const BUSY_PREVIEW_MS = 300, RESTING_PREVIEW_MS = 2000;
const CLOCK_MS = 1000;

export interface TopOptions {
  /** This machine first. */
  readonly machines: readonly Machine[];
  /** Gives the terminal to this command of relaykit's, until it ends. Gives what to tell then. */
  handOver(args: readonly string[], where: Whereabouts): Promise<string | undefined>;
  readonly signal: AbortSignal;
}

export class Top {
  readonly #state: State;
  readonly #actions: Actions;
  readonly #quit = new AbortController();
  readonly #previewDue = new Bell();
  /** The keys of the rows whose screens are being read. */
  readonly #reading = new Set<string>();
  #previewed: Row | undefined;
  #display: Display | undefined;
  #frame: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly options: TopOptions) {
    this.#state = { machines: options.machines };
    this.#actions = new Actions(this.#state, this.#changed);
  }

  /** Resolves when the person quits, with the terminal as it was. */
  async run(): Promise<void> {
    const { machines, signal } = this.options;
    using cleanUp = new DisposableStack();
    cleanUp.defer(() => this.#quit.abort());
    cleanUp.defer(() => this.#leaveTerminal());
    cleanUp.adopt(setInterval(this.#changed, CLOCK_MS), clearInterval);
    const resized = (): void => {
      this.#display?.forget();
      this.#changed();
    };
    Deno.addSignalListener("SIGWINCH", resized);
    cleanUp.defer(() => Deno.removeSignalListener("SIGWINCH", resized));

    this.#display = new Display();
    for (const machine of machines) machine.follow(this.#changed, this.#quit.signal);
    this.#changed();
    this.#keepPreview();
    const signalled = Promise.withResolvers<void>();
    cleanUp.use(onAbort(signal, signalled.resolve));
    await Promise.race([this.#readKeys(), signalled.promise]);
  }

  readonly #changed = (): void => {
    this.#frame ??= setTimeout(() => this.#draw(), FRAME_MS);
  };

  #draw(): void {
    const state = this.#state;
    clearTimeout(this.#frame);
    this.#frame = undefined;
    const rows = rowsOf(state);
    const selected = rows.find(({ key }) => key === state.selected) ?? rows[0];
    state.selected = selected?.key;
    if (selected?.info !== this.#previewed?.info) this.#previewDue.ring();
    this.#display?.show(
      draw(state, { size: terminalSize(), colour: !Deno.noColor, now: Date.now() }),
    );
  }

  #leaveTerminal(): void {
    this.#display?.[Symbol.dispose]();
    this.#display = undefined;
  }

  /** Reads only between keys, so that no read is waiting while a session has the terminal. */
  async #readKeys(): Promise<void> {
    const splitter = new KeySplitter();
    const buffer = new Uint8Array(64 << 10);
    const apply = (keys: ReturnType<KeySplitter["flush"]>): Request | undefined => {
      for (const key of keys) {
        const request = applyKey(this.#state, this.#actions, key);
        if (request) return request;
      }
      this.#draw();
    };
    for (;;) {
      // What is held back may be the Esc key, which asks nothing of this loop.
      const wait = splitter.patienceMs;
      const timer = wait === undefined
        ? undefined
        : setTimeout(() => apply(splitter.flush()), wait);
      const count = await Deno.stdin.read(buffer).catch(() => null);
      clearTimeout(timer);
      const request = count === null ? "quit" : apply(splitter.push(buffer.subarray(0, count)));
      if (request === "quit") return;
      if (request === "attach") await this.#actions.run(() => this.#attach());
      if (request === "errand") await this.#actions.run(() => this.#runErrand());
    }
  }

  async #attach(): Promise<string | undefined> {
    const row = selectedRow(this.#state);
    if (!row) return "no session is selected";
    if (!row.info) return whyNoSession(row);
    if (row.info.state !== "running") return `${row.label} is not running; r restarts it`;
    return await this.#handOver(["attach", "--mode=drive", row.name], row);
  }

  async #runErrand(): Promise<string | undefined> {
    const { row, command, flags } = this.#state.errand!;
    this.#state.errand = undefined;
    const { name } = await sessionOf(row);
    return await this.#handOver([command, ...flags, name], row);
  }

  async #handOver(args: readonly string[], { machine }: Row): Promise<string | undefined> {
    this.#leaveTerminal();
    try {
      return await this.options.handOver(args, machine.where);
    } finally {
      if (!this.#quit.signal.aborted) this.#display = new Display();
    }
  }

  async #keepPreview(): Promise<void> {
    while (!this.#quit.signal.aborted) {
      const row = this.#previewed = selectedRow(this.#state);
      const info = row?.info?.state === "damaged" ? undefined : row?.info;
      const visible = this.#display && !this.#state.page;
      // A frozen host or a slow link must not keep the next selection waiting.
      if (row && info && visible) await within(BUSY_PREVIEW_MS, this.#readPreview(row));
      const busy = info?.agent?.state === "working" || info?.agent?.state === "starting";
      const timer = setTimeout(
        () => this.#previewDue.ring(),
        busy ? BUSY_PREVIEW_MS : RESTING_PREVIEW_MS,
      );
      await this.#previewDue.wait();
      clearTimeout(timer);
    }
  }

  async #readPreview(row: Row): Promise<void> {
    const { key } = row;
    if (this.#reading.has(key)) return;
    this.#reading.add(key);
    const lines = await sessionOf(row).then((session) => session.screen())
      .catch((error) => [messageOf(error)]);
    this.#reading.delete(key);
    if (key !== this.#state.selected) return;
    this.#state.preview = { key, lines };
    this.#changed();
  }
}
