/** Keeps the time and memory that a flow file costs in proportion to a real flow's. */
import {
  isAlias,
  isCollection,
  isNode,
  isPair,
  isScalar,
  Lexer,
  type Node,
  parseDocument,
  Parser,
} from "../../deps/yaml.ts";

/** The most levels that a flow's value may have. */
export const MAX_DEPTH = 64;
/** What is said past {@link MAX_DEPTH}. */
export const TOO_DEEP = `the file nests more than ${MAX_DEPTH} levels deep`;
/** The parser's stack also holds the document and the value being read. */
const MAX_PARSER_DEPTH = MAX_DEPTH + 4;
/** The parser keeps about 200 bytes for each. The longest flow allowed has 150 for every step. */
const MAX_TOKENS = 1_500_000;
/** The parser makes an error object for each stray token. Nobody reads more than the first few. */
const MAX_STRAY_TOKENS = 100;
/** A file that is no flow at all shows that in its start. */
const SAMPLE_LENGTH = 16 * 1024;
/** Cutting a sound file short makes at most a few errors for each level. */
const MAX_SAMPLE_ERRORS = 4 * MAX_DEPTH;
/** Aliases let a small file stand for a huge value. */
const MAX_EXPANDED_SIZE = 16 * 1024 * 1024;

/** The start of a text that is worth parsing, and why the rest is not. */
export interface Cutoff {
  offset: number;
  /** Absent if the start has syntax errors that say it better. */
  message?: string;
}

/** Where `text` goes past a limit, if it does. Stops there, and builds no value. */
export function findCutoff(text: string): Cutoff | undefined {
  if (text.length > SAMPLE_LENGTH && startsWithNonsense(text)) return { offset: SAMPLE_LENGTH };
  const parser = new Parser();
  let tokens = 0;
  let strays = 0;
  let previous = "";
  for (const lexeme of new Lexer().lex(text)) {
    for (const { type } of parser.next(lexeme)) if (type === "error") strays++;
    if (lexeme === "," && previous === ",") strays++;
    if (lexeme.trim()) previous = lexeme;
    const { offset } = parser;
    if (strays > MAX_STRAY_TOKENS) return { offset };
    if (parser.stack.length > MAX_PARSER_DEPTH) return { offset, message: TOO_DEEP };
    if (++tokens > MAX_TOKENS) {
      return { offset, message: "the file has over 1,500,000 tokens; split the flow" };
    }
  }
}

function startsWithNonsense(text: string): boolean {
  const sample = text.slice(0, SAMPLE_LENGTH);
  if (findCutoff(sample)) return false; // The whole text is cut off there too, with the reason.
  const { errors, warnings } = parseDocument(sample, { prettyErrors: false, uniqueKeys: false });
  return errors.length + warnings.length > MAX_SAMPLE_ERRORS;
}

/**
 * Ties each alias under `root` to its anchor, and throws if they would expand too far. The
 * parser's own way searches the file for each alias, and takes an anchor's wide use for an attack.
 */
export function bindAliases(root: unknown): void {
  const anchors = new Map<string, Node>();
  const sizes = new Map<Node, number>();

  function sizeOf(node: unknown): number {
    if (isPair(node)) return sizeOf(node.key) + sizeOf(node.value);
    if (!isNode(node)) return 0;
    if (isAlias(node)) {
      const target = anchors.get(node.source);
      if (!target || isAlias(target)) {
        throw new Error(`the alias *${node.source} has no anchor before it`);
      }
      const size = sizes.get(target);
      if (size === undefined) throw new Error(TOO_DEEP); // The alias is inside its own anchor.
      node.resolve = () => target;
      node.toJSON = (key, context) => target.toJSON(key, context);
      return size;
    }
    if (node.anchor) anchors.set(node.anchor, node);
    let size = isScalar(node) && typeof node.value === "string" ? node.value.length + 1 : 4;
    if (isCollection(node)) { for (const item of node.items) size += sizeOf(item); }
    if (size > MAX_EXPANDED_SIZE) throw new Error("its aliases expand to more than 16 MiB");
    if (node.anchor) sizes.set(node, size);
    return size;
  }
  sizeOf(root);
}

/** Throws if `value` has more than {@link MAX_DEPTH} levels, as aliases can give it. */
export function checkDepth(value: unknown, depth = 0): void {
  if (depth > MAX_DEPTH) throw new Error(TOO_DEEP);
  if (typeof value !== "object" || value === null) return;
  for (const child of Object.values(value)) checkDepth(child, depth + 1);
}
