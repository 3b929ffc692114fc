/** The values that a run is given with `--input`. */
import { Failure } from "../../failure.ts";
import { didYouMean } from "../../suggest.ts";
import type { Flow } from "./spec.ts";

/**
 * The inputs that are given: by `words`, each `NAME=VALUE`, or else to the run that is being
 * reused. Throws if one is unknown, or is missing and has no default.
 */
export function runInputs(
  flow: Flow,
  words: readonly string[],
  earlier: Readonly<Record<string, unknown>> = {},
): Record<string, unknown> | undefined {
  const declared = flow.inputs ?? {};
  const names = Object.keys(declared);
  const given = new Map<string, unknown>();
  for (const word of words) {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
    if (name === undefined) throw new Failure(`--input takes NAME=VALUE, not "${word}"`, "usage");
    if (given.has(name)) throw new Failure(`--input names "${name}" twice`, "usage");
    if (!names.includes(name)) {
      const hint = didYouMean(name, names) || '; declare it under "inputs"';
      throw new Failure(`the flow has no input "${name}"${hint}`, "usage");
    }
    given.set(name, value);
  }
  for (const name of names) {
    if (!given.has(name) && Object.hasOwn(earlier, name)) given.set(name, earlier[name]);
    if (given.has(name) || declared[name]?.default !== undefined) continue;
    const meaning = declared[name]?.description ? ` (${declared[name].description})` : "";
    throw new Failure(`the flow needs --input ${name}=VALUE${meaning}`, "usage");
  }
  return given.size > 0 ? Object.fromEntries(given) : undefined;
}
