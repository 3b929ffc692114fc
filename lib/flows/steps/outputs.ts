/**
 * A step's output, on its way into the journal and back out. The journal holds the end of a long
 * text, to show. Whatever uses the output gets all of it, from the attempt's directory.
 */
import { join } from "node:path";
import type { FieldPath } from "../file/fault.ts";
import type { Step } from "../file/spec.ts";
import type { Product } from "../journal/entries.ts";
import { excerptOf, readWhole } from "./text_file.ts";

const JOURNALED_STDOUT_BYTES = 64 * 1024;
const JOURNALED_STDERR_BYTES = 4 * 1024;
const JOURNALED_REPLY_BYTES = 1024 * 1024;

/** The files of an attempt's directory that later steps may read. */
export const OUTPUT_FILES = ["stdout", "stderr", "text"] as const;

/** The file that holds all the text of an attempt at `step`. */
export function textFileOf(step: Step, dir: string): string {
  return join(dir, step.type === "agent" ? "text" : "stdout");
}

/** What the journal holds of an attempt's text. */
export function journaledText(step: Step, dir: string): Product & { output: string } {
  const limit = step.type === "deterministic" ? JOURNALED_STDOUT_BYTES : JOURNALED_REPLY_BYTES;
  const { text, truncated, bytes } = excerptOf(textFileOf(step, dir), limit);
  const output = withoutCommandsBreak(step, text);
  return { output, output_truncated: truncated || undefined, output_bytes: bytes };
}

/** What the journal holds of a job's stderr. */
export function journaledStderr(dir: string): Product {
  const { text, bytes } = excerptOf(join(dir, "stderr"), JOURNALED_STDERR_BYTES);
  return { stderr_tail: text || undefined, stderr_bytes: bytes };
}

/** The last line break of an `llm` step is its command's, not the model's. */
function withoutCommandsBreak(step: Step, text: string): string {
  return step.type === "llm" ? text.replace(/\r?\n$/, "") : text;
}

/** What is wanted of an output. */
export interface Wanted {
  /** Only the part that this leads to need be whole. */
  path?: FieldPath;
  /** Whether bytes that are not UTF-8 may be replaced, as for a test of the text. */
  anyBytes?: boolean;
}

/** The output in `product`, with all its text from the attempt's `dir`. Throws if that is not there. */
export function wholeOutput(
  step: Step,
  dir: string,
  product: Product,
  { path = [], anyBytes }: Wanted = {},
): unknown {
  const { output, output_truncated, output_bytes, stderr_bytes } = product;
  const isExcerpt = output_truncated || output_bytes !== undefined;
  const read = (stream: string, file: string, bytes?: number): string =>
    readWhole(file, { what: `the ${stream} of "${step.id}"`, bytes, anyBytes });
  const text = (): string => read("output", textFileOf(step, dir), output_bytes);
  if (output === undefined) return undefined;
  if (step.type !== "deterministic") return isExcerpt ? withoutCommandsBreak(step, text()) : output;

  const whole: Record<string, unknown> = { ...output };
  const isWanted = (key: string): boolean => key in whole && (path[0] ?? key) === key;
  if (isExcerpt && isWanted("stdout_tail")) whole.stdout_tail = text();
  if (stderr_bytes !== undefined && isWanted("stderr_tail")) {
    whole.stderr_tail = read("stderr", join(dir, "stderr"), stderr_bytes);
  }
  return whole;
}
