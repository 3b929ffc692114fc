/** Reads a file that a person has written, as JSON with comments and trailing commas. */
import { parse } from "./deps/std_jsonc.ts";

/** A fault in such a file. Its line and column count from 1. */
export class JsoncError extends Error {
  constructor(readonly line: number, readonly column: number, readonly fault: string) {
    super(`line ${line}, column ${column} is not valid JSONC: ${fault}`);
  }
}

export function parseJsonc(text: string): unknown {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    // The library gives the place only in its message, and none if the text ends too soon.
    const [, token, position] = /token "(.*)" in JSONC at position (\d+)$/s.exec(error.message) ??
      [];
    const lines = text.slice(0, position === undefined ? undefined : Number(position)).split("\n");
    const fault = token === undefined ? "it ends too soon" : `unexpected ${token.split("\n")[0]}`;
    throw new JsoncError(lines.length, lines.at(-1)!.length + 1, fault);
  }
}

/** Whether `text` holds nothing but space and comments. */
export function isBlankJsonc(text: string): boolean {
  return text.replace(/\/\/.*|\/\*[^]*?\*\//g, "").trim() === "";
}
