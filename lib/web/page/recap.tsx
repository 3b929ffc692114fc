/** What the agents did lately and what it cost, and a search of all their turns. */
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { Recap, SessionRecap } from "../../history/recap.ts";
import { recapFacts } from "../../history/recap_text.ts";
import type { Found } from "../../history/search.ts";
import { describeCost } from "../../turns/cost.ts";
import { describeResult } from "../../turns/turn_text.ts";
import { pathOf, useFetched } from "./api.tsx";
import { CostChart } from "./cost_chart.tsx";
import type { Fleet } from "./fleet_state.tsx";
import { linkTo } from "./place.tsx";
import { SessionState, State } from "./states.tsx";
import { ErrorNote, visible } from "./text.tsx";

const HOURS = new Map([["12h", 12], ["24h", 24], ["7d", 7 * 24], ["30d", 30 * 24]]);
const SHOWN_TURNS = 10;

interface Props {
  readonly fleet: Fleet;
  /** How far back the recap goes, or what is searched for. */
  readonly age?: string;
  readonly text?: string;
}

export function RecapView({ fleet, age = "24h", text }: Props): ComponentChildren {
  // Both are loaded again whenever a session has moved.
  const version = fleet.sessions.map((each) => "since" in each && each.since).join();
  const find = (event: SubmitEvent): void => {
    event.preventDefault();
    const wanted = `${new FormData(event.target as HTMLFormElement).get("text")}`.trim();
    location.hash = wanted ? linkTo("search", wanted) : linkTo("recap");
  };
  return (
    <>
      <h1>{text ? "Search" : "Recap"}</h1>
      <form class="search" role="search" onSubmit={find}>
        <input
          key={text}
          type="search"
          name="text"
          aria-label="Search all turns"
          placeholder="Search all turns"
          defaultValue={text}
        />
        <button type="submit">Search</button>
      </form>
      {text ? <Hits {...{ text, version }} /> : <Lately {...{ age, version }} />}
    </>
  );
}

function Hits({ text, version }: { text: string; version: string }): ComponentChildren {
  const path = `${pathOf("search")}?${new URLSearchParams({ text })}`;
  const { value, error } = useFetched<Found>(path, version);
  if (!value) return error ? <ErrorNote error={error} /> : <p>Searching…</p>;
  const { hits, count, warnings } = value;
  return (
    <>
      <p role="status" class="facts">
        {count === 1 ? "1 turn has that" : `${count || "No"} turns have that`}
        {count > hits.length && `; these are the newest ${hits.length}`}.
      </p>
      {warnings.map((warning) => <p key={warning} class="note">{visible(warning)}</p>)}
      <ul class="recaps" aria-label="Found">
        {hits.map(({ session, turn, earlier, at, prompt, snippet }) => (
          <li key={`${session} ${at}`}>
            <div class="actions">
              <a href={linkTo("sessions", session)}>
                {visible(session)}, turn {turn}
                {earlier && " of an earlier conversation"}
              </a>
              <Time at={at} />
            </div>
            <p class="facts">{visible(prompt)}</p>
            <p>{visible(snippet)}</p>
          </li>
        ))}
      </ul>
    </>
  );
}

function Lately({ age, version }: { age: string; version: string }): ComponentChildren {
  const since = useMemo(() => Date.now() - (HOURS.get(age) ?? 24) * 3_600_000, [age]);
  const { value, error } = useFetched<Recap>(`${pathOf("recap")}?since=${since}`, version);
  return (
    <>
      <nav class="actions ages" aria-label="How far back">
        {[...HOURS.keys()].map((each) => (
          <a key={each} class="button" href={linkTo("recap", each)} aria-current={each === age}>
            {each}
          </a>
        ))}
      </nav>
      <ErrorNote error={error} />
      {value?.warnings.map((warning) => <p key={warning} class="note">{visible(warning)}</p>)}
      {value?.sessions.length === 0 && <p class="empty">Nothing has happened in {age}.</p>}
      <ul class="recaps" aria-label="Sessions">
        {value?.sessions.map((session) => <OfSession key={session.name} session={session} />)}
      </ul>
      {value?.cost && (
        <section aria-label="Cost">
          <h2>Cost: {describeCost(value.cost)}</h2>
          <CostChart sessions={value.sessions} />
        </section>
      )}
    </>
  );
}

function OfSession({ session }: { session: SessionRecap }): ComponentChildren {
  const { name, agent, info, turns } = session;
  const place = info || !name.includes("/") ? ["sessions", name] : ["runs", name.split("/")[0]];
  const earlier = turns.length - SHOWN_TURNS;
  return (
    <li>
      <div class="actions">
        <a href={linkTo(...place)}>
          <strong>{visible(name)}</strong>
        </a>
        {info ? <SessionState session={info} /> : <State state="ended" />}
        <span class="facts">{visible([agent, info?.branch].filter(Boolean).join(" · "))}</span>
      </div>
      {info?.obstacle && <p class="note">{visible(info.obstacle.text)}</p>}
      {earlier > 0 && <p class="facts">After {earlier} earlier turns:</p>}
      <ol>
        {turns.slice(-SHOWN_TURNS).map((turn) => (
          <li key={turn.at} class={turn.result === "failed" ? "bad" : "quiet"}>
            <p>
              <Time at={turn.at} /> {visible(turn.prompt)}
            </p>
            <p class="facts">
              {visible(turn.result === "finished" && turn.said || describeResult(turn))}
            </p>
          </li>
        ))}
      </ol>
      {recapFacts(session).map((fact) => <p key={fact} class="facts">{visible(fact)}</p>)}
    </li>
  );
}

function Time({ at }: { at: number }): ComponentChildren {
  const format = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" } as const;
  return <time>{new Date(at).toLocaleString(undefined, format)}</time>;
}
