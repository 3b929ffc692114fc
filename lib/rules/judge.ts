/** Decides whether the rules allow what an agent asks. Whatever is in doubt goes to a person. */
import { resolve } from "node:path";
import { messageOf } from "../failure.ts";
import type { DialogRequest } from "../protocol/agent_messages.ts";
import type { Rules } from "../protocol/allowance.ts";
import type { ToolPart, TurnRecord } from "../turns/record.ts";
import { shellCommandOf } from "../turns/request_text.ts";
import { NotForRules, onlyFeeds } from "./command_line.ts";
import {
  boundsOf,
  checkEditRule,
  isWithin,
  realPathOf,
  ruleForPath,
  type Workplace,
} from "./edit_rules.ts";
import { checkRunRule, rulesForLine } from "./run_rules.ts";

/** The fields of a shell tool's input that change neither what runs nor with which rights. */
const HARMLESS_FIELD =
  /^(command|cmd|description|justification|timeout\w*|yield_time_ms|initial_wait|max_output_tokens|(run_in|is)_background|mode|tty|login|shellId|prefix_rule|sandbox_permissions)$/;
const DIRECTORY_FIELD = /^(workdir|cwd|directory|dir_path)$/;
/** A line of a patch that names a file. */
const PATCHED_FILE = /^\*\*\* (?:\w+ File|Move to): (.*)$/gm;

/** The option to choose and the rules that allow it; or why a person must answer. */
export type Judgement = { option: string; rule: string } | { unmatched: string };

/** Throws if any of `rules` is faulty. */
export function checkRules({ allowRun = [], allowEdit = [] }: Rules): void {
  allowRun.forEach(checkRunRule);
  allowEdit.forEach(checkEditRule);
}

export function judge(
  request: Omit<DialogRequest, "type">,
  turn: TurnRecord,
  rules: Rules,
  place: Workplace,
): Judgement {
  try {
    const calls = turn.parts.filter((part) => part.type === "tool");
    const call = calls.find(({ id }) => id === request.tool);
    if (!call || request.source !== "exact" || request.truncated) {
      throw new NotForRules("it was read from the screen");
    }
    const option = request.options.find(({ kind }) => kind === "allow_once");
    if (!option) throw new NotForRules("it cannot be allowed just once");
    const rule = [...new Set(rulesForCall(call, rules, place))].join(", ");

    // A dialog is tied to its call by its words, so it must not matter if it was another's.
    const decided = turn.requests.filter(({ by }) => by).map(({ tool }) => tool);
    const rivals = calls.filter(({ id, status, kind }) =>
      id !== call.id && status === "started" && kind !== "delegate" && !decided.includes(id)
    );
    if (rivals.every((rival) => isAllowed(rival, rules, place))) return { option: option.id, rule };
    return { unmatched: "another call is open beside it, which no rule allows" };
  } catch (error) {
    // A file that cannot be looked at is a doubt like any other.
    return { unmatched: messageOf(error) };
  }
}

function isAllowed(call: ToolPart, rules: Rules, place: Workplace): boolean {
  try {
    return rulesForCall(call, rules, place).length > 0;
  } catch {
    return false;
  }
}

function rulesForCall(call: ToolPart, rules: Rules, place: Workplace): string[] {
  const { kind, paths = [], input } = call;
  if (kind !== "execute" && kind !== "edit") throw new NotForRules("it is no command and no edit");
  if (typeof input !== "object" || input === null) throw new NotForRules("it is too long");
  const fields = Object.entries(input).filter(([, value]) => (value ?? false) !== false);
  const line = shellCommandOf(call);
  const isShell = line !== undefined;
  const directory = isShell ? directoryOfShell(fields, place) : place.directory;
  if (kind === "execute") return rulesForLine(line ?? "", rules.allowRun ?? []);

  // Codex edits through its shell tool.
  if (isShell && !onlyFeeds(line, "apply_patch")) {
    throw new NotForRules("it runs more than a patch");
  }
  const written = fields.flatMap(([name, value]) => {
    if (typeof value !== "string") return [];
    if (/path|^file(name)?$/i.test(name)) return [value];
    return value.includes("*** Begin Patch")
      ? [...value.matchAll(PATCHED_FILE)].map(([, path]) => path.trim())
      : [];
  });
  // After a link, `..` leads elsewhere than it seems to; and some CLIs take `~` for the home.
  if (written.some((path) => path.split("/").includes("..") || path.startsWith("~"))) {
    throw new NotForRules("its path has .. or ~ in it");
  }
  if (paths.length === 0) throw new NotForRules("it names no file");
  return [...paths, ...written.map((path) => resolve(directory, path))]
    .map((path) => ruleForPath(path, rules.allowEdit ?? [], place));
}

/** Where a call of a shell tool runs. Throws if any of its other `fields` could change what it does. */
function directoryOfShell(fields: [string, unknown][], place: Workplace): string {
  let { directory } = place;
  for (const [name, value] of fields) {
    if (HARMLESS_FIELD.test(name)) continue;
    if (!DIRECTORY_FIELD.test(name)) throw new NotForRules(`it also sets ${name}`);
    directory = realPathOf(resolve(place.directory, String(value)));
    if (
      String(value).split("/").includes("..") || !isWithin(boundsOf(place.directory), directory)
    ) {
      throw new NotForRules("it runs outside the checkout");
    }
  }
  return directory;
}
