/** The only place that writes text to stdout and stderr. */
import { printable, printableLines } from "../lib/terminal/printable.ts";

const encoder = new TextEncoder();

function writeAll(stream: typeof Deno.stdout, text: string | Uint8Array): void {
  let bytes = typeof text === "string" ? encoder.encode(text) : text;
  while (bytes.length > 0) bytes = bytes.subarray(stream.writeSync(bytes));
}

/** Writes `text` to stdout as it is. */
export function write(text: string | Uint8Array): void {
  writeAll(Deno.stdout, text);
}

/** Writes a line to stdout. */
export function print(line: string): void {
  write(`${line}\n`);
}

/** Writes `value` to stdout as one line of JSON. */
export function printJson(value: unknown): void {
  print(JSON.stringify(value));
}

/** Writes a line to stderr. A closed stderr or a lost terminal is no reason to stop working. */
export function note(line: string): void {
  try {
    writeAll(Deno.stderr, `${line}\n`);
  } catch {
    // Nobody is left to tell.
  }
}

/** Writes a piece of another program's output to stderr, with nothing that a terminal would obey. */
export function passOn(output: string): void {
  // deno-lint-ignore no-control-regex
  const plain = output.replace(/\x1b\[[0-?]*[ -/]*[@-~]/g, "");
  try {
    writeAll(Deno.stderr, printableLines(plain));
  } catch {
    // Nobody is left to tell.
  }
}

/** Writes a warning or an error to stderr, on one line, with no control characters. */
export function warn(message: string): void {
  note(`relaykit: ${printable(message)}`);
}

/** Lines up `rows` in columns, with every cell made printable. */
export function table(rows: readonly (readonly string[])[]): string {
  const cells = rows.map((row) => row.map(printable));
  const widths = cells.reduce(
    (widest: number[], row) => row.map((cell, i) => Math.max(widest[i] ?? 0, cell.length)),
    [],
  );
  return cells.map((row) => row.map((cell, i) => cell.padEnd(widths[i])).join("  ").trimEnd())
    .join("\n");
}
