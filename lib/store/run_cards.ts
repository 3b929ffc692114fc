/**
 * A small file for each flow run that is under way or needs a person, so that listing them opens no
 * journal. Its runner keeps it current. A card that has outlived its runner is of a run that crashed.
 */
import * as z from "../deps/zod.ts";
import { exists } from "../files.ts";
import { join } from "../path.ts";
import type { ActiveRun } from "../protocol/active_run.ts";
import { isSafeName, makePrivateDir } from "./layout.ts";
import { isHostAlive } from "./lock.ts";
import { discard, type Format, readStored, writeStored } from "./stored.ts";

const Card = z.object({
  id: z.string(),
  flow: z.string(),
  cwd: z.string(),
  startedAt: z.number(),
  isParked: z.boolean(),
  steps: z.array(z.string()),
});
type Card = z.infer<typeof Card>;
const CARD: Format<Card> = { what: "run's card", version: 1, schema: Card };

function cardsDir(dataDir: string): string {
  return join(dataDir, "active-runs");
}

export function postRunCard(dataDir: string, card: Card): void {
  try {
    makePrivateDir(cardsDir(dataDir));
    writeStored(join(cardsDir(dataDir), card.id), CARD, card);
  } catch {
    // On a full disk the card grows stale, and the run's journal reports the fault.
  }
}

export function withdrawRunCard(dataDir: string, id: string): void {
  discard(join(cardsDir(dataDir), id));
}

/** The runs that are under way or need a person, oldest first. */
export function activeRuns(dataDir: string): ActiveRun[] {
  if (!exists(cardsDir(dataDir))) return [];
  return [...Deno.readDirSync(cardsDir(dataDir))]
    .flatMap(({ name }) => isSafeName(name) && activeRun(dataDir, name) || [])
    .sort((a, b) => a.startedAt - b.startedAt);
}

function activeRun(dataDir: string, id: string): ActiveRun | undefined {
  const dir = join(dataDir, "runs", id);
  try {
    // Asked first, since a runner takes its card away before it lets go of the run.
    const hasRunner = isHostAlive(dir);
    const card = exists(dir) ? readStored(join(cardsDir(dataDir), id), CARD) : undefined;
    if (!card) return undefined;
    const { isParked, id: _id, ...facts } = card;
    const isLive = hasRunner || isHostAlive(dir);
    return { name: id, state: isParked ? "parked" : isLive ? "running" : "interrupted", ...facts };
  } catch {
    return undefined; // `flows status` reads the journal itself, and says what is damaged.
  }
}
