/** Rules for edits: `src/**` allows those of the files that it matches, from where the agent works. */
import { lstatSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, matchesGlob, relative } from "node:path";
import { Failure } from "../failure.ts";
import { checkoutOf } from "../git/branch.ts";
import { NotForRules } from "./command_line.ts";

const MAX_GLOB_LENGTH = 1000;
/** Whoever can write these can make Git or an agent's CLI run any program, or ask no more. */
const GUARDED =
  /(^|\/)(\.git|\.gitmodules|\.(claude|codex|gemini|qwen|opencode|continue|copilot|agents|pi|crush|kilo(code)?)|\.mcp\.json|\.claude\.json|\.?(opencode|crush|kilo)\.jsonc?|\.github\/(hooks|copilot))(\/|$)/i;

/** Where an agent works. */
export interface Workplace {
  readonly directory: string;
  /** Directories of settings that may lie in the checkout, such as relaykit's own. */
  readonly guarded: readonly string[];
}

/** Throws if `rule` could never allow anything. */
export function checkEditRule(rule: string): void {
  const isInside = !isAbsolute(rule) && !/^[~!]/.test(rule) && !rule.split("/").includes("..");
  if (rule !== "" && rule.length <= MAX_GLOB_LENGTH && isInside) return;
  throw new Failure(
    `"${rule}" cannot be a rule for edits: give a pattern from the agent's directory, as src/**`,
    "usage",
  );
}

/** Whether `path` is `dir`, or lies under it. */
export function isWithin(dir: string, path: string): boolean {
  return relative(dir, path).split("/")[0] !== "..";
}

/** Where a write to `path` would land, though it or its last directories may not exist yet. */
export function realPathOf(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    if (lstatSync(path, { throwIfNoEntry: false })) {
      throw new NotForRules(`${path} is a broken link`);
    }
    return join(realPathOf(dirname(path)), basename(path));
  }
}

/** The top of the checkout that holds `directory`, or that directory itself outside Git. */
export function boundsOf(directory: string): string {
  return realPathOf(checkoutOf(directory) ?? directory);
}

/** The rule that allows an edit of the absolute `path`. Throws `NotForRules` if none does. */
export function ruleForPath(path: string, rules: readonly string[], place: Workplace): string {
  const [real, top] = [realPathOf(path), boundsOf(place.directory)];
  const name = relative(realPathOf(place.directory), real);
  if (!isWithin(top, real)) throw new NotForRules(`${path} lies outside the checkout`);
  if ((lstatSync(real, { throwIfNoEntry: false })?.nlink ?? 1) > 1) {
    throw new NotForRules(`${name} has another name, which may lie outside the checkout`);
  }
  const isGuarded = [relative(top, real), relative(place.directory, path)]
    .some((spelling) => GUARDED.test(spelling)) ||
    place.guarded.map(realPathOf).some((dir) => isWithin(dir, real) && !isWithin(dir, top));
  if (isGuarded) throw new NotForRules(`${name} belongs to Git or to an agent's settings`);
  const rule = rules.find((glob) =>
    matchesGlob(name, glob.replace(/^\.\//, "").replace(/\/$/, "/**"))
  );
  if (rule !== undefined) return rule;
  throw new NotForRules(`no rule names ${name}`);
}
