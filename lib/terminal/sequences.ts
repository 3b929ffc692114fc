/** Escape sequences that both the host and its clients write. */

/** Undoes wrap, insert, charset, pen and link. */
const PLAIN_TEXT = "\x1b[?7h\x1b[4l\x0f\x1b(B\x1b[0m\x1b]8;;\x1b\\";
/** Undoes whatever changes how and where text is printed. Homes the cursor. */
export const PLAIN_PRINTING = `\x1b[?6l${PLAIN_TEXT}`;
export const BEGIN_UPDATE = "\x1b[?2026h";
export const END_UPDATE = "\x1b[?2026l";
export const WHOLE_SCREEN_SCROLLS = "\x1b[r";
/** Undoes all that a program can do to drawing, and leaves the cursor where it is. */
export const RESET_DRAWING = `${END_UPDATE}\x1b7${WHOLE_SCREEN_SCROLLS}\x1b[?6l\x1b8${PLAIN_TEXT}`;
export const PASTE_START = "\x1b[200~";
export const PASTE_END = "\x1b[201~";

/** Moves the cursor to a column and row counted from 0. */
export function moveTo(x: number, y: number): string {
  return `\x1b[${y + 1};${x + 1}H`;
}

/** Lets only the rows from `top` to `bottom`, counted from 0, scroll. Homes the cursor. */
export function scrollRegion(top: number, bottom: number): string {
  return `\x1b[${top + 1};${bottom + 1}r`;
}
