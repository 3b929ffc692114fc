/** Presses keys in a child, checking the screen before each one that commits to something. */
import { PASTE_END, PASTE_START } from "../terminal/sequences.ts";
import { pause, pollUntil } from "../wait.ts";
import type { AgentPort } from "./agent.ts";
import type { Dialog } from "./dialog.ts";
import type { Form, KeyTask, Typed } from "./machine/state.ts";
import type { Profile } from "./profile.ts";
import { asText, pieces, withinLineLimit } from "./prompt_text.ts";
import type { FormKey, QuestionTool } from "./questions.ts";
import { keyOf, keyOfDialog, type Reading } from "./reading.ts";
import { viewOf } from "./view.ts";

/** How long a busy machine may take to show a paste, or to move a menu's pointer. */
const ECHO_MS = 10_000, MOVE_MS = 3000;
/** A program that reads lines need not echo at all. */
const LINE_ECHO_MS = 500;
const PIECE_GAP_MS = 10;
/** How long a form must stand still before its next key, and how long a key may show nothing. */
const FORM_SETTLE_MS = 250, FORM_KEY_MS = 6000;
/** Two escapes closer than this read as one key, and much further apart as unrelated. */
const KEY_GAP_MS = 200;
/** A label's hint that Esc is its key. Choosing such an option with Enter may open a text field. */
const ESCAPE_HINT = /\(esc\b/i;

export class KeyPresser {
  readonly #port: AgentPort;
  readonly #profile: Profile;
  readonly #read: () => Reading;
  readonly #questionTool: QuestionTool | undefined;

  constructor(port: AgentPort, profile: Profile, read: () => Reading, questionTool?: QuestionTool) {
    this.#questionTool = questionTool;
    this.#port = port;
    this.#profile = profile;
    this.#read = read;
  }

  /** Does `task`. After `stop` aborts, no further key is pressed. */
  async run(task: KeyTask, stop: AbortSignal): Promise<Typed> {
    const { cancel, clear, stopSubagents = cancel } = this.#profile.keys;
    switch (task.task) {
      case "prompt":
        return await this.#prompt(task.text, stop);
      case "choose":
        return await this.#choose(task.dialog, task.index, stop);
      case "fill":
        return await this.#fill(task.form, stop);
      case "dismiss":
        return await this.#dismiss(task.dialog, stop);
      case "stopSubagents":
        return await this.#keys(stopSubagents, stop);
      case "enter":
        return await this.#keys(["\r"], stop);
      case "cancel":
        return await this.#keys(cancel, stop);
      case "clear":
        return await this.#keys(clear, stop);
    }
  }

  /** Where the CLI has asked for it, Esc is sent in the form that cannot start a sequence. */
  #press(key: string): Promise<void> {
    const exact = key === "\x1b" && !!this.#port.screen.modes.keyboard.at(-1);
    return this.#port.write(exact ? "\x1b[27u" : key);
  }

  /** A key after the first is pressed only while the screen is of the same kind. */
  async #keys(keys: readonly string[], stop: AbortSignal): Promise<Typed> {
    const { kind } = this.#read();
    for (const [at, key] of keys.entries()) {
      if (at > 0) await pause(KEY_GAP_MS, stop);
      if (stop.aborted || this.#read().kind !== kind) return "abandoned";
      await this.#press(key);
    }
    return "done";
  }

  /** With Vim's keys, a box that is not in insert mode drops a paste, or obeys it. */
  async #leaveCommandMode(stop: AbortSignal): Promise<boolean> {
    const inserts = (): boolean => {
      const reading = this.#read();
      return reading.kind !== "input" || !reading.inCommandMode;
    };
    if (inserts()) return true;
    await this.#keys(this.#profile.keys.insert, stop);
    return await pollUntil(() => stop.aborted || inserts(), MOVE_MS);
  }

  async #prompt(prompt: string, stop: AbortSignal): Promise<Typed> {
    const { screen } = this.#port;
    const { keys, screen: patterns } = this.#profile;
    if (!await this.#leaveCommandMode(stop)) return "abandoned";
    const pastes = screen.modes.isOn("?2004");
    // A REPL runs a pasted block only if its last line is ended. In a box, blank lines at the end
    // could scroll the text out of sight.
    const unended = pastes && prompt.includes("\n") && !prompt.endsWith("\n");
    const block = patterns.input ? prompt.trimEnd() : unended ? `${prompt}\n` : prompt;
    const text = withinLineLimit(asText(block, keys, pastes), this.#port.lineLimit());
    const printed = screen.output.end;
    for (const [at, piece] of (keys.pasteInPieces ? pieces(text) : [text]).entries()) {
      if (at > 0) await pause(PIECE_GAP_MS);
      if (stop.aborted || (at > 0 && this.#read().kind === "dialog")) return "abandoned";
      await this.#port.write(pastes ? PASTE_START + piece + PASTE_END : piece);
    }
    if (patterns.input) return await this.#enterInBox(stop);

    await pollUntil(() => screen.output.end > printed, LINE_ECHO_MS);
    if (pastes) await pause(keys.enterDelayMs, stop);
    // Without a paste the earlier lines have been sent, and there is no way back.
    const sent = !pastes && text.includes("\n");
    if (!sent && (stop.aborted || this.#read().kind === "dialog")) return "abandoned";
    await this.#port.write("\r");
    return "done";
  }

  /** Presses Enter once the box shows text that has stopped changing. */
  async #enterInBox(stop: AbortSignal): Promise<Typed> {
    let [key, since] = ["", 0];
    const settled = (): boolean => {
      const reading = this.#read();
      if (keyOf(reading) !== key) [key, since] = [keyOf(reading), performance.now()];
      const shown = reading.kind === "input" ? reading.draft !== "" : reading.kind === "dialog";
      return shown && performance.now() - since >= this.#profile.keys.enterDelayMs;
    };
    const shown = await pollUntil(() => stop.aborted || settled(), ECHO_MS);
    if (!shown || stop.aborted || this.#read().kind !== "input") return "abandoned";
    await this.#port.write("\r");
    return "done";
  }

  #arrow(letter: string): string {
    return (this.#port.screen.modes.isOn("?1") ? "\x1bO" : "\x1b[") + letter;
  }

  async #dismiss(dialog: Dialog, stop: AbortSignal): Promise<Typed> {
    const reading = this.#read();
    const shows = reading.kind === "dialog" &&
      (reading.isForm || keyOf(reading) === keyOfDialog(dialog));
    const { refuse, cancel } = this.#profile.keys;
    const key = refuse.find((rule) => rule.dialog.test(dialog.text))?.key ?? cancel[0];
    return shows ? await this.#keys([key], stop) : "abandoned";
  }

  #bytesOf(key: FormKey): string {
    if (typeof key === "object") return PASTE_START + key.paste + PASTE_END;
    if (key === "up" || key === "down") return this.#arrow(key === "up" ? "A" : "B");
    return { enter: "\r", space: " ", tab: "\t", clear: "\x15" }[key];
  }

  /** What a form shows, with the highlight that is some forms' only pointer, and with no spinner. */
  #formPicture(): string {
    const view = viewOf(this.#port.screen);
    return view.rows.map((row, at) => {
      if (this.#profile.screen.ignore?.test(row)) return "";
      return `${row} ${view.background(at, Math.max(row.search(/[\p{L}\p{N}]/u), 0))}`;
    }).join("\n");
  }

  /** Presses `key` in the form, and says whether the form then changed and came to rest. */
  async #pressInForm(key: FormKey, stop: AbortSignal): Promise<boolean> {
    const reading = this.#read();
    if (stop.aborted || reading.kind !== "dialog" || !reading.isForm) return false;
    let picture = this.#formPicture();
    // A field that is empty already shows nothing for being cleared.
    let changedAt = key === "clear" ? performance.now() : Infinity;
    await this.#port.write(this.#bytesOf(key));
    const hasSettled = (): boolean => {
      const now = this.#formPicture();
      if (now !== picture) changedAt = performance.now();
      picture = now;
      return performance.now() - changedAt >= FORM_SETTLE_MS;
    };
    await pollUntil(() => stop.aborted || hasSettled(), FORM_KEY_MS);
    return changedAt !== Infinity;
  }

  /** Gemini drops a key that comes just after a new page has been drawn, so each gets two tries. */
  async #fill({ questions, answers }: Form, stop: AbortSignal): Promise<Typed> {
    const tool = this.#questionTool!;
    const keys = questions.flatMap((question, at) => tool.keys(question, answers[at]));
    if (tool.endsInReview(questions)) keys.push("enter");
    for (const key of keys) {
      const worked = await this.#pressInForm(key, stop) || await this.#pressInForm(key, stop);
      if (!worked) return "abandoned";
    }
    return "done";
  }

  async #choose(dialog: Dialog, index: number, stop: AbortSignal): Promise<Typed> {
    const key = keyOfDialog(dialog);
    const showing = (): Dialog | undefined => {
      const reading = this.#read();
      const same = !stop.aborted && reading.kind === "dialog" && keyOf(reading) === key;
      return same ? reading.dialog : undefined;
    };
    const byEscape = ESCAPE_HINT.test(dialog.labels[index]);
    for (let moves = 0; moves <= dialog.labels.length; moves++) {
      const now = showing();
      if (!now) break;
      const { selected } = now;
      if (selected === undefined && dialog.layout !== "numbered") break;
      if (byEscape || selected === undefined || selected === index) {
        await this.#press(byEscape ? "\x1b" : selected === index ? "\r" : `${index + 1}\r`);
        return "done";
      }
      const [back, forth] = dialog.layout === "row" ? "DC" : "AB";
      await this.#port.write(this.#arrow(index < selected ? back : forth));
      const moved = (): boolean => (showing()?.selected ?? selected) !== selected;
      if (!await pollUntil(() => stop.aborted || moved(), MOVE_MS)) break;
    }
    return "abandoned";
  }
}
