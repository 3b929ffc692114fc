import * as z from "../deps/zod.ts";

/** A terminal's size in cells. */
export interface Size {
  /** Its width. */
  readonly cols: number;
  /** Its height. */
  readonly rows: number;
}

export const DEFAULT_SIZE: Size = { cols: 80, rows: 24 };

/** The most columns or rows. With full history, a screen this wide holds 130 MB of cells. */
export const MAX_SIDE = 1000;

/** The screen model needs two columns for a wide character. */
const MIN_COLS = 2;

export const Size: z.ZodMiniType<Size> = z.object({
  cols: z.int().check(z.gte(MIN_COLS), z.lte(MAX_SIDE)),
  rows: z.int().check(z.gte(1), z.lte(MAX_SIDE)),
});

/** The nearest size that a session can have. */
export function clampSize({ cols, rows }: Size): Size {
  return {
    cols: Math.min(Math.max(cols, MIN_COLS), MAX_SIDE),
    rows: Math.min(Math.max(rows, 1), MAX_SIDE),
  };
}

export function sameSize(a: Size | undefined, b: Size | undefined): boolean {
  return a?.cols === b?.cols && a?.rows === b?.rows;
}

/** Writes a size as `COLSxROWS`. */
export function formatSize({ cols, rows }: Size): string {
  return `${cols}x${rows}`;
}

/** Reads `COLSxROWS`. */
export function parseSize(text: string): Size | undefined {
  const [, cols, rows] = /^(\d+)x(\d+)$/i.exec(text) ?? [];
  return Size.safeParse({ cols: Number(cols), rows: Number(rows) }).data;
}
