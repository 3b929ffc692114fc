/** Draws a terminal's screen as an SVG picture, with bold, inverse and the basic colours. */
import type { Screen } from "../lib/terminal/screen.ts";

const CELL = { width: 8.4, height: 19 }, MARGIN = 14;
const [INK, PAPER] = ["#d8dee9", "#1c2128"];
const PALETTE = [PAPER, "#f47067", "#57ab5a", "#c69026", "#539bf5", "#dcbdfb", "#39c5cf", INK];

function box(x: number, y: number, cols: number): string {
  return `<rect x="${(x * CELL.width).toFixed(1)}" y="${y * CELL.height}" ` +
    `width="${cols * CELL.width}" height="${CELL.height}" fill="${INK}"/>`;
}

/** Each row takes the look of its first cell, which is enough for relaykit's own screens. */
export function drawScreen(screen: Screen, { cursor = true } = {}): string {
  const { cols, rows } = screen.size;
  const { active } = screen.terminal.buffer;
  const drawn = screen.lines().map((line, y) => {
    const cell = active.getLine(active.baseY + y)!.getCell(0)!;
    const ink = cell.isInverse()
      ? PAPER
      : cell.isFgPalette()
      ? PALETTE[cell.getFgColor() % 8]
      : INK;
    const weight = cell.isBold() ? ' font-weight="bold"' : "";
    const length = (line.length * CELL.width).toFixed(1);
    // Browsers collapse runs of ordinary spaces, whatever the picture asks.
    const escaped = line.replaceAll(" ", "\u00a0").replace(
      /[&<>]/g,
      (char) => `&#${char.charCodeAt(0)};`,
    );
    const text = `<text y="${
      y * CELL.height + 14
    }" textLength="${length}" fill="${ink}"${weight}>${escaped}</text>`;
    return line && (cell.isInverse() ? box(0, y, cols) + text : text);
  });
  const [width, height] = [cols * CELL.width + 2 * MARGIN, rows * CELL.height + 2 * MARGIN];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}">`,
    `<rect width="100%" height="100%" rx="6" fill="${PAPER}"/>`,
    `<g transform="translate(${MARGIN} ${MARGIN})" font-family="monospace" font-size="14">`,
    ...drawn.filter(Boolean),
    ...cursor ? [box(active.cursorX, active.cursorY, 1)] : [],
    "</g></svg>\n",
  ].join("\n");
}
