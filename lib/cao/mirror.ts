/**
 * A copy of a CAO terminal's screen, made by playing its log, and what that screen shows.
 *
 * The server's own status can be the last turn's, says `idle` at a dialog, and never says that the
 * agent has died. So the screen decides. For an agent that relaykit has a profile for, it is read by
 * that profile. Any other is ready when the cursor is after the prompt that it showed at its start.
 */
import { asksForConsent, type Dialog, findMenu, looksLikeDialog } from "../agent/screen/dialog.ts";
import type { Profile } from "../agent/profiles/profile.ts";
import { findProfile } from "../agent/profiles/lookup.ts";
import { cursorLine, linesBetween, type View, viewOf } from "../agent/screen/view.ts";
import { Watcher } from "../agent/screen/watcher.ts";
import { Screen } from "../terminal/screen.ts";
import type { CaoApi, Terminal } from "./api.ts";

/** The size that the server gives every terminal. */
const SIZE = { cols: 220, rows: 50 };
/** A long reply scrolls through a full-screen agent, so the screen is read after this many bytes. */
const FRAME_BYTES = 2048;
const PROFILE_OF_PROVIDER = new Map([
  ["claude_code", "claude"],
  ["codex", "codex"],
  ["copilot_cli", "copilot"],
  ["opencode_cli", "opencode"],
]);
/** How the prompts of sh, bash and zsh end. "40%" is how full an agent's context is. */
const SHELL_PROMPT = /([$#]|(?<!\d)%) $/;
const SIGN_OF_WORK = /esc(ape)? to (interrupt|cancel)/i;
/** As many rows as an input box and its hints take, or a question that has no menu. */
const LAST_ROWS = 8;

/** What the screen shows. A dialog that `isTyped` has no menu, and takes y or n. */
export type Sight =
  | { readonly kind: "ready" | "draft" | "working" | "unclear" | "login" | "shell" }
  | { readonly kind: "dialog"; readonly dialog: Dialog; readonly isTyped?: true };

export class Mirror implements Disposable {
  readonly screen: Screen = new Screen(SIZE);
  /** The server's status for the terminal. */
  hint: string;
  /** Set if the screen has been seen to fit a profile. */
  known: { readonly profile: Profile; readonly watcher: Watcher } | undefined;
  #changedAt = performance.now();
  /** What stood before the cursor when the agent was first ready. */
  #prompt = "";
  /** The first lines of the terminal, on one of which its shell started the agent. */
  #firstLines: string[] = [];

  constructor(private readonly api: CaoApi, private readonly terminal: Terminal) {
    this.hint = terminal.status ?? "unknown";
  }

  /** How many bytes of the log have been played. */
  get offset(): number {
    return this.screen.output.end;
  }

  /** For how long the log has been seen not to grow, as of the last `refresh`. */
  quietMs = 0;

  /** Whether the server says that the agent waits for a prompt. */
  get hintsReady(): boolean {
    return this.hint === "idle" || this.hint === "completed";
  }

  async refresh(): Promise<void> {
    const { api, terminal: { id } } = this;
    this.hint = (await api.terminal(id)).status ?? "unknown";
    for (let more = true; more;) {
      const askedAt = performance.now();
      const range = await api.output(id, this.offset);
      for (let at = 0; at < range.bytes.length; at += FRAME_BYTES) {
        this.screen.write(range.bytes.subarray(at, at + FRAME_BYTES));
        if (this.known?.watcher.following) this.known.watcher.read();
      }
      if (range.bytes.length > 0) this.#changedAt = performance.now();
      this.quietMs = Math.max(0, askedAt - this.#changedAt);
      more = range.more;
    }
  }

  /** Takes the screen as that of the agent at rest. Says why it cannot be worked with, if so. */
  learn(): string | undefined {
    const { screen } = this;
    if (this.offset === 0) return "the server has no log of its terminal";
    const { beforeCursor } = viewOf(screen);
    this.#firstLines = linesBetween(screen, 0, cursorLine(screen)).filter(Boolean).slice(0, 5);
    this.#prompt = withoutNumbers(beforeCursor);
    const name = PROFILE_OF_PROVIDER.get(this.terminal.provider);
    const profile = name ? findProfile(name) : undefined;
    const watcher = profile && new Watcher(screen, profile.screen);
    if (watcher && watcher.read().kind !== "unknown") this.known = { profile, watcher };
    if (this.sight().kind !== "shell") return undefined;
    return "it has exited, or its prompt cannot be told from the shell's";
  }

  sight(): Sight {
    const view = viewOf(this.screen);
    const reading = this.known?.watcher.read();
    if (reading?.kind === "input" && reading.draft === "") {
      return { kind: reading.early ? "unclear" : "ready" };
    }
    // What a dead agent last drew stays on the screen, and the shell's prompt may land in its box.
    if (this.#isAtShell(view)) return { kind: "shell" };
    if (!reading) return this.#sightOfAnyAgent(view);
    if (reading.kind === "dialog") return { kind: "dialog", dialog: reading.dialog };
    if (reading.kind === "input") return { kind: "draft" };
    return { kind: reading.kind === "unknown" ? "unclear" : reading.kind };
  }

  /** The last rows that hold anything. */
  lastRows(): string {
    return this.screen.lines().filter((row) => row.trim()).slice(-LAST_ROWS).join("\n");
  }

  [Symbol.dispose](): void {
    this.screen[Symbol.dispose]();
  }

  #isAtShell({ beforeCursor }: View): boolean {
    if (beforeCursor.trim() === "") return false;
    // The line that started the agent begins with the shell's prompt, whatever that looks like.
    // Before it may stand the edge of the agent's box, or the echo of a key such as ^C.
    const edge = this.known && beforeCursor.startsWith(this.#prompt) ? this.#prompt.length : 0;
    const lastPart = beforeCursor.slice(edge).replace(/^.*\^[A-Z[]/, "").trimStart();
    const began = (line: string): boolean => line.startsWith(lastPart) && line !== lastPart;
    return SHELL_PROMPT.test(beforeCursor) ||
      (/\S $/.test(lastPart) && this.#firstLines.some(began));
  }

  #sightOfAnyAgent(view: View): Sight {
    const asks = this.hint === "waiting_user_answer";
    const menu = findMenu(view.rows);
    const line = withoutNumbers(view.beforeCursor);
    const atPrompt = this.#prompt === "" ? line === "" : line.endsWith(this.#prompt);
    // A numbered list that the agent's own prompt follows is part of its reply.
    const isOpen = asks || (!(atPrompt && line) && looksLikeDialog(view.rows));
    const asksAtCursor = !atPrompt && asksForConsent(view.beforeCursor);
    if (menu && isOpen && !asksAtCursor) return { kind: "dialog", dialog: menu };
    if (isOpen || asksAtCursor) {
      const dialog: Dialog = { text: this.lastRows(), labels: ["Yes", "No"], layout: "row" };
      return { kind: "dialog", dialog, isTyped: true };
    }
    const nearCursor = view.rows.slice(Math.max(0, view.cursorRow - 3)).join("\n");
    if (SIGN_OF_WORK.test(nearCursor)) return { kind: "working" };
    if (atPrompt) return { kind: "ready" };
    return { kind: this.#prompt && line.startsWith(this.#prompt) ? "draft" : "unclear" };
  }
}

/** A prompt may count tokens or turns. */
function withoutNumbers(text: string): string {
  return text.replace(/\d+/g, "").trim();
}
