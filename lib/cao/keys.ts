/** The keys that answer a dialog, cancel a turn and clear the input, each after a fresh look. */
import type { Dialog } from "../agent/screen/dialog.ts";
import { keyOfDialog } from "../agent/screen/reading.ts";
import { Failure } from "../failure.ts";
import type { Option } from "../protocol/agent_messages.ts";
import { pause } from "../wait.ts";
import type { CaoApi } from "./api.ts";
import type { Mirror, Sight } from "./mirror.ts";

/** How often, and how many times, to look for what a key has done. */
const LOOK_MS = 100, LOOKS = 20;
/** A key that closely follows Escape reads as that key with Alt. */
const AFTER_ESCAPE_MS = 300;
/** Ctrl+U clears a line at a time. */
const MAX_CLEARS = 200;

export class Keys {
  constructor(
    private readonly api: CaoApi,
    private readonly terminal: string,
    private readonly mirror: Mirror,
  ) {}

  /** Interrupts the agent. Ctrl+C is never pressed: it can end the program. */
  async interrupt(): Promise<void> {
    await this.#press("Escape");
    if (this.mirror.known) return;
    // A program that reads whole lines takes Escape as the start of its next one.
    await pause(AFTER_ESCAPE_MS);
    await this.#press("C-u");
  }

  /** Empties the input, where an agent puts back a prompt that was cancelled early. */
  async clearDraft(): Promise<void> {
    for (let presses = 0; presses < MAX_CLEARS && this.mirror.sight().kind === "draft"; presses++) {
      const { offset } = this.mirror;
      await this.#press("C-u");
      const isRedrawn = (): boolean =>
        this.mirror.offset > offset && this.mirror.sight().kind !== "unclear";
      if (!await this.#sees(isRedrawn)) return;
    }
  }

  /** Chooses `option` of `dialog`. Throws, with nothing chosen, if that dialog no longer shows. */
  async choose(dialog: Dialog, option: Option): Promise<void> {
    const index = Number(option.id) - 1;
    // A look may catch the dialog half redrawn.
    await this.#sees(() => this.mirror.sight().kind !== "unclear");
    for (let moves = 0; moves <= dialog.labels.length; moves++) {
      const sight = this.#showing(dialog);
      if (!sight) {
        throw new Failure("that dialog changed or was closed before the answer was typed");
      }
      const { selected, layout } = sight.dialog;
      if (sight.isTyped) return await this.api.input(this.terminal, index === 0 ? "y" : "n");
      if (this.#isEscape(option)) return await this.#press("Escape");
      if (selected === index) return await this.#press("Enter");
      if (selected === undefined) {
        if (layout !== "numbered") break;
        return await this.api.input(this.terminal, option.id);
      }
      const [back, forth] = layout === "row" ? ["Left", "Right"] : ["Up", "Down"];
      await this.#press(index < selected ? back : forth);
      const pointer = (): number => this.#showing(dialog)?.dialog.selected ?? selected;
      if (!await this.#sees(() => pointer() !== selected)) break;
    }
    throw new Failure("the dialog's pointer did not move to that option");
  }

  /** Whether Escape chooses `option`: relaykit's own refusal, or one that would open a text field. */
  #isEscape({ id, kind, label }: Option): boolean {
    const refusesOnClaude = kind === "reject_once" && this.mirror.known?.profile.name === "claude";
    return id === "0" || refusesOnClaude || /\(esc\b/i.test(label);
  }

  #showing(dialog: Dialog): Extract<Sight, { kind: "dialog" }> | undefined {
    const sight = this.mirror.sight();
    const isSame = sight.kind === "dialog" && keyOfDialog(sight.dialog) === keyOfDialog(dialog);
    return isSame ? sight : undefined;
  }

  #press(key: string): Promise<void> {
    return this.api.key(this.terminal, key);
  }

  async #sees(condition: () => boolean): Promise<boolean> {
    for (let looks = 0; looks < LOOKS; looks++) {
      await this.mirror.refresh();
      if (condition()) return true;
      await pause(LOOK_MS);
    }
    return false;
  }
}
