/** Reads turns from a log, at a cost that follows the turns that are wanted and not the log. */
import type { EventOf } from "../protocol/events.ts";
import { TurnFold } from "../turns/fold.ts";
import type { TurnRecord } from "../turns/record.ts";
import { LogFiles } from "./log_files.ts";
import { eventsAfter, eventsIn, headerOf, recentEvents } from "./turn_log.ts";

/** Which turns of the present conversation to read. By default, all. */
export interface TurnRange {
  /** Only those that come after the turn of this number. */
  readonly after?: number;
  /** Only so many: the first of them, or the last. */
  readonly first?: number;
  readonly last?: number;
}

const PROMPT_LINE = /^\{"type":"prompt"/;
const BOUNDARY_LINE = /^\{"type":"(prompt|end)"/;
/** A stretch of the log this short is read sooner than it is halved again. */
const SEARCHED_BYTES = 32 << 10;

export function readTurns(dir: string, range: TurnRange = {}): TurnRecord[] {
  const { after = 0, first = Infinity, last } = range;
  using files = new LogFiles(dir);
  const fold = new TurnFold({ directory: headerOf(files)?.cwd });
  const recent = last === undefined ? undefined : earliestOfLast(files, last);
  // A prompt that an earlier release logged has no number, so those before it have to be counted.
  const start = recent?.number === undefined ? startOfTurn(files, after + 1) : recent.seq - 1;
  const turns: TurnRecord[] = [];
  for (const event of eventsAfter(dir, start)) {
    // A turn's last checkpoint and tokens are logged, at the latest, during the turn after it.
    const isComplete = turns.length >= first && turns.every(({ result }) => result);
    if (event.type === "prompt" && isComplete && fold.count > after + first) break;
    const { turn } = fold.add(event);
    if (event.type !== "prompt" || turn!.number <= after || turns.length >= first) continue;
    if (last === undefined || (recent && event.seq >= recent.seq)) turns.push(turn!);
  }
  return turns;
}

/** The `seq` after which the last turn begins. */
export function startOfLastTurn(dir: string): number {
  using files = new LogFiles(dir);
  const prompt = earliestOfLast(files, 1);
  return prompt ? prompt.seq - 1 : files.present.start;
}

/** The prompt of the earliest of the last `count` turns. */
function earliestOfLast(files: LogFiles, count: number): EventOf<"prompt"> | undefined {
  let earliest;
  let withdrawn: EventOf<"end"> | undefined;
  for (const event of recentEvents(files, BOUNDARY_LINE, () => count > 0 ? Infinity : 0)) {
    if (event.type === "end") withdrawn = event.cancelledBy === "caller" ? event : undefined;
    if (event.type !== "prompt") continue;
    earliest = event;
    // Earlier releases logged a prompt that was cancelled in the queue, in the midst of another turn.
    const isOld = event.number === undefined && withdrawn?.turn === event.turn;
    if (!isOld || withdrawn!.at - event.at > 1) count--;
  }
  return earliest;
}

/** An offset at or before the prompt of turn `number`, from which the turns are numbered rightly. */
function startOfTurn(files: LogFiles, number: number): number {
  let start = files.present.start;
  for (let low = start, high = files.present.end; number > 1 && high - low > SEARCHED_BYTES;) {
    const middle = Math.floor((low + high) / 2);
    const [prompt] = eventsIn(files, PROMPT_LINE, middle, high);
    if (!prompt || (prompt.number ?? 0) > number) high = middle;
    else if (prompt.number === number) return prompt.seq - 1;
    else low = prompt.seq;
    if (prompt?.number !== undefined && prompt.number < number) start = prompt.seq - 1;
  }
  return start;
}
