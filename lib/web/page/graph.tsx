/** The steps of a run, each joined by a line to those that it waits for. */
import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { roughly } from "../../duration.ts";
import type { RunStatus, StepStatus } from "../../flows/views/types.ts";
import { stepWord } from "../../flows/views/ways_on.ts";
import { Disclosure } from "./disclosure.tsx";
import { layOut, type Row } from "./lanes.ts";
import { Influenced, State, toneOf } from "./states.tsx";
import { StepDetails } from "./step.tsx";
import { Badge, visible } from "./text.tsx";

const ROWS_AT_A_TIME = 100;
/** A fan-out with more items shows at first only those that are under way or need a look. */
const ITEMS_UNFOLDED = 12;
const LANE_PX = 16;
/** More lanes than fit in this are drawn closer together. */
const MAX_LANES_PX = 96;
/** The middle of a row's first line, as the style sheet has it. */
const DOT_Y = 22;
const UNREMARKABLE = ["succeeded", "skipped", "pending"];

function stateOf(step: StepStatus): string {
  return step.attention ? "needs attention" : stepWord(step);
}

export function Graph({ run }: { run: RunStatus }): ComponentChildren {
  const inside = Map.groupBy(run.steps, ({ parent }) => parent);
  return (
    <div class="graph">
      <Steps run={run.run_id} steps={inside.get(undefined) ?? []} inside={inside} />
    </div>
  );
}

interface StepsProps {
  readonly run: string;
  readonly steps: readonly StepStatus[];
  /** The steps in each loop, group and fan-out. */
  readonly inside: ReadonlyMap<string | undefined, StepStatus[]>;
  readonly areItems?: boolean;
}

function Steps({ run, steps, inside, areItems }: StepsProps): ComponentChildren {
  const firstCount = areItems && steps.length > ITEMS_UNFOLDED ? 0 : ROWS_AT_A_TIME;
  const [count, setCount] = useState(firstCount);
  const rows = useMemo(() => {
    const remarkable = steps.slice(count).filter((step) => !UNREMARKABLE.includes(stateOf(step)));
    return layOut([...steps.slice(0, count), ...remarkable.slice(0, ROWS_AT_A_TIME)]);
  }, [steps, count]);
  const lanes = rows.reduce((most, { lane }) => Math.max(most, lane + 1), 1);
  return (
    <ol>
      {rows.map((row) => {
        const step = row.node;
        const own = inside.get(step.id);
        return (
          <li key={step.id}>
            <Lines row={row} lanes={lanes} />
            <div class="step">
              <Disclosure summary={<StepSummary step={step} own={own} />}>
                <StepDetails run={run} step={step} />
              </Disclosure>
              {own && (
                <Steps run={run} steps={own} inside={inside} areItems={step.items !== undefined} />
              )}
            </div>
          </li>
        );
      })}
      {(rows.length < steps.length || count > firstCount) && (
        <li class="more">
          {rows.length < steps.length && (
            <button
              type="button"
              onClick={() => setCount(count + ROWS_AT_A_TIME)}
            >
              Show more ({steps.length - rows.length} hidden)
            </button>
          )}
          {count > firstCount && (
            <button type="button" onClick={() => setCount(firstCount)}>Show fewer</button>
          )}
        </li>
      )}
    </ol>
  );
}

function Lines({ row, lanes }: { row: Row<StepStatus>; lanes: number }): ComponentChildren {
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
        <circle class={toneOf(stateOf(row.node))} cx={own} cy={DOT_Y} r="5.5" />
      </svg>
    </div>
  );
}

function StepSummary(
  { step, own = [] }: { step: StepStatus; own?: StepStatus[] },
): ComponentChildren {
  const { id, type, attempts, elapsed_ms, max_rounds, items, item, gate } = step;
  const tally = [...Map.groupBy(own, stateOf)].map(([state, { length }]) => `${length} ${state}`);
  const facts = [
    type === "deterministic" ? "command" : type,
    max_rounds && attempts > 0 && `round ${attempts} of ${max_rounds}`,
    !max_rounds && attempts > 1 && `attempt ${attempts}`,
    items !== undefined && [`${items} items`, ...tally].join(", "),
    elapsed_ms >= 1000 && roughly(elapsed_ms),
    step.reused_from && `reused from ${step.reused_from}`,
  ];
  return (
    <>
      <strong>{id}</strong>
      {item !== undefined && <code>{visible(item)}</code>}
      <State state={stateOf(step)} />
      {step.human_intervention && <Influenced />}
      {gate && <Badge tone="quiet">gate: {gate}</Badge>}
      <span class="facts">{facts.filter(Boolean).join(" · ")}</span>
    </>
  );
}
