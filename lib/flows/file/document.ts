/** Turns the text of a flow file into a value, and remembers where each field stood. */
import { printParseErrorCode, visit as visitJson } from "../../deps/jsonc.ts";
import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
  type YAMLError,
} from "../../deps/yaml.ts";
import { messageOf } from "../../failure.ts";
import { type Fault, fieldName, type FieldPath, type Problem } from "./fault.ts";
import { bindAliases, checkDepth, findCutoff, TOO_DEEP } from "./yaml_limits.ts";

/** Causes of syntax errors that the parser's own words would not lead anyone to. */
const PASTING_SLIPS = [
  [/^(?=```)/m, "a Markdown fence is not part of a flow; remove it"],
  [/\u00a0(?<=[\n:] *\u00a0)/, "this is a no-break space; type an ordinary one"],
] as const;

/** A parsed flow file. */
export interface FlowDocument {
  /** Meaningless unless `faults` is empty. */
  value: unknown;
  /** Faults of syntax. */
  faults: Fault[];
  /** Places a problem at its field or, if that is missing, at the nearest one around it. */
  locate(problem: Problem): Fault;
}

/**
 * Parses YAML or, for a `.json` or `.jsonc` file, JSON with comments and trailing commas.
 * The YAML parser reads both, so that fields are located in one way.
 */
export function parseFlowDocument(file: string, text: string): FlowDocument {
  const json = /\.jsonc?$/i.test(file);
  const lineCounter = new LineCounter();
  const lines = text.replace(/\r\n?/g, "\n");
  const source = json ? blankComments(lines) : lines;
  const cutoff = findCutoff(source);
  if (cutoff?.message) return refusedAt(file, source, cutoff.offset, cutoff.message);
  // The parser makes an error object for each slip, and their stack traces would cost the most.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  const document = parseDocument(source.slice(0, cutoff?.offset), {
    lineCounter,
    schema: json ? "json" : "core",
    merge: !json,
    prettyErrors: false,
    stringKeys: true,
    uniqueKeys: false, // The parser's own check is quadratic.
  });
  Error.stackTraceLimit = stackTraceLimit;
  const at = (offset: number, message: string, field = ""): Fault => {
    const { line, col } = lineCounter.linePos(offset);
    return { file, line: Math.max(line, 1), column: Math.max(col, 1), field, message };
  };
  const keys: KeyIndex = new Map();
  const locate = ({ path, message }: Problem): Fault =>
    at(offsetOf(document, keys, path), message, fieldName(path));

  const misspelt = json ? jsonErrors(lines) : [];
  const errors = misspelt.length > 0 ? misspelt : yamlErrors(document);
  if (errors.length > 0) {
    // One slip sets off errors on every later line, which would only hide it.
    const slips = PASTING_SLIPS.map(([pattern, message]) => ({
      offset: lines.search(pattern),
      message,
    }))
      .filter(({ offset }) => offset >= 0);
    const faults = (slips.length > 0 ? slips : errors).map(({ offset, message }) =>
      at(offset, message)
    );
    return { value: undefined, faults, locate };
  }
  const faults: Fault[] = [];
  try {
    indexKeys(document, keys, (offset, message) => faults.push(at(offset, message)));
    findChangedNumbers(document, (offset, message) => faults.push(at(offset, message)));
    if (cutoff) throw new Error("it is not YAML");
    bindAliases(document.contents);
    const value = document.toJS();
    checkDepth(value);
    return { value, faults, locate };
  } catch (error) {
    return { value: undefined, faults: [...faults, at(0, messageOf(error))], locate };
  }
}

/** A file that went past a limit at `offset`, and was not parsed. */
function refusedAt(file: string, text: string, offset: number, message: string): FlowDocument {
  const lines = text.slice(0, offset).split("\n");
  const column = Math.max(1, lines[lines.length - 1].length);
  const fault = { file, line: lines.length, column, field: "", message };
  return { value: undefined, faults: [fault], locate: () => fault };
}

/** Replaces comments with spaces, so that everything else keeps its position. */
function blankComments(json: string): string {
  return json.replace(
    /"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|\/\/.*|\/\*[^]*?(?:\*\/|$)/g,
    (token) => token.startsWith('"') ? token : token.replace(/[^\n]/g, " "),
  );
}

interface SyntaxFault {
  offset: number;
  message: string;
}

/** YAML takes much that is not JSON, and would join the lines of a string that has a line break. */
function jsonErrors(text: string): SyntaxFault[] {
  const errors: SyntaxFault[] = [];
  try {
    visitJson(text, {
      onError(code, offset): void {
        const fault = printParseErrorCode(code).replace(/\B[A-Z]/g, " $&").toLowerCase();
        errors.push({ offset, message: `not valid JSON: ${fault}` });
      },
    }, { allowTrailingComma: true, allowEmptyContent: true });
  } catch {
    errors.push({ offset: 0, message: TOO_DEEP }); // The parser ran out of stack.
  }
  return errors.slice(0, 1);
}

function yamlErrors({ errors, warnings }: Document): SyntaxFault[] {
  const tabs = errors.filter(({ code }) => code === "TAB_AS_INDENT");
  return (tabs.length > 0 ? tabs : [...errors, ...warnings])
    .map((error) => ({ offset: error.pos[0], message: describeSyntax(error) }));
}

function describeSyntax(error: YAMLError): string {
  switch (error.code) {
    case "MULTIPLE_DOCS":
      return "a second YAML document starts here; keep one flow in a file";
    case "RESOURCE_EXHAUSTION":
      return TOO_DEEP;
    case "TAB_AS_INDENT":
      return "YAML cannot be indented with a tab; use spaces";
    case "BLOCK_AS_IMPLICIT_KEY":
      return `${error.message}; put quotes round a value that holds ": "`;
    case "TAG_RESOLVE_FAILED":
      return `${error.message}; put quotes round the value`;
    default:
      return error.message;
  }
}

/** For each mapping in the file, its keys' offsets and values. */
type KeyIndex = Map<unknown, Map<string, { offset: number; value: unknown }>>;

function indexKeys(
  document: Document,
  index: KeyIndex,
  report: (offset: number, message: string) => void,
): void {
  visit(document, {
    Pair(_, { key, value }, ancestors): void {
      const mapping = ancestors.at(-1);
      if (!isMap(mapping) || !isScalar(key)) return;
      const keys = index.get(mapping) ?? new Map();
      index.set(mapping, keys);
      const name = String(key.value);
      const offset = key.range?.[0] ?? 0;
      if (keys.has(name)) report(offset, `the key "${name}" is given twice; keep one`);
      if (name === "__proto__") report(offset, 'the key "__proto__" is reserved; rename it');
      keys.set(name, { offset, value });
    },
  });
}

/** The fields whose values reach a step as text, and the fields under which those names are free. */
const PASSED_ON = new Set(["forEach", "default", "equals", "notEquals", "contains"]);
const FREE_NAMES = new Set(["output", "verification", "input"]);

/** Reports each number that a step would not get as it is written, such as the version `3.10`. */
function findChangedNumbers(
  document: Document,
  report: (offset: number, message: string) => void,
): void {
  visit(document, {
    Scalar(_, { value, source, range }, ancestors): void {
      if (typeof value !== "number" || source === String(value)) return;
      const keys = ancestors.filter(isPair).map(({ key }) => String(key));
      if (keys[0] === "inputs") keys.splice(1, 1); // An input may have any name.
      const field = keys.find((key) => PASSED_ON.has(key) || FREE_NAMES.has(key));
      if (field === undefined || FREE_NAMES.has(field)) return;
      report(range?.[0] ?? 0, `${source} would be read as the number ${value}; put it in quotes`);
    },
  });
}

function offsetOf(document: Document, index: KeyIndex, path: FieldPath): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const key of path) {
    if (isAlias(node)) break;
    if (isSeq(node)) {
      node = node.items[Number(key)];
      if (isNode(node)) offset = node.range?.[0] ?? offset;
    } else {
      const field = index.get(node)?.get(String(key));
      if (!field) break;
      ({ offset, value: node } = field);
    }
  }
  return offset;
}
