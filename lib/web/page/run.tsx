/** A flow run: where it stands and why, what can be done about it, and its steps. */
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { RunStatus } from "../../flows/views/types.ts";
import { call, pathOf, useAction, useFetched } from "./api.tsx";
import { type Fleet, requestsIn } from "./fleet_state.tsx";
import { follow } from "./follow.tsx";
import { Graph } from "./graph.tsx";
import { linkTo } from "./place.tsx";
import { Requests } from "./requests.tsx";
import { Stopped } from "./resume.tsx";
import { Influenced, RunState } from "./states.tsx";
import { Age, ErrorNote, visible } from "./text.tsx";

export function RunView({ id, fleet }: { id: string; fleet: Fleet }): ComponentChildren {
  const [run, setRun] = useState<RunStatus>();
  const [failures, setFailures] = useState(0);
  useEffect(() =>
    follow<RunStatus>({
      path: () => pathOf("runs", id, "events"),
      onNews: setRun,
      onLost(error): void {
        // The server gives a reason if the run itself is gone or unreadable, and none in an outage.
        if (error) setRun(undefined);
        setFailures((count) => count + 1);
      },
    }).stop, []);
  if (!run) {
    return (
      <>
        <h1>{visible(id)}</h1>
        {failures > 0 && <WhyNot id={id} />}
      </>
    );
  }
  return (
    <>
      <Heading run={run} />
      <Stopped run={run} />
      <Requests
        requests={requestsIn(fleet).filter(({ name }) => name.startsWith(`${id}/`))}
      />
      <h2>Steps</h2>
      <Graph run={run} />
    </>
  );
}

/** A WebSocket is not told why it was refused, and a plain call is. */
function WhyNot({ id }: { id: string }): ComponentChildren {
  return (
    <>
      <ErrorNote error={useFetched(pathOf("runs", id)).error} />
      <a href={linkTo()}>Back to the fleet</a>
    </>
  );
}

function Heading({ run }: { run: RunStatus }): ComponentChildren {
  const id = run.run_id;
  const action = useAction(id);
  const cancel = (): unknown =>
    confirm(`Cancel ${id} and end all its processes?`) &&
    action.run(() => call(pathOf("runs", id, "cancel"), {}));
  const hasProcesses = run.status === "running" ||
    run.steps.some(({ status }) => status === "running" || status === "waiting");
  return (
    <>
      <div class="heading">
        <h1>{id}</h1>
        <RunState run={run} />
        {run.steps.some((step) => step.human_intervention) && <Influenced />}
        {hasProcesses && (
          <button type="button" disabled={action.isBusy} onClick={cancel}>Cancel run</button>
        )}
      </div>
      <p class="facts">
        {visible([run.name, run.file].filter(Boolean).join(" · "))} · started{" "}
        <Age since={run.started_at_ms} /> ago
        {run.cancelled_by && ` · cancelled by ${visible(run.cancelled_by)}`}
      </p>
      <ErrorNote error={action.error} />
    </>
  );
}
