/** What each agent did over some time, what failed or waits, what changed, and what it cost. */
import * as z from "../deps/zod.ts";
import { type Listed, SessionInfo } from "../protocol/session_info.ts";
import { Cost, totalCost } from "../turns/cost.ts";
import { TurnBrief } from "./brief.ts";
import { withIndex } from "./turn_index.ts";

/** What to recap. */
export interface RecapOptions {
  /** Only these sessions, with their workers; or these runs, with their steps. */
  readonly names?: readonly string[];
  /** Only the turns that have ended since this time, in milliseconds since 1970. */
  readonly since?: number;
}

export const SessionRecap = z.object({
  /** A session's name, or `RUN/STEP`. */
  name: z.string(),
  /** Its profile. */
  agent: z.string(),
  /** How it stands now. Absent for a step that has ended, and for a session that an editor closed. */
  info: z.optional(SessionInfo),
  /** Oldest first. */
  turns: z.array(TurnBrief),
  /** Of these turns. Absent if none has told its tokens. */
  cost: z.optional(Cost),
  /** The same with that of its workers, and of theirs, if it has any. */
  costWithWorkers: z.optional(Cost),
});
export type SessionRecap = z.infer<typeof SessionRecap>;

export const Recap = z.object({
  /** Those that need a person come first, then those in which something failed, then the newest. */
  sessions: z.array(SessionRecap),
  /** Of all of them, each turn counted once. */
  cost: z.optional(Cost),
  /** Says of each log that could not be read that it is left out. */
  warnings: z.array(z.string()),
});
export type Recap = z.infer<typeof Recap>;

/** What a recap needs to know of the present. */
export interface Present {
  /** The names of the sessions that are held up now, however long ago they last worked. */
  readonly heldUp: readonly string[];
  describe(name: string): Listed | undefined;
}

export async function recap(
  dataDir: string,
  { names, since = 0 }: RecapOptions,
  present: Present,
): Promise<Recap> {
  const warnings: string[] = [];
  const { rows, agents } = await withIndex(dataDir, (text) => warnings.push(text), (index) => ({
    rows: index.run("SELECT name, brief FROM turns WHERE at >= ? ORDER BY +name, seq", since),
    agents: new Map(index.run("SELECT name, agent FROM logs").map((log) => [log.name, log.agent])),
  }));
  const briefs = Map.groupBy(rows, ({ name }) => String(name));
  const all = [...new Set([...briefs.keys(), ...present.heldUp])].map((name): SessionRecap => {
    const row = present.describe(name);
    const turns: TurnBrief[] = (briefs.get(name) ?? []).map(({ brief }) => JSON.parse(`${brief}`));
    const info = row?.state === "damaged" ? undefined : row;
    return { name, agent: String(agents.get(name) ?? ""), info, turns, cost: sumOf(turns) };
  });
  const workers = Map.groupBy(all, ({ info }) => info?.labels?.parentId);
  const teamOf = (lead: SessionRecap, depth = 0): SessionRecap[] => {
    const id = lead.info?.labels?.leadId;
    // Labels can be anything, so a chain that is longer than any real one is cut.
    const own = id === undefined || depth > 3 ? [] : workers.get(id) ?? [];
    return [lead, ...own.flatMap((worker) => teamOf(worker, depth + 1))];
  };
  const isNamed = ({ name }: SessionRecap): boolean =>
    !names || names.includes(name) || names.includes(name.split("/")[0]);
  const sessions = [...new Set(all.filter(isNamed).flatMap((each) => teamOf(each)))].map((each) => {
    const team = teamOf(each);
    return team.length > 1 ? { ...each, costWithWorkers: sumOf(team) } : each;
  });
  sessions.sort((a, b) => urgencyOf(a) - urgencyOf(b) || lastMoved(b) - lastMoved(a));
  return { sessions, cost: sumOf(sessions), warnings };
}

/** The cost of those of `items` that have one, if any has. */
export function sumOf(items: readonly { readonly cost?: Cost }[]): Cost | undefined {
  const costs = items.flatMap(({ cost }) => cost ?? []);
  return costs.length > 0 ? totalCost(costs) : undefined;
}

function urgencyOf({ info, turns }: SessionRecap): number {
  if (info?.needsPerson) return 0;
  if (info?.obstacle) return 1;
  return turns.some(({ result }) => result === "failed") ? 2 : 3;
}

function lastMoved({ turns }: SessionRecap): number {
  return turns.at(-1)?.at ?? 0;
}
