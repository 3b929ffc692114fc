/** Puts the dialog on an agent's screen to the editor, for as long as it is open. */
import { messageOf } from "../failure.ts";
import type { AgentEvent, DialogRequest, ToolEvent } from "../protocol/agent_messages.ts";
import type { Editor } from "./editor.ts";
import { choiceIn, formOf, needsForm } from "./elicitation.ts";
import { questionOf } from "./tool_calls.ts";

export interface DialogAnswers {
  chosen(dialog: DialogRequest, option: string, text?: string): void;
  /** The editor chose nothing: the user dismissed the question, or there was a `fault`. */
  unanswered(dialog: DialogRequest, fault?: string): void;
}

export class Dialogs {
  readonly #openCalls = new Map<string, ToolEvent>();
  #dialog: DialogRequest | undefined;
  #asking: AbortController | undefined;

  constructor(
    private readonly editor: Pick<Editor, "ask" | "fillIn" | "hasForms" | "gone">,
    private readonly answers: DialogAnswers,
  ) {}

  see(event: AgentEvent): void {
    if (event.type === "tool" && event.status === "started") this.#openCalls.set(event.id, event);
    else if (event.type === "tool") this.#openCalls.delete(event.id);
    else if (event.type === "end") {
      for (const [id, { turn }] of this.#openCalls) {
        if (turn === event.turn) this.#openCalls.delete(id);
      }
    } else if (event.type === "request" || event.type === "resolved") {
      this.forget();
      if (event.type === "request") this.#dialog = event;
    } else if (event.type === "rejected" && event.id === this.#dialog?.request) {
      // The host was pressing other keys. If the dialog stays open, it is asked again.
      this.#asking = undefined;
    }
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
    const call = dialog.tool === undefined ? undefined : this.#openCalls.get(dialog.tool);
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
