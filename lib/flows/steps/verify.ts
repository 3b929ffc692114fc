/** Checks what a step printed. gates.ts has the checks that need more than that. */
import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { runInNewContext } from "node:vm";
import { parseExactJson } from "../file/exact_json.ts";
import type { FieldPath } from "../file/fault.ts";
import { compileSchema } from "../file/json_schema.ts";
import { valueAt } from "../file/shape.ts";
import type { Verification } from "../file/spec_gates.ts";
import { countWords, fileContains, readTail, readWhole } from "./text_file.ts";

/** JSON takes many times its size in memory, and is journaled whole. */
const MAX_JSON_BYTES = 8 * 1024 * 1024;
/** A user's pattern can backtrack for years, also from inside a schema. */
const CHECK_TIMEOUT_MS = 5_000;
const MAX_JSON_DEPTH = 256;
/** Each place where JSON might start costs a parse, so only the last few are tried. */
const MAX_JSON_STARTS = 20;

/** The result of a check. A `json_schema` check also yields the JSON that it found. */
export type Verdict = { passed: true; json?: unknown } | { passed: false; detail: string };

/** A step's output. */
export interface Printed {
  /** The file that holds the whole text. */
  path: string;
  /** For a command, gives its `{exit_code, stdout_tail}`, whole as far as `path` leads into it. */
  yielded?: (path?: FieldPath) => unknown;
}

/** The checks that look at nothing but the output. */
export type OutputCheck = Extract<
  Verification,
  { type: "exit_code" | "output_contains" | "regex_match" | "json_schema" | "word_count_bounds" }
>;

/** Applies `check` to a step's output. */
export async function verify(
  check: OutputCheck,
  printed: Printed,
  timeoutMs: number = CHECK_TIMEOUT_MS,
): Promise<Verdict> {
  switch (check.type) {
    case "exit_code":
      return { passed: true };
    case "output_contains":
      if (await fileContains(printed.path, check.value)) return { passed: true };
      return failed(`the output does not contain ${JSON.stringify(check.value)}`);
    case "regex_match": {
      const text = readWhole(printed.path, { what: "the output to match", anyBytes: true });
      return within(timeoutMs, () => matchPattern(new RegExp(check.pattern, check.flags), text));
    }
    case "word_count_bounds": {
      const { min = 0, max = Infinity } = check;
      const words = await countWords(printed.path);
      if (words < min) return failed(`the output has ${words} words, and needs at least ${min}`);
      if (words > max) return failed(`the output has ${words} words, and may have at most ${max}`);
      return { passed: true };
    }
    case "json_schema": {
      const validate = await compileSchema(check.schema);
      return within(timeoutMs, () => {
        const ofYield = printed.yielded && describesYield(check.schema);
        const found = ofYield
          ? { passed: true as const, json: printed.yielded!() }
          : findJson(printed);
        // The validator takes only ordinary numbers.
        const problem = found.passed && validate(JSON.parse(JSON.stringify(found.json)));
        if (problem) return failed(`the output does not match its schema: ${problem}`);
        return ofYield ? { passed: true } : found;
      });
    }
  }
}

/** The verdict of a check that did not pass. */
export function failed(detail: string): Verdict {
  return { passed: false, detail };
}

function within(timeout: number, check: () => Verdict): Verdict {
  try {
    return runInNewContext("check()", { check }, { timeout });
  } catch (error) {
    if (valueAt(error, ["code"]) !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    return failed(`the check took more than ${timeout} ms; simplify its pattern`);
  }
}

function matchPattern(regex: RegExp, printed: string): Verdict {
  const text = printed.replace(/^\ufeff/, "");
  // As in a shell's $(...), a last line break does not stand between the text and `$`.
  if (regex.test(text) || regex.test(text.replace(/\r?\n$/, ""))) return { passed: true };
  return failed(`the output does not match ${regex}`);
}

/** Upstream applies a command's schema to `{exit_code, stdout_tail}`; such a schema names them. */
function describesYield({ properties, required }: Record<string, unknown>): boolean {
  const names = [Object.keys(properties ?? {}), required].flat();
  return names.includes("stdout_tail") || names.includes("exit_code");
}

/** The JSON that a step printed, or why there is none. */
export function findJson({ path }: Printed): Verdict {
  const { text, truncated } = readTail(path, MAX_JSON_BYTES);
  if (truncated) return failed("the output is over 8 MiB, too much to read as JSON");
  for (const candidate of jsonCandidates(text.trim())) {
    let value: unknown;
    try {
      value = JSON.parse(candidate);
    } catch {
      continue;
    }
    if (nestsDeeper(value, MAX_JSON_DEPTH)) {
      return failed(`the output nests more than ${MAX_JSON_DEPTH} levels deep`);
    }
    if (candidate.includes("\ufffd") && !isUtf8(readFileSync(path))) {
      return failed("the output is not UTF-8 text; convert it with iconv");
    }
    return { passed: true, json: parseExactJson(candidate) };
  }
  return failed("the output is not JSON, does not end in JSON, and has no fenced block of JSON");
}

/** The whole text; else what follows a preamble; else the last fenced block. */
function* jsonCandidates(text: string): Generator<string> {
  yield text;
  const starts = Array.from(text.matchAll(/^[[{]/gm), ({ index }) => index);
  for (const start of starts.slice(-MAX_JSON_STARTS)) yield text.slice(start);
  const parts = text.split(/^[ \t]*```.*$/m);
  if (parts.length >= 3) yield parts[parts.length - 2];
}

function nestsDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((child) => nestsDeeper(child, levels - 1));
}
