/** Why a run has stopped, and the choices with which it goes on. */
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { RunStatus } from "../../flows/views/types.ts";
import { MAX_NAMED, stepLabel, stoppedBy, undecided, waysOn } from "../../flows/views/ways_on.ts";
import { shellQuote } from "../../terminal/printable.ts";
import { call, pathOf, useAction } from "./api.tsx";
import { Disclosure } from "./disclosure.tsx";
import { type Begun, tellWarnings } from "./start_run.tsx";
import { SteadyButton } from "./steady.tsx";
import { LatestAttempt } from "./step.tsx";
import { ErrorNote, visible } from "./text.tsx";

const DECISIONS = { rerun: "Run it again", skip: "Go on without it", leave: "Leave it" } as const;
type Choice = keyof typeof DECISIONS;

export function Stopped({ run }: { run: RunStatus }): ComponentChildren {
  const causes = stoppedBy(run);
  const ways = waysOn(run);
  if (ways.length === 0) return null;
  return (
    <section class="fields stopped" aria-label="To go on">
      {causes.slice(0, MAX_NAMED).map((step) => (
        <p key={step.id} class="error">
          <strong>{visible(stepLabel(step))}</strong>: {visible(step.reason ?? step.status)}
        </p>
      ))}
      {causes.length > MAX_NAMED && <p class="facts">And {causes.length - MAX_NAMED} more.</p>}
      {causes.length > 0 && <LatestAttempt run={run.run_id} step={causes[0]} />}
      {run.status === "budget_exceeded"
        ? (
          <p class="note">
            Raise the budget in the flow file, and start a run that reuses this one.
          </p>
        )
        : <Resume run={run} />}
      <Disclosure summary="From a terminal">
        <dl class="ways">
          {ways.map(({ label, words }) => (
            <div key={label}>
              <dt>{label}</dt>
              <dd>
                <code>{visible(["relaykit", ...words].map(shellQuote).join(" "))}</code>
              </dd>
            </div>
          ))}
        </dl>
      </Disclosure>
    </section>
  );
}

function Resume({ run }: { run: RunStatus }): ComponentChildren {
  const id = run.run_id;
  const { run: act, isBusy, error } = useAction(id);
  const [chosen, setChosen] = useState<ReadonlyMap<string, Choice>>(new Map());
  const [allowHumanInfluenced, allow] = useState(false);
  const isInfluenced = run.steps.some((step) => step.human_intervention);
  const subjects = undecided(run);
  const decided = subjects.map((step) => [step, chosen.get(step) ?? "rerun"])
    .filter(([, choice]) => choice !== "leave");
  const isReady = (subjects.length === 0 || decided.length > 0) &&
    (allowHumanInfluenced || !isInfluenced);

  function resume(): void {
    const body = { decisions: Object.fromEntries(decided), allowHumanInfluenced };
    act(async () => tellWarnings(await call<Begun>(pathOf("runs", id, "resume"), body)));
  }

  return (
    <>
      {subjects.map((step) => (
        <label key={step}>
          What to do about {step}
          <select
            onChange={({ currentTarget: { value } }) =>
              setChosen(new Map([...chosen, [step, value as Choice]]))}
          >
            {Object.entries(DECISIONS).map(([choice, label]) => (
              <option key={choice} value={choice}>{label}</option>
            ))}
          </select>
        </label>
      ))}
      {isInfluenced && (
        <label class="tick">
          <input type="checkbox" onChange={(event) => allow(event.currentTarget.checked)} />
          Go on although a person could type into a step
        </label>
      )}
      <div class="actions">
        <SteadyButton class="primary" disabled={isBusy || !isReady} onPress={resume}>
          Resume
        </SteadyButton>
      </div>
      <ErrorNote error={error} />
    </>
  );
}
