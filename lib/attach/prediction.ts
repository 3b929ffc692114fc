/**
 * Decides which typed characters may be shown before the program echoes them. Pure.
 *
 * A character is shown only on a line that has been seen to echo: its text grew by characters that
 * were typed since the last key of any other kind, such as Enter. Whatever else happens to the line
 * ends that trust, and a character that was typed before then can neither be shown nor win it back.
 */

/** What a program may take to echo, on top of two round trips. */
const ECHO_MS = 500;
/** An echo is not looked for after this long, or behind this many later characters. */
const MEMORY_MS = 10_000, MAX_STROKES = 256;
/** Terminals agree on the width of these. */
const PREDICTABLE = /[ -~]/;
/** A prompt that masks a password prints `*`, which a password may also begin with. */
const CONVINCING = /[A-Za-z0-9]/;

/** A typed character whose echo has not come. */
interface Stroke {
  readonly char: string;
  readonly at: number;
  readonly shown: boolean;
  /** Typed before the line last changed in another way. Its echo, if it comes, proves nothing. */
  readonly stale: boolean;
}

export interface Prediction {
  /** The text to the left of the cursor, as last seen. */
  readonly line: string;
  /** Whether the program is in the middle of drawing, or has no cursor to type at. */
  readonly obscured: boolean;
  readonly echoing: boolean;
  readonly strokes: readonly Stroke[];
  /** Until then, the output of an earlier key such as Tab could pass for an echo. */
  readonly unsettledUntil: number;
}

/** `at` is a time in milliseconds. */
export type Observation =
  | { readonly type: "typed"; readonly text: string; readonly at: number }
  /** Output has left this text to the left of the cursor, or nowhere to type. */
  | { readonly type: "output"; readonly line: string | undefined }
  | { readonly type: "timer"; readonly at: number }
  /** The link has dropped, and the keys on their way may have been lost. */
  | { readonly type: "doubt" };

export const NO_PREDICTION: Prediction = {
  line: "",
  obscured: true,
  echoing: false,
  strokes: [],
  unsettledUntil: -Infinity,
};

export function predict(state: Prediction, event: Observation, roundTrip: number): Prediction {
  if (event.type === "output") return onOutput(state, event.line);
  if (event.type === "doubt") return rollBack(state);
  const current = expire(state, event.at, roundTrip);
  if (event.type === "timer") return current;
  const tooMany = event.text.length > MAX_STROKES;
  const keys = tooMany ? ["\n", ...event.text.slice(-MAX_STROKES)] : [...event.text];
  const next = keys.reduce((state, char) => onKey(state, char, event.at, roundTrip), current);
  if (next.strokes.length <= MAX_STROKES) return next;
  return rollBack({ ...next, strokes: next.strokes.slice(-MAX_STROKES) });
}

/** What to show at the cursor. */
export function predictedText({ obscured, strokes }: Prediction): string {
  return obscured ? "" : strokes.map(({ char, shown }) => shown ? char : "").join("");
}

/** When the oldest character that still counts is given up, unless its echo has come. */
export function deadlineOf({ strokes }: Prediction, roundTrip: number): number {
  const oldest = strokes.find(({ shown, stale }) => shown || !stale);
  return (oldest?.at ?? Infinity) + 2 * roundTrip + ECHO_MS;
}

function expire(state: Prediction, at: number, roundTrip: number): Prediction {
  const next = at >= deadlineOf(state, roundTrip) ? rollBack(state) : state;
  const memory = MEMORY_MS + 2 * roundTrip;
  return { ...next, strokes: next.strokes.filter((stroke) => at - stroke.at < memory) };
}

function onKey(state: Prediction, char: string, at: number, roundTrip: number): Prediction {
  if (!PREDICTABLE.test(char)) return { ...distrust(state), unsettledUntil: at + roundTrip };
  const stroke = { char, at, shown: state.echoing && !state.obscured, stale: false };
  const next = { ...state, strokes: [...state.strokes, stroke] };
  return state.obscured || at <= state.unsettledUntil ? distrust(next) : next;
}

function onOutput(before: Prediction, line: string | undefined): Prediction {
  const state = { ...before, line: line ?? before.line, obscured: line === undefined };
  if (state.line === before.line) return state;
  // The earliest characters that explain the growth get the credit, since they are the least proof.
  const growth = state.line.slice(before.line.length);
  const start = state.line.startsWith(before.line) ? textOf(state.strokes).indexOf(growth) : -1;
  if (start < 0) return { ...rollBack(state), unsettledUntil: -Infinity };
  const echoed = state.strokes.slice(0, start + growth.length);
  const rest = { ...state, strokes: state.strokes.slice(echoed.length) };
  if (echoed[0].shown) return start === 0 ? rest : rollBack(state);
  if (!CONVINCING.test(growth)) return state;
  if (echoed[start].stale) return rest;
  if (!state.line.endsWith(textOf(echoed.filter(({ stale }) => !stale)))) return rollBack(rest);
  const strokes = rest.strokes.map((stroke) => ({ ...stroke, shown: true }));
  return { ...rest, strokes, echoing: true };
}

function textOf(strokes: readonly Stroke[]): string {
  return strokes.map(({ char }) => char).join("");
}

/** What is shown stays, as it was typed on a line that echoed. Nothing more will be. */
function distrust(state: Prediction): Prediction {
  const strokes = state.strokes.map((stroke) => ({ ...stroke, stale: true }));
  return { ...state, strokes, echoing: false };
}

function rollBack(state: Prediction): Prediction {
  const strokes = state.strokes.map((stroke) => ({ ...stroke, shown: false }));
  return distrust({ ...state, strokes });
}
