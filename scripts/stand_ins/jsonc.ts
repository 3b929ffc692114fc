/** Stands in for `@std/jsonc`, whose errors give the place of a fault in their message. */
import { parse as parseLeniently, type ParseError } from "jsonc-parser";

export function parse(text: string): unknown {
  const errors: ParseError[] = [];
  const value = parseLeniently(text, errors, { allowTrailingComma: true });
  if (errors.length === 0) return value;
  const [{ offset, length }] = errors;
  const fault = offset >= text.length
    ? "unexpected end of JSONC input"
    : `unexpected token "${text.slice(offset, offset + length)}" in JSONC at position ${offset}`;
  throw new SyntaxError(`Cannot parse JSONC: ${fault}`);
}
