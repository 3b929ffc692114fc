/** What a session has spent, with its workers and theirs. */
import { costOf } from "../../history/prices.ts";
import { sessionDir } from "../../store/layout.ts";
import { readRecord } from "../../store/record.ts";
import { readTurns } from "../../store/turn_records.ts";
import type { Cost } from "../../turns/cost.ts";
import { sumByModel } from "../../turns/fold.ts";
import type { Usage } from "../../protocol/agent_messages.ts";
import { sessionNames } from "./listing.ts";

/** For each session's id, the usage of its first `count` turns, which can no longer change. */
const settled = new Map<string, { count: number; usage: Usage[] }>();

function usageOf(dir: string, id: string): Usage[] {
  const known = settled.get(id) ?? { count: 0, usage: [] };
  const turns = readTurns(dir, { after: known.count });
  // A turn's last tokens are logged, at the latest, during the turn after it.
  const old = turns.splice(0, turns.length - 2);
  const usage = sumByModel([...known.usage, ...old.flatMap((turn) => turn.usage ?? [])]);
  settled.set(id, { count: known.count + old.length, usage });
  return [...usage, ...turns.flatMap((turn) => turn.usage ?? [])];
}

export async function spentBy(dataDir: string, name: string): Promise<Cost> {
  const recordOf = (name: string) => {
    const dir = sessionDir(dataDir, name);
    const record = readRecord(dir);
    return record ? [{ dir, ...record }] : [];
  };
  const team = new Set(recordOf(name));
  const others = [...team][0]?.labels?.leadId
    ? sessionNames(dataDir).filter((each) => each !== name).flatMap(recordOf)
    : [];
  for (const { labels } of team) {
    for (const other of others) {
      if (labels?.leadId && other.labels?.parentId === labels.leadId) team.add(other);
    }
  }
  return await costOf([...team].flatMap(({ dir, id }) => usageOf(dir, id)));
}
