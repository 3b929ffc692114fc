/** The fleet as the server last told of it. */
import { useEffect, useState } from "preact/hooks";
import { type OpenRequest, requestOf } from "../../client/requests.ts";
import { latestOf } from "../../client/summary.ts";
import type { Listed } from "../../protocol/session_info.ts";
import { needsPerson } from "../../turns/needs.ts";
import { summaryOf } from "../../turns/request_text.ts";
import type { FleetNews } from "../fleet_routes.ts";
import type { RunSummary } from "../../flows/views/types.ts";
import { call, pathOf } from "./api.tsx";
import { follow } from "./follow.tsx";

export interface Fleet {
  readonly sessions: readonly Listed[];
  readonly questions: readonly OpenRequest[];
  readonly runs: readonly RunSummary[];
  readonly isLoaded: boolean;
  readonly isLost: boolean;
}

const EMPTY: Fleet = { sessions: [], questions: [], runs: [], isLoaded: false, isLost: false };

export function useFleet(): Fleet {
  const [fleet, setFleet] = useState(EMPTY);
  useEffect(() =>
    follow<FleetNews>({
      path: () => pathOf("events"),
      onNews: (news) => setFleet((fleet) => withNews(fleet, news)),
      onLost(): void {
        setFleet((fleet) => ({ ...fleet, isLost: true }));
        // A WebSocket is not told why it was refused. A plain call finds out if it is the token.
        call(pathOf("requests")).catch(() => {});
      },
    }).stop, []);
  return fleet;
}

function withNews(fleet: Fleet, news: FleetNews): Fleet {
  const without = (name: string): Listed[] => fleet.sessions.filter((each) => each.name !== name);
  switch (news.type) {
    case "sessions":
      return { ...fleet, sessions: news.sessions, isLoaded: true, isLost: false };
    case "session":
      return { ...fleet, sessions: [...without(news.session.name), news.session] };
    case "removed":
      return { ...fleet, sessions: without(news.name) };
    case "questions":
      return { ...fleet, questions: news.questions };
    case "runs":
      return { ...fleet, runs: news.runs };
  }
}

/** The approval queue, oldest first. */
export function requestsIn({ sessions, questions }: Fleet): OpenRequest[] {
  return [...sessions.flatMap((session) => requestOf(session) ?? []), ...questions]
    .sort((a, b) => a.askedAt - b.askedAt);
}

/** Something that waits for a person. */
export interface Waiting {
  readonly key: string;
  readonly name: string;
  readonly what: string;
}

/** The requests, and the sessions that need a person at their terminal. */
export function waitingIn(fleet: Fleet): Waiting[] {
  const stuck = fleet.sessions.filter((session) => needsPerson(session) && !requestOf(session));
  return [
    ...requestsIn(fleet).map((asked) => (
      { key: `${asked.name} ${asked.request}`, name: asked.name, what: summaryOf(asked) }
    )),
    ...stuck.map((session) => ({ key: session.name, name: session.name, what: latestOf(session) })),
    // A run that was interrupted by no signal has lost its runner.
    ...fleet.runs.filter(({ status, signal }) =>
      status === "parked" || (status === "interrupted" && !signal)
    )
      .map(({ run_id, status }) => ({
        key: `${run_id}/`,
        name: run_id,
        what: `The run is ${status}.`,
      })),
  ];
}
