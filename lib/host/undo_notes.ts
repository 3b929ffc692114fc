/** Tells the agent of undos with its next prompt, whether that comes from the inbox or is typed. */
import { decode, encode } from "../bytes.ts";
import type { SessionEvent } from "../protocol/events.ts";
import type { UndoEvent } from "../protocol/undo.ts";
import { LogFiles } from "../store/log_files.ts";
import { recentEvents } from "../store/turn_log.ts";
import type { Key } from "../terminal/keys.ts";
import { printable, shellQuote } from "../terminal/printable.ts";
import { PASTE_END, PASTE_START } from "../terminal/sequences.ts";
import type { HostContext } from "./context.ts";

const MARK = "Note from relaykit:";
/** A line such as `/compact` or `!ls` is not for the model. */
const NOT_FOR_THE_MODEL = /^[/!]/;

export class UndoNotes {
  /** The latest undo or redo of each turn that the agent has yet to hear of, oldest first. */
  readonly #untold = new Map<number, UndoEvent>();
  /** Whether the CLI has an input box. In a program that reads lines, a note would be a command. */
  #hasBox = false;

  constructor(private readonly context: HostContext) {
    using files = new LogFiles(context.spec.dir);
    const recent = [];
    for (const event of recentEvents(files, /^\{"type":"(undo|prompt)"/, () => Infinity)) {
      if (hasTold(event)) break;
      if (event.type === "undo") recent.unshift(event);
    }
    for (const event of recent) this.see(event);
  }

  see(event: SessionEvent): void {
    if (hasTold(event)) this.#untold.clear();
    if (event.type !== "undo" || event.count === 0) return;
    // An undo and its redo leave nothing to tell.
    if (!this.#untold.delete(event.of)) this.#untold.set(event.of, event);
    this.#lookForBox().catch(() => {});
  }

  /** To a shell or a REPL that stands in for an agent, the note at the end is a comment. */
  addTo(prompt: string): string {
    if (this.#untold.size === 0 || NOT_FOR_THE_MODEL.test(prompt)) return prompt;
    return `${prompt.trimEnd()}${prompt.includes("\n") ? "\n\n" : "  "}# ${this.#note}`;
  }

  /** What to paste into the empty box as a person begins a prompt with `key`. They can delete it. */
  before(key: Key): Key | undefined {
    if (this.#untold.size === 0 || !this.#hasBox || key.kind !== "text") return undefined;
    const { agent, screen } = this.context.child;
    // A sign such as `/`, `!` or `?` means something only at the start.
    if (!agent?.ready || !/^\p{L}/u.test(decode(key.bytes))) return undefined;
    const text = `(${this.#note}) `;
    const pastes = screen.modes.isOn("?2004");
    return { kind: "paste", bytes: encode(pastes ? PASTE_START + text + PASTE_END : text) };
  }

  get #note(): string {
    const sentences = [...this.#untold.values()].map(sentenceFor);
    return [MARK, ...sentences, "Read those files again before you rely on them."].join(" ");
  }

  async #lookForBox(): Promise<void> {
    const name = this.context.spec.agent?.profile;
    if (!name) return;
    const { findProfile } = await import("../agent/profiles/lookup.ts");
    this.#hasBox = Boolean(findProfile(name)?.screen.input);
  }
}

/** Whether this is a prompt that has carried a note, or would have if there had been one. */
function hasTold(event: SessionEvent): boolean {
  if (event.type !== "prompt") return false;
  return event.by === "caller" ? !NOT_FOR_THE_MODEL.test(event.text) : event.text.includes(MARK);
}

function sentenceFor({ of, redo, files, count }: UndoEvent): string {
  const names = files.map((path) => shellQuote(printable(path))).join(", ");
  const more = count > files.length ? ` and ${count - files.length} more` : "";
  const how = redo ? "had been undone and are now back" : "were undone on purpose";
  return `the changes that you made for prompt ${of} ${how}, in ${names}${more}.`;
}
