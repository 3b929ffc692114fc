/** One session's part of a recap, as lines for a person. */
import { firstFew } from "../first_few.ts";
import { describeActor } from "../protocol/actor.ts";
import { describeCost } from "../turns/cost.ts";
import { oneLine } from "../turns/request_text.ts";
import { describeResult, timeOf } from "../turns/turn_text.ts";
import type { TurnBrief } from "./brief.ts";
import type { SessionRecap } from "./recap.ts";

/** More of these than a morning's reading would hold are only counted. */
const MAX_TURNS = 20, MAX_FILES = 12, MAX_REQUESTS = 8;
const PROMPT_LENGTH = 70, SAID_LENGTH = 100;

function listed(items: readonly string[], most: number, separator: string): string {
  return firstFew(items, most, { separator, beforeRest: separator });
}

/** Each of `texts` once, with how often it came. */
function counted(texts: readonly string[]): string[] {
  return [...Map.groupBy(texts, (text) => text)]
    .map(([text, { length }]) => length > 1 ? `${text} (${length} times)` : text);
}

function turnLines(turn: TurnBrief): string[] {
  const { number, at, prompt, said, result } = turn;
  const outcome = result === "finished" && said ? `finished: ${said}` : describeResult(turn);
  return [
    `${`${number}`.padStart(3)}  ${timeOf(at).slice(5, 16)}  ${oneLine(prompt, PROMPT_LENGTH)}`,
    `     ${oneLine(outcome, result === "finished" ? SAID_LENGTH : undefined)}`,
  ];
}

/** The lines under a session's heading. They are not yet made printable. */
export function recapLines(session: SessionRecap): string[] {
  const earlier = session.turns.slice(0, -MAX_TURNS);
  const results = counted(earlier.map(({ result = "in progress" }) => result)).join(", ");
  return [
    ...earlier.length > 0 ? [`${earlier.length} earlier turns: ${results}`] : [],
    ...session.turns.slice(-MAX_TURNS).flatMap(turnLines),
    ...recapFacts(session),
  ];
}

/** What its turns add up to: the files, the answers and the cost. */
export function recapFacts({ turns, cost, costWithWorkers }: SessionRecap): string[] {
  const files = [...new Set(turns.flatMap((turn) => turn.files ?? []))];
  const isPartial = turns.some(({ files = [], fileCount = 0 }) => fileCount > files.length);
  const requests = turns.flatMap((turn) => turn.requests);
  const byRules = requests.filter(({ by }) => by?.kind === "rule").map(({ summary }) => summary);
  const byOthers = requests.flatMap(({ summary, verdict, by }) =>
    by && by.kind !== "rule"
      ? `${summary} (${verdict === "unknown" ? "answered" : verdict} by ${describeActor(by)})`
      : []
  );
  const withWorkers = costWithWorkers && `; with its workers, ${describeCost(costWithWorkers)}`;
  return [
    files.length > 0 &&
    `changed: ${listed(files, MAX_FILES, ", ")}${isPartial ? ", at least" : ""}`,
    byRules.length > 0 && `rules allowed: ${listed(counted(byRules), MAX_REQUESTS, "; ")}`,
    byOthers.length > 0 && `waited for: ${listed(counted(byOthers), MAX_REQUESTS, "; ")}`,
    turns.length > 0 && `cost: ${cost ? describeCost(cost) : "unknown"}${withWorkers ?? ""}`,
  ].filter((line) => line !== false);
}
