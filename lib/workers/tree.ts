/**
 * Who works for whom. It is all in the sessions' labels:
 *
 * - `leadId`, on an agent that may delegate, is what its workers know it by. Unlike the session's
 *   id, it passes to a later session that takes up the same conversation.
 * - `parent` and `parentId`, on a worker, are its lead's name and `leadId`.
 * - `treeId` is the `leadId` at the top of its tree, and `depth` is how far below that it is.
 */
import type { Session } from "../client/session.ts";
import type { Listed, SessionInfo } from "../protocol/session_info.ts";

/** A lead's workers may have workers, and those may not. */
export const MAX_DEPTH = 2;
/** Each running worker is a host and an agent, of some hundreds of megabytes together. */
export const MAX_WORKERS_OF_LEAD = 8;
export const MAX_WORKERS_IN_TREE = 16;
/** The longest that one tool call may wait. Each CLI is told to allow its calls that long. */
export const MAX_WAIT_SECONDS = 24 * 3600;

/** An agent, as the one who hands work to others. */
export interface Lead {
  readonly id: string;
  readonly treeId: string;
  readonly depth: number;
  readonly cwd: string;
  /** Absent for an agent that relaykit does not host, which therefore has no inbox. */
  readonly session?: Session;
}

export function leadIdOf({ id, labels }: Pick<SessionInfo, "id" | "labels">): string {
  return labels?.leadId ?? id;
}

export function treeIdOf(info: SessionInfo): string {
  return info.labels?.treeId ?? leadIdOf(info);
}

export async function leadOf(session: Session): Promise<Lead> {
  const info = await session.info();
  const depth = Number(info.labels?.depth ?? 0);
  return { id: leadIdOf(info), treeId: treeIdOf(info), depth, cwd: info.cwd, session };
}

/** The labels of a new worker of `lead`. */
export function workerLabels({ id, treeId, depth, session }: Lead): Record<string, string> {
  const labels = { parentId: id, treeId, depth: `${depth + 1}` };
  return session ? { parent: session.name, ...labels } : labels;
}

export function isWorkerOf(leadId: string, row: { state: string }): row is SessionInfo {
  return (row as Partial<SessionInfo>).labels?.parentId === leadId;
}

/** Whether `row` is a worker of `lead`, or of one of its workers. */
export function worksUnder(lead: SessionInfo, row: SessionInfo): boolean {
  const id = leadIdOf(lead);
  return row.labels?.parentId === id || row.labels?.treeId === id;
}

/** A row of a list, and how many leads are above it there. */
export interface Nested<Row> {
  readonly row: Row;
  readonly depth: number;
}

/**
 * `rows` with each worker under its lead. A lead takes the place of the first row of its tree, so
 * in a list that is sorted by urgency, a worker that needs a person brings its lead to the top.
 */
export function underLeads<Row>(
  rows: readonly Row[],
  sessionOf: (row: Row) => Listed | undefined,
): Nested<Row>[] {
  const infoOf = (row: Row): SessionInfo | undefined => {
    const session = sessionOf(row);
    return session?.state === "damaged" ? undefined : session;
  };
  const leads = new Map(rows.filter(infoOf).map((row) => [leadIdOf(infoOf(row)!), row]));
  const workers = new Map<Row, Set<Row>>();
  const tops = new Set<Row>();
  for (let row of rows) {
    // Labels can be anything, so a chain that is longer than any real one is cut.
    for (let steps = 0; steps < MAX_DEPTH; steps++) {
      const lead = leads.get(infoOf(row)?.labels?.parentId ?? "");
      if (!lead) break;
      workers.set(lead, (workers.get(lead) ?? new Set<Row>()).add(row));
      row = lead;
    }
    tops.add(row);
  }
  const nested = new Map<Row, Nested<Row>>();
  const add = (row: Row, depth: number): void => {
    if (nested.has(row)) return;
    nested.set(row, { row, depth });
    for (const worker of workers.get(row) ?? []) add(worker, depth + 1);
  };
  for (const top of tops) add(top, 0);
  return [...nested.values()];
}

/** A session's name, set in to show its `depth`. */
export function nestedName(name: string, depth: number): string {
  return depth === 0 ? name : `${"  ".repeat(depth - 1)}└ ${name}`;
}
