/** Joins an editor's conversation to one session on a CAO server, which is never started again. */
import type { Session } from "../client/session.ts";
import { messageOf } from "../failure.ts";
import type { Prompt } from "./content.ts";
import { type AgentLine, Conversation } from "./conversation.ts";
import type { Editor } from "./editor.ts";

export class CaoLine implements AgentLine {
  readonly conversation: Conversation;
  readonly attachCommand: string;
  readonly #closed = new AbortController();
  #turn: string | undefined;

  constructor(readonly session: Session, editor: Editor) {
    this.attachCommand = `tmux attach -t ${session.name}`;
    this.conversation = new Conversation(editor, this, false);
    this.#follow();
  }

  /** A session that has ended says so when it is prompted. */
  reach(): Promise<void> {
    return Promise.resolve();
  }

  prompt(id: string, { text }: Prompt): void {
    this.#turn = id;
    this.session.prompt(text, { id })
      .catch((error) => this.conversation.refused(id, messageOf(error)));
  }

  answer(request: string, option: string): void {
    this.session.answer(request, option)
      .catch((error) => this.conversation.refused(request, messageOf(error)));
  }

  cancel(): void {
    if (this.#turn) this.session.cancel(this.#turn);
  }

  /** Answers the open prompt with `cancelled`, and tells the editor no more. */
  close(): void {
    this.#closed.abort();
    this.conversation.close();
  }

  async #follow(): Promise<void> {
    for await (const event of this.session.events({ signal: this.#closed.signal })) {
      this.conversation.see(event);
      if (event.type === "status") this.conversation.stands(await this.session.info());
    }
  }
}
