/** Types a caller's answers into the form of a CLI's question tool. */
import type { Screen } from "../../terminal/screen.ts";
import { PASTE_END, PASTE_START } from "../../terminal/sequences.ts";
import { pollUntil } from "../../wait.ts";
import type { AgentPort } from "../agent.ts";
import type { Form, Typed } from "../machine/state.ts";
import type { Profile } from "../profiles/profile.ts";
import type { FormKey, QuestionTool } from "../requests/questions.ts";
import type { Reading } from "../screen/reading.ts";
import { viewOf } from "../screen/view.ts";

/** How long a form must stand still before its next key, and how long a key may show nothing. */
const FORM_SETTLE_MS = 250, FORM_KEY_MS = 6000;

/** The arrow key whose sequence ends in `letter`, in the form that the program has asked for. */
export function arrowKey(screen: Screen, letter: string): string {
  return (screen.modes.isOn("?1") ? "\x1bO" : "\x1b[") + letter;
}

export class FormFiller {
  constructor(
    private readonly port: AgentPort,
    private readonly profile: Profile,
    private readonly read: () => Reading,
    private readonly questionTool: QuestionTool | undefined,
  ) {}

  #bytesOf(key: FormKey): string {
    if (typeof key === "object") {
      const pastes = this.port.screen.modes.isOn("?2004");
      return pastes ? PASTE_START + key.paste + PASTE_END : key.paste;
    }
    if (key === "up" || key === "down") return arrowKey(this.port.screen, key === "up" ? "A" : "B");
    return { enter: "\r", space: " ", tab: "\t", clear: "\x15" }[key];
  }

  /** What a form shows, with the highlight that is some forms' only pointer, and with no spinner. */
  #formPicture(): string {
    const view = viewOf(this.port.screen);
    return view.rows.map((row, at) => {
      if (this.profile.screen.ignore?.test(row)) return "";
      const start = Math.max(row.search(/[\p{L}\p{N}]/u), 0);
      return `${row} ${view.background(at, start)} ${view.colours(at, start)[0]}`;
    }).join("\n");
  }

  /** Presses `key` in the form, and says whether the form then changed and came to rest. */
  async #pressInForm(key: FormKey, stop: AbortSignal): Promise<boolean> {
    const reading = this.read();
    if (stop.aborted || reading.kind !== "dialog" || !reading.isForm) return false;
    let picture = this.#formPicture();
    // A field that is empty already shows nothing for being cleared.
    let changedAt = key === "clear" ? performance.now() : Infinity;
    await this.port.write(this.#bytesOf(key));
    const hasSettled = (): boolean => {
      const now = this.#formPicture();
      if (now !== picture) changedAt = performance.now();
      picture = now;
      return performance.now() - changedAt >= FORM_SETTLE_MS;
    };
    await pollUntil(() => stop.aborted || hasSettled(), FORM_KEY_MS);
    return changedAt !== Infinity;
  }

  fill({ questions, answers }: Form, stop: AbortSignal): Promise<Typed> {
    const tool = this.questionTool!;
    const keys = questions.flatMap((question, at) => tool.keys(question, answers[at]));
    if (tool.endsInReview(questions)) keys.push("enter");
    return this.#pressAll(keys, stop);
  }

  /** Whether a form shows that has to be answered, since no key leaves it. */
  get needsWordsToLeave(): boolean {
    const reading = this.read();
    return !!this.questionTool?.refusal && reading.kind === "dialog" && !!reading.isForm;
  }

  refuseInWords(stop: AbortSignal): Promise<Typed> {
    return this.#pressAll(this.questionTool!.refusal!, stop);
  }

  /** Gemini drops a key that comes just after a new page has been drawn, so each gets two tries. */
  async #pressAll(keys: readonly FormKey[], stop: AbortSignal): Promise<Typed> {
    for (const key of keys) {
      const worked = await this.#pressInForm(key, stop) || await this.#pressInForm(key, stop);
      if (!worked) return "abandoned";
    }
    return "done";
  }
}
