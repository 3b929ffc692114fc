/** Escape sequences that both the host and its clients write. */

/** Undoes whatever changes how text is printed: origin, wrap, insert, charset, pen and link. */
export const PLAIN_PRINTING = "\x1b[?6l\x1b[?7h\x1b[4l\x0f\x1b(B\x1b[0m\x1b]8;;\x1b\\";
export const BEGIN_UPDATE = "\x1b[?2026h";
export const END_UPDATE = "\x1b[?2026l";
export const WHOLE_SCREEN_SCROLLS = "\x1b[r";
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
