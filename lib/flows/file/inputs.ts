/** The values that a run is given with `--input`. */
import { Failure } from "../../failure.ts";
import { didYouMean } from "../../suggest.ts";
import type { Flow } from "./spec.ts";

/**
 * The inputs that are given: in `values`, or else to the run that is being reused. Throws if one is
 * unknown, or is missing and has no default.
 */
export function runInputs(
  flow: Flow,
  values: Readonly<Record<string, string>>,
  earlier: Readonly<Record<string, unknown>> = {},
): Record<string, unknown> | undefined {
  const declared = flow.inputs ?? {};
  const names = Object.keys(declared);
  const given = new Map<string, unknown>(Object.entries(values));
  const unknown = given.keys().find((name) => !names.includes(name));
  if (unknown !== undefined) {
    const hint = didYouMean(unknown, names) || '; declare it under "inputs"';
    throw new Failure(`the flow has no input "${unknown}"${hint}`, "usage");
  }
  for (const name of names) {
    if (!given.has(name) && Object.hasOwn(earlier, name)) given.set(name, earlier[name]);
    if (given.has(name) || declared[name]?.default !== undefined) continue;
    const meaning = declared[name]?.description ? ` (${declared[name].description})` : "";
    throw new Failure(`the flow needs --input ${name}=VALUE${meaning}`, "usage");
  }
  return given.size > 0 ? Object.fromEntries(given) : undefined;
}
