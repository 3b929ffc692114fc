// deno-lint-ignore-file no-control-regex
/**
 * What a real terminal says of itself. A driver's client asks its terminal, and the host keeps the
 * answers, so that it can go on giving them to the program when nobody is attached.
 */

/** Each reply of a terminal, under the query that draws it. */
export type Facts = Readonly<Record<string, string>>;

/** Every terminal answers this, and answers in order, so its reply marks the end of a round. */
export const ATTRIBUTES = "\x1b[c";
export const SECOND_ATTRIBUTES = "\x1b[>c";
export const NAME = "\x1b[>q";
export const KEYBOARD_FLAGS = "\x1b[?u";
export const COLOUR_SCHEME = "\x1b[?996n";
export const CELL_PIXELS = "\x1b[16t";
export const WINDOW_PIXELS = "\x1b[14t";

/** The query for the colour of a slot, such as `11` for the background or `4;1` for red. */
export function colourQuery(slot: string): string {
  return `\x1b]${slot};?\x07`;
}

/** The query for the state of a private mode, such as `?2026`. */
export function modeQuery(mode: string): string {
  return `\x1b[${mode}$p`;
}

const BASIC_SLOTS = ["10", "11", "12", ...Array.from({ length: 16 }, (_, index) => `4;${index}`)];

/** What changes with the terminal's theme, and with its font. */
export const THEME_QUERIES: readonly string[] = [...BASIC_SLOTS.map(colourQuery), COLOUR_SCHEME];
export const SIZE_QUERIES: readonly string[] = [WINDOW_PIXELS, CELL_PIXELS];
/** What a driver's terminal is asked as it attaches. */
export const FIRST_QUERIES: readonly string[] = [
  ...THEME_QUERIES,
  ...SIZE_QUERIES,
  NAME,
  SECOND_ATTRIBUTES,
  KEYBOARD_FLAGS,
];

const FIXED_REPLIES: readonly [RegExp, string][] = [
  [/^\x1b\[\?[\d;]*c$/, ATTRIBUTES],
  [/^\x1b\[>[\d;]*c$/, SECOND_ATTRIBUTES],
  [/^\x1bP>\|[ -~]*\x1b\\$/, NAME],
  [/^\x1b\[\?\d+u$/, KEYBOARD_FLAGS],
  [/^\x1b\[\?997;[12]n$/, COLOUR_SCHEME],
  [/^\x1b\[6;\d+;\d+t$/, CELL_PIXELS],
  [/^\x1b\[4;\d+;\d+t$/, WINDOW_PIXELS],
];
const COLOUR_REPLY = /^\x1b\](1\d|4;\d{1,3});(rgba?:[\da-f/]{5,19})(?:\x07|\x1b\\)$/i;
const MODE_REPLY = /^\x1b\[(\?\d{1,4});\d\$y$/;

/** The query that `reply` answers, if it is one of the facts. */
export function queryOf(reply: string): string | undefined {
  const slot = COLOUR_REPLY.exec(reply)?.[1];
  if (slot) return colourQuery(slot);
  const mode = MODE_REPLY.exec(reply)?.[1];
  if (mode) return modeQuery(mode);
  return FIXED_REPLIES.find(([pattern]) => pattern.test(reply))?.[1];
}

/** Whether the answer to `query` is one of the facts. */
export function isFactQuery(query: string): boolean {
  return FIRST_QUERIES.includes(query) || Boolean(slotOf(query)) || /^\x1b\[\?\d+\$p$/.test(query);
}

/** The slot whose colour `query` asks for, if it does. */
export function slotOf(query: string): string | undefined {
  return /^\x1b\](1\d|4;\d+);\?\x07$/.exec(query)?.[1];
}

/** `replies` as facts. What is not a well-formed reply is left out, so it is never typed. */
export function factsFrom(replies: readonly string[]): Facts {
  return Object.fromEntries(replies.flatMap((reply) => {
    const query = queryOf(reply);
    return query ? [[query, reply]] : [];
  }));
}

/** The terminal's colour in `slot`, as `rgb:RRRR/GGGG/BBBB`. */
export function colourOf(facts: Facts, slot: string): string | undefined {
  return COLOUR_REPLY.exec(facts[colourQuery(slot)] ?? "")?.[2];
}

/** Whether the terminal has a light theme: by its own word, or else by its background. */
export function isLight(facts: Facts): boolean | undefined {
  if (facts[COLOUR_SCHEME]) return facts[COLOUR_SCHEME].endsWith("2n");
  const channels = colourOf(facts, "11")?.split(":")[1].split("/");
  if (!channels) return undefined;
  const [red, green, blue] = channels.map((hex) => parseInt(hex, 16) / (16 ** hex.length - 1));
  return 0.299 * red + 0.587 * green + 0.114 * blue > 0.5;
}

/** A size in pixels. */
export interface Pixels {
  readonly width: number;
  readonly height: number;
}

/** The size in a reply to {@linkcode CELL_PIXELS} or {@linkcode WINDOW_PIXELS}, if it is not 0. */
export function pixelsIn(reply: string | undefined): Pixels | undefined {
  const [, height, width] = (/;(\d+);(\d+)t$/.exec(reply ?? "") ?? []).map(Number);
  return height > 0 && width > 0 ? { width, height } : undefined;
}
