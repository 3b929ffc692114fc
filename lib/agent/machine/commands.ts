/** Turns that are not for the model: a shell line such as `!ls`, or a command of the CLI's own. */
import { type Change, CLEARED, type Gained, type Look, type Sent, type State } from "./state.ts";
import type { Turn } from "./state.ts";
import * as wait from "./timings.ts";
import {
  advance,
  end,
  enterConversation,
  isLocalCommand,
  observe,
  wasStopped,
} from "./transitions.ts";

const COMMAND = /^\/(?<name>[\w:.-]*)(\s|$)/;
const SHELL_DRAFT = /^!\s*(?<line>[^]*)/;
/**
 * Copilot's hint of a command's arguments, and OpenCode's list, with the rows of the conversation
 * that it may touch.
 */
const NOT_TYPED = /(?<=^\/\S+) +[[<].*[\]>]$|^(?:[^]*\n )?\/\S+ {2}[^]*\n\n\s*(?=\/\S*$)/;
const EXIT_COMMANDS = ["exit", "quit"];
const NO_REPLY: Gained = { text: "", fresh: false, truncated: false };

/** What a person's Enter sends, by what the input holds. */
export function sentByEnter({ reading, traits, now: at }: State): Sent {
  const draft = reading.kind === "input" ? reading.draft : "";
  const text = draft.replace(NOT_TYPED, "");
  // To a program that reads lines, each of them is a command.
  if (traits.readsLines) return { at, text };
  const line = (traits.shellDraft ?? SHELL_DRAFT).exec(text)?.groups?.line.trim();
  if (line) return { at, text: `!${line}`, kind: "shell" };
  return { at, text, kind: COMMAND.test(text) ? "command" : undefined };
}

/** Whether `turn` is one of the commands `names`, or its start, which Enter completes. */
function isShortFor(turn: Turn, names: readonly string[] = []): boolean {
  const name = COMMAND.exec(turn.prompt)?.groups?.name;
  return !!name && names.some((whole) => whole.startsWith(name));
}

/** Whether `turn` tells the CLI to exit. */
export function isExit(turn: Turn): boolean {
  return isLocalCommand(turn) && isShortFor(turn, EXIT_COMMANDS);
}

/** Opens the turn of a person's command once the input has let it go. Enter may only complete it. */
export function watchSentCommand(change: Change, sent: Sent): void {
  const { state } = change;
  const { reading, now } = state;
  const hasGone = reading.kind !== "input" || sentByEnter(state).kind === undefined;
  if (hasGone) observe(change, sent.text, "person", sent.kind);
  else if (now - sent.at >= wait.EVIDENCE_MS) state.sent = undefined;
}

function hasCleared({ traits }: State, turn: Turn, look?: Look): boolean {
  const names = traits.clearCommands ?? [];
  if (names.includes(COMMAND.exec(turn.prompt)?.groups?.name ?? "")) return true;
  return isShortFor(turn, names) && look?.showsPrompts() === false;
}

/** Ends a command that the CLI has dealt with by itself. Its reply is what the screen has gained. */
export function endCommand(change: Change, turn: Turn, look?: Look): void {
  const { state } = change;
  const cleared = hasCleared(state, turn, look);
  const gained = cleared || !look ? NO_REPLY : look.gained(turn.prompt);
  const error = turn.complaint?.text ?? gained.error;
  if (cleared) enterConversation(change, CLEARED);
  if (turn.kind === "command") change.effects.push({ type: "commandRan", since: turn.enteredAt });
  advance(change, turn, "working");
  if (wasStopped(turn)) end(change, turn, { result: "cancelled" }, gained);
  else end(change, turn, { result: error ? "failed" : "finished", error }, gained);
}

/** Ends a command once the input has been back for `idleMs`, and no prompt has come of it. */
export function watchCommand(change: Change, turn: Turn, look: Look, idleMs: number): void {
  const { reading, enterAt, mayTypeAt, now } = change.state;
  const isQuiet = look.quietMs >= wait.SPINNER_MS || idleMs >= wait.EMPTY_REPLY_MS;
  // Whoever is at the terminal has moved on.
  const isTyping = now < mayTypeAt && mayTypeAt > enterAt + wait.NO_TYPING_AFTER_KEY_MS &&
    reading.kind === "input" && reading.draft !== "";
  if (isTyping || (idleMs >= wait.EVIDENCE_MS && isQuiet)) endCommand(change, turn, look);
}
