/** Stands in for `@std/jsonc`, over `jsonc-parser`. */
import { getNodeValue, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";

export type JsonValue =
  | { [key: string]: JsonValue | undefined }
  | JsonValue[]
  | string
  | number
  | boolean
  | null;

export function parse(text: string): JsonValue {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  if (errors.length > 0) {
    const [{ error, offset }] = errors;
    throw new SyntaxError(
      `Cannot parse JSONC: ${printParseErrorCode(error)} in JSONC at position ${offset}`,
    );
  }
  // The tree's objects have no prototype, and std's are ordinary ones.
  return structuredClone(getNodeValue(tree!));
}
