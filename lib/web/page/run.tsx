/** A flow run: its graph, and each step's gate, output and mark of influence. */
import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { roughly } from "../../duration.ts";
import type { RunGraph, StepNode } from "../runs.ts";
import { pathOf, useFetched } from "./api.tsx";
import { Disclosure } from "./disclosure.tsx";
import { type Fleet, requestsIn } from "./fleet_state.tsx";
import { follow } from "./follow.tsx";
import { layOut, type Row } from "./lanes.ts";
import { linkTo } from "./place.tsx";
import { Requests } from "./requests.tsx";
import { Influenced, State, toneOf } from "./states.tsx";
import { StepDetails } from "./step.tsx";
import { Age, Badge, ErrorNote, visible } from "./text.tsx";

const ROWS_AT_A_TIME = 100;
const LANE_PX = 16;
/** More lanes than fit in this are drawn closer together. */
const MAX_LANES_PX = 96;
/** The middle of a row's first line, as the style sheet has it. */
const DOT_Y = 22;
const UNREMARKABLE = ["succeeded", "skipped", "pending"];

export function RunView({ id, fleet }: { id: string; fleet: Fleet }): ComponentChildren {
  const [run, setRun] = useState<RunGraph>();
  const [failures, setFailures] = useState(0);
  useEffect(() =>
    follow<RunGraph>({
      path: () => pathOf("runs", id, "events"),
      onNews: setRun,
      onLost: () => setFailures((count) => count + 1),
    }).stop, []);
  if (!run) {
    return (
      <>
        <h1>{visible(id)}</h1>
        {failures > 0 && <WhyNot id={id} />}
      </>
    );
  }

  const isInfluenced = run.steps.some((step) => step.human_intervention);
  const resume = `relaykit flows resume ${id}${isInfluenced ? " --allow-human-influenced" : ""}`;
  const undecided = run.steps.find((step) => step.needs_decision);
  const children = Map.groupBy(run.steps, ({ parent }) => parent);
  return (
    <>
      <div class="heading">
        <h1>{id}</h1>
        <State state={run.status} />
        {isInfluenced && <Influenced />}
      </div>
      <p class="facts">
        {visible([run.name, run.file].filter(Boolean).join(" · "))} · started{" "}
        <Age since={run.started_at_ms} /> ago
      </p>
      {run.status !== "running" && (undecided || run.status === "interrupted") && (
        <p class="note">
          To go on: <code>{resume}{undecided && ` --decide ${undecided.id}=rerun`}</code>
        </p>
      )}
      <Requests
        sessions={fleet.sessions}
        requests={requestsIn(fleet).filter(({ name }) => name.startsWith(`${id}/`))}
      />
      <h2>Steps</h2>
      <div class="graph">
        <Steps run={id} steps={children.get(undefined) ?? []} inside={children} />
      </div>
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

interface StepsProps {
  readonly run: string;
  readonly steps: readonly StepNode[];
  /** The steps in each loop, group and fan-out. */
  readonly inside: ReadonlyMap<string | undefined, StepNode[]>;
}

function Steps({ run, steps, inside }: StepsProps): ComponentChildren {
  const [count, setCount] = useState(ROWS_AT_A_TIME);
  const rows = useMemo(() => {
    const remarkable = steps.slice(count).filter(({ status }) => !UNREMARKABLE.includes(status));
    return layOut([...steps.slice(0, count), ...remarkable.slice(0, count)]);
  }, [steps, count]);
  const lanes = rows.reduce((most, { lane }) => Math.max(most, lane + 1), 1);
  return (
    <ol>
      {rows.map((row) => (
        <li key={row.node.id}>
          <Lines row={row} lanes={lanes} />
          <div class="step">
            <Disclosure summary={<StepSummary step={row.node} />}>
              <StepDetails run={run} step={row.node} />
            </Disclosure>
            {inside.has(row.node.id) && (
              <Steps run={run} steps={inside.get(row.node.id)!} inside={inside} />
            )}
          </div>
        </li>
      ))}
      {rows.length < steps.length && (
        <li>
          <button type="button" onClick={() => setCount(count + ROWS_AT_A_TIME)}>
            Show more ({steps.length - rows.length} hidden)
          </button>
        </li>
      )}
    </ol>
  );
}

function Lines({ row, lanes }: { row: Row<StepNode>; lanes: number }): ComponentChildren {
  const gap = Math.min(LANE_PX, MAX_LANES_PX / lanes);
  const x = (lane: number): number => LANE_PX / 2 + lane * gap;
  const own = x(row.lane);
  return (
    <div class="lines" style={{ width: `${x(lanes - 1) + LANE_PX / 2}px` }}>
      <svg aria-hidden="true">
        {row.through.map((lane) => <line key={lane} x1={x(lane)} x2={x(lane)} y1="0" y2="100%" />)}
        {row.from.map((lane) => (
          <path key={lane} class="edge" d={`M${x(lane)} 0Q${x(lane)} ${DOT_Y} ${own} ${DOT_Y}`} />
        ))}
        {row.goesOn && <line x1={own} x2={own} y1={DOT_Y} y2="100%" />}
        <circle class={toneOf(row.node.status)} cx={own} cy={DOT_Y} r="5.5" />
      </svg>
    </div>
  );
}

function StepSummary({ step }: { step: StepNode }): ComponentChildren {
  const { id, type, status, attempts, elapsed_ms, max_rounds, items, gate, attention } = step;
  const facts = [
    type === "deterministic" ? "command" : type,
    max_rounds ? attempts > 0 && `round ${attempts} of ${max_rounds}` : attempts > 1 &&
      `attempt ${attempts}`,
    items !== undefined && `${items} items`,
    elapsed_ms >= 1000 && roughly(elapsed_ms),
    step.reused_from && `reused from ${step.reused_from}`,
  ];
  return (
    <>
      <strong>{id}</strong>
      <State state={attention ? "needs attention" : status} />
      {step.human_intervention && <Influenced />}
      {gate && <Badge tone="quiet">gate: {gate}</Badge>}
      <span class="facts">{facts.filter(Boolean).join(" · ")}</span>
    </>
  );
}
