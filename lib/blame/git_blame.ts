/** Asks Git which commit brought each line in, through all of the repository's own history. */
import type { Git } from "../checkpoints/plumbing.ts";

/** A file as one commit has it, or as it is in the checkout. */
export interface Source {
  /** Absent if it is not committed. */
  readonly commit?: string;
  readonly path: string;
  /** When it was committed, to the second. */
  readonly at: number;
}

/** Line `line` of the blamed file was brought in as line `original` of `source`. Both are from 1. */
export interface Trace {
  readonly line: number;
  readonly source: Source;
  readonly original: number;
}

const BLAME = ["blame", "--incremental", "--root", "--no-textconv", "--no-ignore-revs-file"];

/** `args` are options and revisions. With a range, only the lines that it added are given. */
export async function traceLines(
  git: Git,
  path: string,
  args: readonly string[],
): Promise<Trace[]> {
  const traces: Trace[] = [];
  const sources = new Map<string, Source>();
  const times = new Map<string, number>();
  const outside = new Set<string>();
  let group: string[] | undefined;
  for (const text of await git.lines([...BLAME, ...args, "--", path])) {
    if (!group) group = text.split(" ");
    else if (text.startsWith("committer-time ")) times.set(group[0], +text.split(" ")[1] * 1000);
    else if (text === "boundary") outside.add(group[0]);
    else if (text.startsWith("filename ")) {
      const [id, original, line, count] = group;
      group = undefined;
      if (outside.has(id)) continue;
      const key = `${id} ${text}`;
      const commit = /^0+$/.test(id) ? undefined : id;
      const source = sources.get(key) ??
        { commit, path: unquote(text.slice("filename ".length)), at: times.get(id)! };
      sources.set(key, source);
      for (let n = 0; n < +count; n++) {
        traces.push({ line: +line + n, source, original: +original + n });
      }
    }
  }
  return traces.sort((a, b) => a.line - b.line);
}

/** Git quotes a name that has a quote, a backslash or a control character, as C would. */
function unquote(name: string): string {
  if (!name.startsWith('"')) return name;
  const letters: Record<string, string> = {
    a: "\x07",
    b: "\b",
    t: "\t",
    n: "\n",
    v: "\v",
    f: "\f",
    r: "\r",
  };
  return name.slice(1, -1).replace(
    /\\(\d{3}|.)/g,
    (_, code) => code.length === 3 ? String.fromCharCode(parseInt(code, 8)) : letters[code] ?? code,
  );
}
