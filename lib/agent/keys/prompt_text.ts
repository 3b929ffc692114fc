/** Makes a prompt safe to type: whatever it holds, the CLI takes it as words for the model. */
import { encode } from "../../bytes.ts";
import { printableLines } from "../../terminal/printable.ts";
import type { Profile } from "../profiles/profile.ts";

const MAX_PROMPT_BYTES = 1 << 20;
/** At these endings Enter would pick a completion, or add a line. */
const OPEN_END = /(^|\s)[@#$/:]\S*$|\\$/;
/** Claude Code folds a paste of more than 800 characters or two line breaks. */
const PIECE = /[^\n]{1,390}\n?|\n/gu;
/** More pieces than this would keep a person's keys waiting too long. */
const MAX_PIECES = 2000;

/** Why `prompt` cannot be sent, if it cannot. */
export function faultOfPrompt(prompt: string): string | undefined {
  if (prompt.trim() === "") return "the prompt is empty";
  if (encode(prompt).length <= MAX_PROMPT_BYTES) return undefined;
  return "a prompt may have 1 MiB; put the rest in a file and name that";
}

/** `prompt` with nothing in it that a terminal would take for a key. */
export function withoutKeys(prompt: string): string {
  return printableLines(prompt.toWellFormed().replace(/^\ufeff/, ""));
}

/** The characters to type for `prompt`, as a paste or, where there is none, as keys. */
export function asText(prompt: string, keys: Profile["keys"], pastes: boolean): string {
  // A space would not do, since several CLIs trim a prompt before they look for a command in it.
  const escaped = (text: string): string =>
    keys.commands?.test(text) ? text.replace(/\S/, "\\$&") : text;
  const text = withoutKeys(prompt);
  // As keys, each line is sent by itself, and a tab asks for a completion.
  if (!pastes) return text.replaceAll("\t", "    ").split("\n").map(escaped).join("\n");
  // With a space after it, this command would be taken for a prompt.
  if (!keys.commands && keys.picked.some((name) => text === `/${name}`)) return text;
  return escaped(text) + (OPEN_END.test(text.slice(-1000)) ? " " : "");
}

/** `text` with each sign twice that the CLI would take for an escape in a text of this length. */
export function withDoubles(text: string, { doubled }: Profile["keys"]): string {
  if (!doubled || text.length <= doubled.over) return text;
  return text.replace(new RegExp(doubled.pattern, "g"), "$&$&");
}

/** The kernel's line editor drops what is past its `limit`. Ctrl+D hands over a line's start. */
export function withinLineLimit(text: string, limit: number | undefined): string {
  if (limit === undefined) return text;
  const run = new RegExp(`[^\\n]{${Math.floor((limit - 1) / 4)}}(?=[^\\n])`, "gu");
  return text.replace(run, "$&\x04");
}

/** `text` in parts that are each too small to be folded. */
export function pieces(text: string): string[] {
  const parts = text.match(PIECE) ?? [];
  return parts.length <= MAX_PIECES ? parts : [text];
}
