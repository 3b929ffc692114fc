/** Puts the dialog on an agent's screen to the editor, for as long as it is open. */
import { messageOf } from "../failure.ts";
import type { DialogRequest } from "../protocol/agent_messages.ts";
import type { SessionEvent } from "../protocol/events.ts";
import { TurnFold } from "../turns/fold.ts";
import type { Editor } from "./editor.ts";
import { choiceIn, formOf, needsForm } from "./elicitation.ts";
import { questionOf } from "./tool_calls.ts";

export interface DialogAnswers {
  chosen(dialog: DialogRequest, option: string, text?: string): void;
  /** The editor chose nothing: the user dismissed the question, or there was a `fault`. */
  unanswered(dialog: DialogRequest, fault?: string): void;
}

export class Dialogs {
  readonly #turns = new TurnFold();
  #dialog: DialogRequest | undefined;
  #asking: AbortController | undefined;

  constructor(
    private readonly editor: Pick<Editor, "ask" | "fillIn" | "hasForms" | "gone">,
    private readonly answers: DialogAnswers,
  ) {}

  see(event: SessionEvent): void {
    this.#turns.add(event);
    if (event.type === "request" || event.type === "resolved") this.forget();
    if (event.type === "request" && !event.rule) this.#dialog = event;
  }

  /** The host did not take the answer to `request`. If that stays open, it is asked again. */
  refused(request: string): void {
    if (request === this.#dialog?.request) this.#asking = undefined;
  }

  /** Asks about the open dialog if it is `wanted`, once, and takes the question back if not. */
  offer(wanted: (dialog: DialogRequest) => boolean): void {
    if (!this.#dialog || !wanted(this.#dialog)) return this.#withdraw();
    if (this.#asking) return;
    this.#asking = new AbortController();
    this.#ask(this.#dialog, this.#asking.signal);
  }

  /** The dialog is gone, or its agent is. */
  forget(): void {
    this.#withdraw();
    this.#dialog = undefined;
  }

  #withdraw(): void {
    this.#asking?.abort();
    this.#asking = undefined;
  }

  async #askByForm(dialog: DialogRequest, withdrawn: AbortSignal): Promise<void> {
    const response = await this.editor.fillIn(dialog.text, formOf(dialog), dialog.tool, withdrawn);
    if (withdrawn.aborted) return;
    const choice = choiceIn(response, dialog);
    if (choice) this.answers.chosen(dialog, choice.option, choice.text);
    else this.answers.unanswered(dialog);
  }

  async #ask(dialog: DialogRequest, withdrawn: AbortSignal): Promise<void> {
    const call = this.#turns.callOf(dialog);
    try {
      if (this.editor.hasForms && needsForm(dialog)) {
        return await this.#askByForm(dialog, withdrawn);
      }
      const answer = await this.editor.ask(questionOf(dialog, call), withdrawn);
      if (withdrawn.aborted) return;
      if (answer?.outcome === "cancelled") return this.answers.unanswered(dialog);
      const option = dialog.options.find(({ id }) => id === answer?.optionId);
      if (option) this.answers.chosen(dialog, option.id);
      else this.answers.unanswered(dialog, "the editor chose an option that was not offered");
    } catch (error) {
      if (withdrawn.aborted || this.editor.gone) return;
      this.answers.unanswered(dialog, `the editor did not ask for permission: ${messageOf(error)}`);
    }
  }
}
