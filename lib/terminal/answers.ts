// deno-lint-ignore-file no-control-regex
/**
 * The host's answers to a program's queries. What the program has set, and where its cursor is, come
 * from the screen model. What only a real terminal knows comes from the last driver's, and until
 * there has been one, from xterm's defaults.
 */
import { VERSION } from "../version.ts";
import {
  ATTRIBUTES,
  CELL_PIXELS,
  COLOUR_SCHEME,
  colourOf,
  colourQuery,
  type Facts,
  isLight,
  KEYBOARD_FLAGS,
  modeQuery,
  NAME,
  type Pixels,
  pixelsIn,
  SECOND_ATTRIBUTES,
} from "./facts.ts";
import type { Modes } from "./modes.ts";
import { isRelayed } from "./queries.ts";
import type { Size } from "./size.ts";

const DEFAULT_CELL: Pixels = { width: 8, height: 16 };
const BASIC_COLOURS = ("000000 cd0000 00cd00 cdcd00 0000ee cd00cd 00cdcd e5e5e5 " +
  "7f7f7f ff0000 00ff00 ffff00 5c5cff ff00ff 00ffff ffffff").split(" ");
/** Sixel and ReGIS among a terminal's attributes. The screen model cannot follow an image. */
const GRAPHICS_ATTRIBUTES = /;[34](?=[;c])/g;
/** The host sends the reports of these modes itself, so they work in any terminal. */
const HOST_MODES = ["?1004", "?2031", "?2048"];
/** The screen model knows this mode's state, but not whether the terminal has it. */
const SYNCHRONIZED_OUTPUT = "?2026";

/** The state of the program's terminal at the moment of a query. */
export interface QueryContext {
  readonly size: Size;
  readonly modes: Modes;
  /** Whether the theme is taken to be light, where no terminal has said. */
  readonly light: boolean;
  /** What xterm.js has answered. */
  readonly modelAnswer: string;
}

/** How one query is to be answered. */
export interface Answer {
  /** What a driver's terminal should be asked first, since it may have changed or is not known. */
  readonly ask?: readonly string[];
  /** Set if the terminal's reply goes to the program itself, in place of `text`. */
  readonly relayed?: boolean;
  /** The reply. Empty for a feature that is not offered. */
  text(facts: Facts): string;
}

/** Works out the answer to `query`. Later changes to `context` do not affect it. */
export function answerQuery(query: string, context: QueryContext): Answer {
  const { size, modes, light, modelAnswer } = context;
  if (isRelayed(query)) {
    const refusal = query.startsWith("\x1bP+q") ? "\x1bP0+r\x1b\\" : "";
    return { ask: [query], relayed: true, text: () => refusal };
  }
  const colours = /^\x1b\](4|1\d);([^\x07\x1b]*)(.*)$/s.exec(query);
  if (colours) return answerColours(+colours[1], colours[2].split(";"), colours[3], context);
  const mode = /^\x1b\[(\?\d+)\$p$/.exec(query)?.[1];
  if (mode) return answerMode(mode, context);
  const flags = modes.keyboard.at(-1) ?? 0;
  const { otherKeys } = modes;
  switch (query.slice(1).replace(/0(?=[cq]$)/, "")) {
    case "[c":
      return {
        text: (facts) => facts[ATTRIBUTES]?.replace(GRAPHICS_ATTRIBUTES, "") ?? modelAnswer,
      };
    case "[>c":
      return { text: (facts) => facts[SECOND_ATTRIBUTES] ?? modelAnswer };
    case "[>q":
      return { text: (facts) => facts[NAME] ?? `\x1bP>|relaykit ${VERSION}\x1b\\` };
    case "[?u":
      // A terminal without kitty's keys says nothing, and that is how a program finds out.
      return {
        text: (facts) => facts[ATTRIBUTES] && !facts[KEYBOARD_FLAGS] ? "" : `\x1b[?${flags}u`,
      };
    case "[?4m":
      return { text: () => `\x1b[>4;${otherKeys}m` };
    case "[?996n":
      return {
        ask: [COLOUR_SCHEME, colourQuery("11")],
        text: (facts) => schemeReport(isLight(facts) ?? light),
      };
    case "[14t":
    case "[14;2t":
      return { text: (facts) => pixelReport(4, areaOf(size, cellOf(facts))) };
    case "[16t":
      return { text: (facts) => pixelReport(6, cellOf(facts)) };
    case "[18t":
      return { text: () => `\x1b[8;${size.rows};${size.cols}t` };
    default:
      return { text: () => modelAnswer };
  }
}

