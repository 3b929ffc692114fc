/** Presses keys in a child, checking the screen before each one that commits to something. */
import { splitImages } from "../../store/images.ts";
import { PASTE_END, PASTE_START } from "../../terminal/sequences.ts";
import { onAbort, pause, pollUntil } from "../../wait.ts";
import type { AgentPort } from "../agent.ts";
import type { Dialog } from "../screen/dialog.ts";
import { arrowKey, FormFiller } from "./form_filler.ts";
import { cycleTo } from "./mode_cycle.ts";
import type { KeyTask, Typed } from "../machine/state.ts";
import { ECHO_MS, MOVE_MS } from "../machine/timings.ts";
import type { Profile } from "../profiles/profile.ts";
import { asText, pieces, withDoubles, withinLineLimit, withoutKeys } from "./prompt_text.ts";
import type { QuestionTool } from "../requests/questions.ts";
import { keyOf, keyOfDialog, type Reading } from "../screen/reading.ts";

/** A program that reads lines need not echo at all. */
const LINE_ECHO_MS = 500;
const PIECE_GAP_MS = 10;
/** A box that prints nothing is looked at this often, since Enter may be due by time alone. */
const BOX_RECHECK_MS = 20;
/** Two escapes closer than this read as one key, and much further apart as unrelated. */
const KEY_GAP_MS = 200;
/** A label's hint that Esc is its key. Choosing such an option with Enter may open a text field. */
const ESCAPE_HINT = /\(esc\b/i;

export class KeyPresser {
  readonly #port: AgentPort;
  readonly #profile: Profile;
  readonly #read: () => Reading;
  readonly #forms: FormFiller;
  /** Aborts at the child's next output, while Enter waits for a paste to show. */
  #nextOutput: AbortController | undefined;

  constructor(port: AgentPort, profile: Profile, read: () => Reading, questionTool?: QuestionTool) {
    this.#forms = new FormFiller(port, profile, read, questionTool);
    this.#port = port;
    this.#profile = profile;
    this.#read = read;
  }

  /** The child has printed something. */
  notePrinted(): void {
    this.#nextOutput?.abort();
    this.#nextOutput = undefined;
  }

  /** Does `task`. After `stop` aborts, no further key is pressed. */
  async run(task: KeyTask, stop: AbortSignal): Promise<Typed> {
    const { refusalField } = this.#profile.screen;
    const before = refusalField && this.#read();
    const typed = await this.#do(task, stop);
    if (before?.kind === "dialog" && !before.isForm) {
      await this.#sendRefusal(refusalField!, keyOf(before), stop);
    }
    return typed;
  }

  /** A refusal in the dialog whose key is `dialog` may open a field for words, which is sent empty. */
  async #sendRefusal(field: RegExp, dialog: string, stop: AbortSignal): Promise<void> {
    const shows = (): boolean => {
      const reading = this.#read();
      return reading.kind === "unknown" && field.test(reading.text);
    };
    const hasMovedOn = (): boolean =>
      this.#read().kind !== "unknown" && keyOf(this.#read()) !== dialog;
    await pollUntil(() => stop.aborted || shows() || hasMovedOn(), MOVE_MS);
    if (!shows()) return;
    await pause(KEY_GAP_MS, stop);
    if (!stop.aborted && shows()) await this.#port.write("\r");
  }

  async #do(task: KeyTask, stop: AbortSignal): Promise<Typed> {
    const { cancel, clear, nextMode, stopSubagents = cancel } = this.#profile.keys;
    switch (task.task) {
      case "prompt":
        return await this.#prompt(task.text, !!task.isCommand, stop);
      case "choose":
        return await this.#choose(task, stop);
      case "fill":
        return await this.#forms.fill(task.form, stop);
      case "mode":
        return await cycleTo(task.mode, this.#read, () => this.#port.write(nextMode), stop);
      case "dismiss":
        return await this.#dismiss(task.dialog, stop);
      case "stopSubagents":
        return await this.#keys(stopSubagents, stop);
      case "enter":
        return await this.#keys(["\r"], stop);
      case "cancel":
        return await this.#cancel(stop);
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

  async #cancel(stop: AbortSignal): Promise<Typed> {
    if (this.#forms.needsWordsToLeave) {
      const typed = await this.#forms.refuseInWords(stop);
      if (this.#read().kind !== "working") return typed;
    }
    return await this.#keys(this.#profile.keys.cancel, stop);
  }

  /** With Vim's keys, a box that is not in insert mode drops a paste, or obeys it. */
  async #leaveCommandMode(stop: AbortSignal): Promise<boolean> {
    await this.#keys(this.#profile.keys.insert, stop);
    return await pollUntil(() => stop.aborted || !this.#inCommandMode(), MOVE_MS);
  }

  #inCommandMode(): boolean {
    const reading = this.#read();
    return reading.kind === "input" && !!reading.inCommandMode;
  }

  /** A CLI attaches an image whose path is pasted by itself, and shows a label once it is read. */
  async #pasteImages(paths: readonly string[], stop: AbortSignal): Promise<boolean> {
    const label = new RegExp(this.#profile.screen.image!, "g");
    const labels = (): number => {
      const reading = this.#read();
      return reading.kind === "input" ? reading.draft.match(label)?.length ?? 0 : 0;
    };
    for (const [at, path] of paths.entries()) {
      await this.#port.write(PASTE_START + path + PASTE_END);
      if (!await pollUntil(() => stop.aborted || labels() > at, ECHO_MS)) return false;
    }
    return true;
  }

  /** The host may take long over its checkpoint, and a cancel or a stop does not wait for that. */
  async #hostsLeave(stop: AbortSignal): Promise<void> {
    const stopped = Promise.withResolvers<void>();
    using _listening = onAbort(stop, stopped.resolve);
    await Promise.race([this.#port.beforeSubmitting(), stopped.promise]);
  }

  /** Waits for the host's leave, and says whether the screen is still of the same kind. */
  async #mayTypeLines(stop: AbortSignal): Promise<boolean> {
    const { kind } = this.#read();
    await this.#hostsLeave(stop);
    return !stop.aborted && this.#read().kind === kind;
  }

  async #prompt(whole: string, isCommand: boolean, stop: AbortSignal): Promise<Typed> {
    const { screen } = this.#port;
    const { screen: patterns } = this.#profile;
    const keys = isCommand ? { ...this.#profile.keys, commands: null } : this.#profile.keys;
    const { text: prompt, images } = patterns.image
      ? splitImages(this.#port.dir, whole)
      : { text: whole, images: [] };
    // A program that reads lines may act on the first of them. A box does nothing until Enter.
    if (!patterns.input && !await this.#mayTypeLines(stop)) return "abandoned";
    // In a box the usual way awaits nothing, so the paste goes out before the status is written.
    if (this.#inCommandMode() && !await this.#leaveCommandMode(stop)) return "abandoned";
    if (images.length > 0 && !await this.#pasteImages(images, stop)) return "abandoned";
    const pastes = screen.modes.isOn("?2004");
    // A REPL runs a pasted block only if its last line is ended. In a box, blank lines at the end
    // could scroll the text out of sight.
    const unended = pastes && prompt.includes("\n") && !prompt.endsWith("\n");
    const block = patterns.input ? prompt.trimEnd() : unended ? `${prompt}\n` : prompt;
    // A box takes lines that come in one write as one text, whether or not it asks for pastes.
    const typed = withDoubles(asText(block, keys, pastes || !!patterns.input), keys);
    const text = withinLineLimit(typed, this.#port.lineLimit());
    const before = keyOf(this.#read());
    const printed = screen.output.end;
    for (const [at, piece] of (keys.pasteInPieces ? pieces(text) : [text]).entries()) {
      if (at > 0) await pause(PIECE_GAP_MS);
      if (stop.aborted || (at > 0 && this.#read().kind === "dialog")) return "abandoned";
      await this.#port.write(pastes ? PASTE_START + piece + PASTE_END : piece);
    }
    const move = /\\\s*$/.test(text) ? keys.afterBackslash : undefined;
    if (patterns.input) return await this.#enterInBox(text === "" ? "" : before, move, stop);

    await pollUntil(() => screen.output.end > printed, LINE_ECHO_MS);
    if (pastes) await pause(keys.enterDelayMs, stop);
    // Without a paste the earlier lines have been sent, and there is no way back.
    const sent = !pastes && text.includes("\n");
    if (!sent && (stop.aborted || this.#read().kind === "dialog")) return "abandoned";
    await this.#port.write("\r");
    return "done";
  }

  /**
   * Presses Enter once the box shows text that is not as `before`, and has stopped changing. `move`
   * is a key that first takes the cursor from the text's end.
   */
  async #enterInBox(before: string, move: string | undefined, stop: AbortSignal): Promise<Typed> {
    let [key, since] = ["", 0];
    const settled = (): boolean => {
      const reading = this.#read();
      if (keyOf(reading) !== key) [key, since] = [keyOf(reading), performance.now()];
      const hasText = reading.kind === "input" && reading.draft !== "" && key !== before;
      const shown = hasText || reading.kind === "dialog";
      return shown && performance.now() - since >= this.#profile.keys.enterDelayMs;
    };
    // The host takes its checkpoint while the CLI draws the text.
    const leave = this.#hostsLeave(stop);
    const deadline = performance.now() + ECHO_MS;
    while (!stop.aborted && !settled()) {
      if (performance.now() >= deadline) return "abandoned";
      this.#nextOutput = new AbortController();
      await pause(BOX_RECHECK_MS, this.#nextOutput.signal);
    }
    await leave;
    if (move !== undefined && !stop.aborted) {
      const shown = keyOf(this.#read());
      await this.#port.write(move);
      await pollUntil(() => stop.aborted || keyOf(this.#read()) !== shown, MOVE_MS);
    }
    if (stop.aborted || this.#read().kind !== "input") return "abandoned";
    await this.#port.write("\r");
    if (this.#profile.keys.unqueue) await this.#unqueue(this.#profile.keys.unqueue, stop);
    return "done";
  }

  /** Sends on a prompt that Enter has only moved from the box to the CLI's own queue. */
  async #unqueue(
    { screen, key }: { screen: RegExp; key: string },
    stop: AbortSignal,
  ): Promise<void> {
    const before = keyOf(this.#read());
    await pollUntil(() => stop.aborted || keyOf(this.#read()) !== before, ECHO_MS);
    const reading = this.#read();
    if (reading.kind === "unknown" && screen.test(reading.text)) await this.#keys([key], stop);
  }

  async #dismiss(dialog: Dialog, stop: AbortSignal): Promise<Typed> {
    if (this.#forms.needsWordsToLeave) return await this.#forms.refuseInWords(stop);
    const reading = this.#read();
    const shows = reading.kind === "dialog" &&
      (reading.isForm || keyOf(reading) === keyOfDialog(dialog));
    const { refuse, cancel } = this.#profile.keys;
    const key = refuse.find((rule) => rule.dialog.test(dialog.text))?.key ?? cancel[0];
    return shows ? await this.#keys([key], stop) : "abandoned";
  }

  /** Opens the field of the refusal at `index`, which is pointed at, and sends `reason` in it. */
  async #refuseWith(reason: string, index: number, stop: AbortSignal): Promise<Typed> {
    const label = (): string | undefined => {
      const reading = this.#read();
      const isThere = reading.kind === "dialog" && reading.dialog.selected === index;
      return isThere ? reading.dialog.labels[index] : undefined;
    };
    const paste = PASTE_START + withoutKeys(reason) + PASTE_END;
    for (const keys of [this.#profile.keys.reason!.key, paste]) {
      const before = label();
      await this.#port.write(keys);
      const hasChanged = (): boolean => (label() ?? before) !== before;
      if (!await pollUntil(() => stop.aborted || hasChanged(), ECHO_MS) || stop.aborted) {
        return "abandoned";
      }
    }
    await this.#port.write("\r");
    return "done";
  }

  async #choose(
    { dialog, index, reason }: Extract<KeyTask, { task: "choose" }>,
    stop: AbortSignal,
  ): Promise<Typed> {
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
      if (reason !== undefined && selected === index) {
        return await this.#refuseWith(reason, index, stop);
      }
      if (byEscape || selected === undefined || selected === index) {
        await this.#press(byEscape ? "\x1b" : selected === index ? "\r" : `${index + 1}\r`);
        return "done";
      }
      const [back, forth] = dialog.layout === "row" ? "DC" : "AB";
      await this.#port.write(arrowKey(this.#port.screen, index < selected ? back : forth));
      const moved = (): boolean => (showing()?.selected ?? selected) !== selected;
      if (!await pollUntil(() => stop.aborted || moved(), MOVE_MS)) break;
    }
    return "abandoned";
  }
}
