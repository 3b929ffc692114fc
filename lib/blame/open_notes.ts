/**
 * Writes the notes under `refs/notes/ai`, in version 3.0.0 of the format that the Git AI project
 * publishes: line numbers by file and session, a divider, and JSON about each session.
 */
import { encode } from "../bytes.ts";
import type { Author } from "../protocol/blame.ts";
import type { Writing } from "./lineage.ts";
import { type NotedFile, parseRanges, rangesText } from "./own_notes.ts";

export const OPEN_REF = "refs/notes/ai";
const SCHEMA = "authorship/3.0.0";

interface OpenNote {
  /** By each file's line in the note, then by a session's key: its line numbers. */
  readonly files: Map<string, Map<string, string>>;
  readonly metadata: { readonly prompts: Record<string, unknown> } & Record<string, unknown>;
}

/**
 * The note of `commit`, with all that an `existing` one says of other sessions, whose lines stay
 * theirs. It is `undefined` if that one is not in this format.
 */
export async function openNoteText(
  commit: string,
  files: readonly NotedFile[],
  existing: string | undefined,
): Promise<string | undefined> {
  const fresh = { schema_version: SCHEMA, base_commit_sha: commit, prompts: {} };
  const note: OpenNote | undefined = existing === undefined
    ? { files: new Map(), metadata: fresh }
    : parse(existing);
  if (!note) return undefined;
  const written = files.flatMap(({ path, lines }) =>
    [...lines].flatMap(([line, writing]) => writing.author ? [{ path, line, writing }] : [])
  );
  const sessions = Map.groupBy(written, ({ writing }) => writing.author.sessionId);
  for (const ofSession of sessions.values()) {
    const { author } = ofSession.at(-1)!.writing;
    const key = await keyOf(author);
    let accepted = 0;
    for (const [path, some] of Map.groupBy(ofSession, ({ path }) => path)) {
      const heading = /\s|^---$/.test(path) ? `"${path}"` : path;
      const entries = note.files.get(heading) ?? new Map<string, string>();
      const others = [...entries].filter(([other]) => other !== key);
      const taken = new Set(others.flatMap(([, ranges]) => parseRanges(ranges)));
      const lines = some.map(({ line }) => line).filter((line) => !taken.has(line));
      if (lines.length > 0) note.files.set(heading, entries.set(key, rangesText(lines)));
      accepted += lines.length;
    }
    const writings = [...new Set(ofSession.map(({ writing }) => writing))];
    note.metadata.prompts[key] = recordOf(author, writings, accepted);
  }
  const attested = [...note.files].flatMap(([heading, entries]) => [
    heading,
    ...entries.entries().map(([key, ranges]) => `  ${key} ${ranges}`),
  ]);
  return `${[...attested, "---", JSON.stringify(note.metadata, null, 2)].join("\n")}\n`;
}

async function keyOf({ agent, sessionId }: Author): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", encode(`${agent}:${sessionId}`));
  return new Uint8Array(digest, 0, 8).toHex();
}

function recordOf(author: Author, writings: readonly Writing[], accepted: number): object {
  const sum = (field: "added" | "removed" | "overridden"): number =>
    writings.reduce((total, writing) => total + writing[field], 0);
  return {
    agent_id: { tool: author.agent, id: author.sessionId, model: author.model ?? "unknown" },
    // A note reaches everyone who fetches it, so it holds nothing of the conversation.
    messages: [],
    total_additions: sum("added"),
    total_deletions: sum("removed"),
    accepted_lines: accepted,
    // The format spells it so.
    overriden_lines: sum("overridden"),
  };
}

function parse(text: string): OpenNote | undefined {
  const divider = /^---$/m.exec(text);
  let metadata;
  try {
    metadata = divider && JSON.parse(text.slice(divider.index + 3));
  } catch {
    return undefined;
  }
  if (metadata?.schema_version !== SCHEMA || !(metadata.prompts instanceof Object)) {
    return undefined;
  }
  const files: OpenNote["files"] = new Map();
  let entries: Map<string, string> | undefined;
  for (const line of text.slice(0, divider!.index).split("\n").filter(Boolean)) {
    const [, key, ranges] = /^ {2}(\S+) (\S+)$/.exec(line) ?? [];
    if (key && entries) {
      entries.set(key, entries.has(key) ? `${entries.get(key)},${ranges}` : ranges);
    } else files.set(line, entries = files.get(line) ?? new Map());
  }
  return { files, metadata };
}