/** What tells a program that the theme is light, or dark. */
export function schemeReport(light: boolean): string {
  return `\x1b[?997;${light ? 2 : 1}n`;
}

/** What tells a program its size, in mode 2048. */
export function sizeReport(size: Size, facts: Facts): string {
  const { width, height } = areaOf(size, cellOf(facts));
  return `\x1b[48;${size.rows};${size.cols};${height};${width}t`;
}

/** The pixels of the program's own cells, which leave out a status line. */
export function areaOf({ cols, rows }: Size, cell: Pixels): Pixels {
  return { width: cols * cell.width, height: rows * cell.height };
}

function cellOf(facts: Facts): Pixels {
  return pixelsIn(facts[CELL_PIXELS]) ?? DEFAULT_CELL;
}

function pixelReport(code: number, { width, height }: Pixels): string {
  return `\x1b[${code};${height};${width}t`;
}

function answerMode(mode: string, { modes, modelAnswer }: QueryContext): Answer {
  const own = modes.tracks(mode) ? `\x1b[${mode};${modes.isOn(mode) ? 1 : 2}$y` : modelAnswer;
  if (HOST_MODES.includes(mode)) return { text: () => own };
  if (!modes.tracks(mode) && mode !== SYNCHRONIZED_OUTPUT) return { text: () => modelAnswer };
  return {
    ask: [modeQuery(mode)],
    text(facts): string {
      const terminal = facts[modeQuery(mode)];
      // 0 is a mode that the terminal lacks. 3 and 4 are modes that it cannot switch.
      if (terminal) return /;[034]\$y$/.test(terminal) ? terminal : own;
      return modelAnswer.endsWith(";0$y") ? modelAnswer : own;
    },
  };
}

function answerColours(
  code: number,
  words: string[],
  terminator: string,
  { modes, light }: QueryContext,
): Answer {
  const slots = words.flatMap((word, i) => {
    const slot = code === 4 ? `4;${Number(words[i - 1])}` : `${code + i}`;
    return word === "?" && /^(1\d|4;\d{1,3})$/.test(slot)
      ? [{ slot, set: modes.colour(slot) }]
      : [];
  });
  return {
    ask: slots.filter(({ set }) => !set).map(({ slot }) => colourQuery(slot)),
    text: (facts) =>
      slots.map(({ slot, set }) => {
        const colour = set ?? colourOf(facts, slot) ?? defaultColour(slot, isLight(facts) ?? light);
        return colour ? `\x1b]${slot};${colour}${terminator || "\x07"}` : "";
      }).join(""),
  };
}

function defaultColour(slot: string, light: boolean): string | undefined {
  if (["10", "11", "12"].includes(slot)) return paletteColour((slot === "11") === light ? 15 : 0);
  const index = slot.startsWith("4;") ? Number(slot.slice(2)) : Infinity;
  return index < 256 ? paletteColour(index) : undefined;
}

/** xterm's palette: 16 basic colours, a cube of 6 x 6 x 6, and 24 greys. */
function paletteColour(index: number): string {
  const level = (step: number): number => step % 6 < 1 ? 0 : 55 + 40 * Math.floor(step % 6);
  const channels = index < 16
    ? Uint8Array.fromHex(BASIC_COLOURS[index])
    : index < 232
    ? Uint8Array.from([36, 6, 1], (unit) => level((index - 16) / unit))
    : new Uint8Array(3).fill(8 + 10 * (index - 232));
  return `rgb:${channels.toHex().replace(/../g, "$&$&/").slice(0, -1)}`;
}
