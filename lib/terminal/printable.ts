// deno-lint-ignore-file no-control-regex
/** Makes text from a child or a user harmless to show or to type. */

/** Control characters, and the marks that reorder the text after them. */
const UNPRINTABLE = /[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;
const CONTROLS_BUT_LAYOUT = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/g;

/** The visible stand-in for a control character: ␛ for escape. */
function picture(char: string): string {
  const code = char.charCodeAt(0);
  if (code < 0x20) return String.fromCharCode(0x2400 + code);
  return code === 0x7f ? "\u2421" : "\ufffd";
}

/** `text` on one line, with nothing in it that a terminal would obey. */
export function printable(text: string): string {
  return text.replace(/\r?\n|\t/g, " ").replace(UNPRINTABLE, picture);
}

/** `text` with its lines and tabs kept, and every other control character made visible. */
export function printableLines(text: string): string {
  return text.replace(/\r\n?/g, "\n").replace(CONTROLS_BUT_LAYOUT, picture);
}

/** `word` as one argument of a POSIX shell command. */
export function shellQuote(word: string): string {
  return /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
