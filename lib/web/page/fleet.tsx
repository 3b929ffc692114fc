/** The fleet: what waits for an answer, then the sessions and the flow runs. */
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { latestOf, urgencyOf } from "../../client/summary.ts";
import type { Listed, SessionInfo } from "../../protocol/session_info.ts";
import type { RunSummary } from "../../flows/views/types.ts";
import { Disclosure } from "./disclosure.tsx";
import { type Fleet, requestsIn } from "./fleet_state.tsx";
import { isStopped, StopCard } from "./inbox.tsx";
import { linkTo } from "./place.tsx";
import { Requests } from "./requests.tsx";
import { StartRun } from "./start_run.tsx";
import { Influenced, RunState, SessionState } from "./states.tsx";
import { Age, visible } from "./text.tsx";

const RUNS_AT_FIRST = 10;

export function FleetView({ fleet }: { fleet: Fleet }): ComponentChildren {
  const requests = requestsIn(fleet);
  const stopped = fleet.sessions.filter((session) => session.state !== "damaged").filter(isStopped)
    .sort((a, b) => a.since - b.since);
  return (
    <>
      <h1 class="unseen">Fleet</h1>
      {requests.length + stopped.length > 0 && <h2>Waiting for you</h2>}
      <Requests requests={requests} />
      {stopped.map((session) => <StopCard key={session.name} session={session} />)}
      <h2>Sessions</h2>
      {fleet.sessions.length > 0
        ? (
          <ul class="rows" aria-label="Sessions">
            {fleet.sessions.toSorted(byUrgency).map((session) => (
              <SessionRow key={session.name} session={session} />
            ))}
          </ul>
        )
        : (
          <p class="empty">
            No sessions yet. <a href={linkTo("new")}>Start an agent</a>, or run{" "}
            <code>relaykit new</code> in a terminal.
          </p>
        )}
      <h2>Flow runs</h2>
      <Runs runs={fleet.runs} />
      <Disclosure summary="Start a run">
        <StartRun runs={fleet.runs} />
      </Disclosure>
    </>
  );
}

function byUrgency(a: Listed, b: Listed): number {
  return urgencyOf(a) - urgencyOf(b) || Number(a.state === "ended") - Number(b.state === "ended") ||
    a.name.localeCompare(b.name, undefined, { numeric: true });
}

function SessionRow({ session }: { session: Listed }): ComponentChildren {
  const isDamaged = session.state === "damaged";
  return (
    <li>
      <a href={linkTo("sessions", session.name)}>
        <strong>{session.name}</strong>
        <span class="state">
          <SessionState session={session} /> {!isDamaged && <Age since={session.since} />}
        </span>
        <span class="latest">{visible(isDamaged ? session.error : latestOf(session))}</span>
        <span class="where">
          {!isDamaged && visible(whereOf(session))}
        </span>
      </a>
    </li>
  );
}

function whereOf({ cwd, task, branch }: SessionInfo): string {
  return [(task?.from ?? cwd).split("/").at(-1), branch].filter(Boolean).join(" · ");
}

function Runs({ runs }: { runs: readonly RunSummary[] }): ComponentChildren {
  const [showsAll, showAll] = useState(false);
  if (runs.length === 0) {
    return (
      <p class="empty">
        No runs yet. Start one below, or with <code>relaykit flows run FILE</code>.
      </p>
    );
  }
  const needsPerson = (run: RunSummary): boolean =>
    run.needs_person.length > 0 || run.status === "parked";
  const shown = runs
    .filter((run, at) =>
      showsAll || at < RUNS_AT_FIRST || run.status === "running" || needsPerson(run)
    )
    .sort((a, b) => Number(needsPerson(b)) - Number(needsPerson(a)));
  return (
    <>
      <ul class="rows" aria-label="Flow runs">
        {shown.map((run) => <RunRow key={run.run_id} run={run} />)}
      </ul>
      {shown.length < runs.length && (
        <button type="button" onClick={() => showAll(true)}>Show all {runs.length} runs</button>
      )}
    </>
  );
}

function RunRow({ run }: { run: RunSummary }): ComponentChildren {
  return (
    <li>
      <a href={linkTo("runs", run.run_id)}>
        <strong>{run.run_id}</strong>
        <span class="state">
          <RunState run={run} /> {!run.error && <Age since={run.started_at_ms} />}
        </span>
        <span class="latest">
          {run.human_intervention && <Influenced />} {visible(run.error ?? run.name ?? "")}
        </span>
        <span class="where">{!run.error && `${run.succeeded} of ${run.steps} steps`}</span>
      </a>
    </li>
  );
}
