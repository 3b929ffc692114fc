/** Reads from a tool's input what a person wants to see of the call: a title, files, diffs, a plan. */
import { readFileSync, statSync } from "node:fs";
import { isAbsolute, relative, resolve } from "node:path";
import type { FileDiff, PlanEntry, ToolEvent, ToolKind } from "../../protocol/agent_messages.ts";
import { printable, shellQuote } from "../../terminal/printable.ts";
import { diffsInPatch } from "./patch.ts";

/** Diffs that hold more text than this together are left out. The input still shows the edit. */
const MAX_DIFF_TEXT = 256 << 10;
const MAX_TITLE_LENGTH = 120;
/** Editors keep a line's number in 32 bits. */
const MAX_LINE = 2 ** 31 - 1;

/** What one of a CLI's tools does, and which fields of its input say what it acts on. */
export interface ToolShape {
  readonly kind: ToolKind;
  /** The command, pattern, address or task, which becomes the title. */
  readonly subject?: string;
  readonly path?: string;
  /** The line, from 1, at which a read starts if not at the top. */
  readonly line?: string;
  /** The text that an edit replaces, and the new text. Without `before`, a whole file is written. */
  readonly before?: string;
  readonly after?: string;
  /** A list of several edits to the file, each with its own `before` and `after`. */
  readonly edits?: string;
  /** A field that may hold a patch in the format of `apply_patch`. */
  readonly patch?: string;
  /** The list of a plan's entries, and the field of an entry's text. */
  readonly plan?: { readonly list: string; readonly text: string };
}

export interface ToolDetails
  extends Pick<ToolEvent, "kind" | "title" | "command" | "paths" | "line" | "diffs"> {
  readonly summary?: string;
}

/** How the summary of a request starts, for each kind of tool. */
const VERBS: Partial<Record<ToolKind, string>> = {
  execute: "run",
  edit: "edit",
  read: "read",
  search: "search",
  fetch: "fetch",
  delegate: "delegate",
};

/** A line such as `run: npm test`. It shows where lines were joined, and where it was cut. */
export function summaryOf(verb: string, subject: string): string {
  const line = printable(subject.trim().replace(/\s*[\r\n]\s*/g, " ↵ "));
  const isCut = line.length > MAX_TITLE_LENGTH;
  return `${verb}: ${isCut ? `${line.slice(0, MAX_TITLE_LENGTH).toWellFormed()}…` : line}`;
}

/** A command may be given as its words. */
function subjectOf(shape: ToolShape, input: unknown): string | undefined {
  const value = fieldOf(input, shape.subject);
  if (Array.isArray(value)) return value.map((word) => shellQuote(String(word))).join(" ");
  return textOf(input, shape.subject);
}

function fieldOf(input: unknown, name: string | undefined): unknown {
  return name && input && typeof input === "object" ? Reflect.get(input, name) : undefined;
}

function textOf(input: unknown, name: string | undefined): string | undefined {
  const value = fieldOf(input, name);
  return typeof value === "string" ? value : undefined;
}

/** The text of a file that is about to change: `null` for no file, and `undefined` if unknown. */
function textBefore(path: string): string | null | undefined {
  try {
    const stat = statSync(path, { throwIfNoEntry: false });
    if (!stat) return null;
    return stat.isFile() && stat.size <= MAX_DIFF_TEXT ? readFileSync(path, "utf8") : undefined;
  } catch {
    return undefined;
  }
}

function diffsOf(shape: ToolShape, input: unknown, path: string | undefined): FileDiff[] {
  const edits = fieldOf(input, shape.edits);
  if (Array.isArray(edits)) {
    return edits.flatMap((edit) => diffsOf({ ...shape, edits: undefined }, edit, path));
  }
  const newText = textOf(input, shape.after);
  if (path === undefined || newText === undefined) return [];
  if (shape.before) return [{ path, oldText: textOf(input, shape.before) ?? null, newText }];
  const oldText = textBefore(path);
  // A write that needs no approval may be done already, and what it replaced is then gone.
  return oldText === undefined
    ? []
    : [{ path, oldText: oldText === newText ? null : oldText, newText }];
}

/** Where an edit begins. One that needed no approval may be done already, and has no line then. */
function lineOfEdit({ path, oldText }: FileDiff): number | undefined {
  if (!oldText) return undefined;
  const text = textBefore(path)?.replaceAll("\r\n", "\n") ?? "";
  const at = text.indexOf(oldText.replaceAll("\r\n", "\n"));
  return at < 0 ? undefined : text.slice(0, at).split("\n").length;
}

function lineOfRead(shape: ToolShape, input: unknown): number | undefined {
  if (!shape.line) return undefined;
  const line = fieldOf(input, shape.line) ?? 1;
  if (typeof line !== "number" || !Number.isInteger(line) || line > MAX_LINE) return undefined;
  return Math.max(line, 1);
}

function shortPath(path: string, cwd: string): string {
  const near = relative(cwd, path);
  return near.startsWith("..") || isAbsolute(near) ? path : near || ".";
}

export function detailsOf(shape: ToolShape, input: unknown, cwd: string): ToolDetails {
  const given = textOf(input, shape.path);
  const path = given === undefined ? undefined : resolve(cwd, given);
  const patch = shape.patch && (typeof input === "string" ? input : textOf(input, shape.patch));
  const patched = diffsInPatch(patch ?? "", resolve(cwd, textOf(input, "workdir") ?? "."));
  const diffs = patched ?? diffsOf(shape, input, path);
  const paths = [...new Set(path ? [path] : diffs.map((diff) => diff.path))];
  const kind = patched ? "edit" : shape.kind;

  const files = paths.map((path) => shortPath(path, cwd)).join(", ");
  const verb = kind === "edit" ? "Edit" : kind === "read" ? "Read" : undefined;
  const subject = verb && files ? files : subjectOf(shape, input);
  const title = verb && files ? `${verb} ${files}` : subject;
  const size = diffs.reduce(
    (sum, diff) => sum + (diff.oldText?.length ?? 0) + diff.newText.length,
    0,
  );
  return {
    kind,
    title: title?.trim().slice(0, MAX_TITLE_LENGTH + 1).toWellFormed(),
    command: kind === "execute" ? subject : undefined,
    summary: subject && VERBS[kind] ? summaryOf(VERBS[kind], subject) : undefined,
    paths: paths.length > 0 ? paths : undefined,
    line: diffs.length > 0 ? lineOfEdit(diffs[0]) : lineOfRead(shape, input),
    diffs: diffs.length > 0 && size <= MAX_DIFF_TEXT ? diffs : undefined,
  };
}

/** The plan that a call sets, if it is such a call. An entry that was dropped is left out. */
export function planOf({ plan }: ToolShape, input: unknown): PlanEntry[] | undefined {
  const list = fieldOf(input, plan?.list);
  if (!plan || !Array.isArray(list)) return undefined;
  return list.flatMap((entry): PlanEntry[] => {
    const text = textOf(entry, plan.text);
    const status = textOf(entry, "status")?.replace(/^done$/, "completed");
    if (text === undefined || status === "cancelled") return [];
    return [{
      text,
      status: status === "completed" || status === "in_progress" ? status : "pending",
    }];
  });
}
