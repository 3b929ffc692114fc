/** What a flow's step is to do, its gate, and what came of its latest attempt. */
import type { ComponentChildren } from "preact";
import type { StepDetail, StepNode } from "../runs.ts";
import { pathOf, useFetched } from "./api.tsx";
import { linkTo } from "./place.tsx";
import { Badge, Block, ErrorNote, visible } from "./text.tsx";

export function StepDetails({ run, step }: { run: string; step: StepNode }): ComponentChildren {
  const { id, type, status, attempts, needs, items } = step;
  const path = pathOf("runs", run, "steps", id);
  const { value, error } = useFetched<StepDetail>(path, `${status} ${attempts}`);
  const { task, when, gate, result } = value ?? {};
  const verdict = result?.verification?.verdict;
  const hasSession = type === "agent" && attempts > 0 && items === undefined && !step.reused_from;
  return (
    <>
      <ErrorNote error={error} />
      {hasSession && <a href={linkTo("sessions", `${run}/${id}`)}>Open its session</a>}
      {step.human_intervention && (
        <p class="note">
          A person could type into this step, so its result is not the agent’s alone.
        </p>
      )}
      {needs.length > 0 && <p class="facts">After {needs.join(", ")}</p>}
      {when && <p class="facts">Only when {visible(when)}</p>}
      <Field label="Task" value={task} />
      <Field
        label={
          <>
            Gate {verdict && <Badge tone={verdict === "pass" ? "good" : "bad"}>{verdict}</Badge>}
          </>
        }
        value={gate}
      />
      <Field label="Why it did not succeed" value={result?.detail} />
      <Output output={result?.output} isCut={result?.output_truncated} />
      <Field label="Standard error" value={result?.stderr_tail} />
      {result?.answered_by && <p class="facts">Answered by {visible(result.answered_by)}</p>}
    </>
  );
}

function Output({ output, isCut }: { output: unknown; isCut?: boolean }): ComponentChildren {
  const label = isCut ? "The end of its output" : "Output";
  if (!(output instanceof Object && "stdout_tail" in output)) {
    return <Field label={label} value={output} />;
  }
  const { stdout_tail, stderr_tail, exit_code } = output as Record<string, unknown>;
  return (
    <>
      <Field label={label} value={stdout_tail} />
      <Field label="Standard error" value={stderr_tail} />
      <p class="facts">Exit status {`${exit_code}`}</p>
    </>
  );
}

function Field({ label, value }: { label: ComponentChildren; value: unknown }): ComponentChildren {
  if (value === undefined || value === null || value === "") return null;
  return (
    <div>
      <h3>{label}</h3>
      <Block value={value} />
    </div>
  );
}
