/**
 * The last stop before the terminal. Predicted characters are taken off before each write and
 * drawn again after it, so the session's output always meets the screen that it expects.
 */
import { concat, decode, encode } from "../bytes.ts";
import type { Size } from "../terminal/size.ts";
import type { Channel } from "../wire/channel.ts";
import type { Overlay } from "./overlay.ts";
import {
  deadlineOf,
  NO_PREDICTION,
  type Observation,
  predict,
  predictedText,
} from "./prediction.ts";
import { needsSample, type PredictMode, typicalMs, UNMEASURED, withSample } from "./round_trip.ts";

const NOTHING = new Uint8Array();

export class PredictiveEcho {
  #trips = UNMEASURED;
  /** Loaded when first needed, since the screen model would slow the start of every attach. */
  #Overlay: typeof Overlay | undefined;
  /** Follows the terminal from a paint on, for as long as predictions are wanted. */
  #overlay: Overlay | undefined;
  #state = NO_PREDICTION;
  #erase = "";
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly stdout: Pick<Channel, "writeBorrowed">,
    private readonly mode: PredictMode,
    private readonly host: { repaint(): void; ping(): void },
  ) {}

  get #wanted(): boolean {
    return this.mode === "always" || (this.mode === "auto" && this.#trips.slow);
  }

  async measured(roundTripMs: number): Promise<void> {
    this.#trips = withSample(this.#trips, roundTripMs);
    if (this.mode === "auto" && needsSample(this.#trips)) this.host.ping();
    if (!this.#wanted) return this.forgetScreen();
    this.#Overlay ??= (await import("./overlay.ts")).Overlay;
    if (!this.#overlay) this.host.repaint();
  }

  /** `bytes` need hold only during the call. */
  write(bytes: Uint8Array): void {
    const overlay = this.#overlay;
    if (!overlay) return this.stdout.writeBorrowed(bytes);
    overlay.follow(bytes);
    this.#observe({ type: "output", line: overlay.line }, bytes);
  }

  /** Writes `bytes`, which draw the whole of a terminal of `size`. */
  paint(bytes: Uint8Array, size: Size): void {
    if (this.#Overlay && this.#wanted) this.#overlay ??= new this.#Overlay(size);
    this.write(bytes);
  }

  /** Takes keys that have been sent to the program. */
  typed(bytes: Uint8Array): void {
    if (this.#overlay) this.#observe({ type: "typed", text: decode(bytes), at: performance.now() });
  }

  /** Takes the predictions off, and makes no more until a line has echoed again. */
  clear(): void {
    this.#observe({ type: "doubt" });
  }

  /** Clears, and stops following the terminal until it is painted again. */
  forgetScreen(): void {
    this.clear();
    this.#overlay = undefined;
    this.#state = NO_PREDICTION;
  }

  #observe(event: Observation, output: Uint8Array = NOTHING): void {
    const roundTrip = typicalMs(this.#trips);
    const text = predictedText(this.#state = predict(this.#state, event, roundTrip));
    const { draw = "", erase = "" } = text ? this.#overlay!.drawing(text) : {};
    const untouched = !draw && !this.#erase;
    const bytes = untouched ? output : concat([encode(this.#erase), output, encode(draw)]);
    this.stdout.writeBorrowed(bytes);
    this.#erase = erase;
    clearTimeout(this.#timer);
    // Deno warns of a negative delay on stderr, which is the screen.
    const wait = Math.max(deadlineOf(this.#state, roundTrip) - performance.now(), 0);
    if (wait === Infinity) return;
    this.#timer = setTimeout(() => this.#observe({ type: "timer", at: performance.now() }), wait);
  }
}
