/**
 * Finds where plain output ends: text, tabs, line ends and colours (SGR). Every byte of a flood
 * passes through here twice. A branch for each kind of byte would be mispredicted at each colour,
 * so this is a state machine whose step is one shift, which is nearly twice as fast.
 */

const ESC = 0x1b, TAB = 0x09, LF = 0x0a, CR = 0x0d, CSI_OPENER = 0x5b, SGR_FINAL = 0x6d;
/** In UTF-8, the first byte of the C1 controls. */
const C1_LEAD = 0xc2;

/** A state is also the position of its five bits in a row of the table. */
const NOT_PLAIN = 0, IN_TEXT = 5, AFTER_LEAD = 10, AFTER_ESC = 15, IN_COLOUR = 20;
const STATE_MASK = 31;
const LINE_FEED_BIT = 25;

function nextState(state: number, byte: number): number {
  if (state === AFTER_ESC) return byte === CSI_OPENER ? IN_COLOUR : NOT_PLAIN;
  if (state === IN_COLOUR) {
    if (byte >= 0x30 && byte <= 0x3b) return IN_COLOUR;
    return byte === SGR_FINAL ? IN_TEXT : NOT_PLAIN;
  }
  if (state === AFTER_LEAD && byte < 0xa0) return NOT_PLAIN;
  if (byte === C1_LEAD) return AFTER_LEAD;
  if (byte === ESC) return AFTER_ESC;
  return byte >= 0x20 || byte === TAB || byte === LF || byte === CR ? IN_TEXT : NOT_PLAIN;
}

/** For each byte: the state that follows each state, and whether the byte is a line feed. */
const TABLE = new Int32Array(256).map((_, byte) =>
  nextState(IN_TEXT, byte) << IN_TEXT | nextState(AFTER_LEAD, byte) << AFTER_LEAD |
  nextState(AFTER_ESC, byte) << AFTER_ESC | nextState(IN_COLOUR, byte) << IN_COLOUR |
  Number(byte === LF) << LINE_FEED_BIT
);

/**
 * Gives the index of the first byte from `i` on that may not be plain, and adds the line feeds
 * before it to `counts`. A colour that the end of `chunk` cuts in two does not count as plain.
 */
export function endOfPlainRun(chunk: Uint8Array, i: number, counts: { lineFeeds: number }): number {
  const table = TABLE, length = chunk.length;
  let state = IN_TEXT, lineFeeds = 0;
  for (; i < length; i++) {
    const row = table[chunk[i]];
    const next = row >> state & STATE_MASK;
    if (next === NOT_PLAIN) break;
    state = next;
    lineFeeds += row >> LINE_FEED_BIT;
  }
  counts.lineFeeds += lineFeeds;
  if (state === IN_TEXT) return i;
  if (state === AFTER_LEAD) return i - 1;
  while (chunk[--i] !== ESC);
  return i;
}
