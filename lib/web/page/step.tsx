/** What a flow's step is to do, its gate, and what came of each attempt. */
import type { ComponentChildren } from "preact";
import type { StepDetail, StepStatus } from "../../flows/views/types.ts";
import { pathOf, useFetched, useTicks } from "./api.tsx";
import { Disclosure } from "./disclosure.tsx";
import { linkTo } from "./place.tsx";
import { Badge, Block, ErrorNote, visible } from "./text.tsx";

type Attempt = StepDetail["attempts"][number];

const OUTPUT_MS = 1000;

export function StepDetails({ run, step }: { run: string; step: StepStatus }): ComponentChildren {
  const { id, type, status, attempts, needs, items, directory } = step;
  const isPrinting = status === "running" && (type === "deterministic" || type === "llm");
  const tick = useTicks(isPrinting && items === undefined ? OUTPUT_MS : undefined);
  const path = pathOf("runs", run, "steps", id);
  const { value, error } = useFetched<StepDetail>(path, `${status} ${attempts} ${tick}`);
  const { task, when, gate, attempts: all = [] } = value ?? {};
  // While a retry is still to come, the attempt that failed is an earlier one.
  const latest = status === "pending" ? undefined : all.at(-1);
  const verdict = latest?.result?.verification?.verdict;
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
      {directory && <p class="facts">It worked in {visible(directory)}</p>}
      <Field label="Task" value={task} />
      <Field
        label={
          <>
            Gate {verdict && <Badge tone={verdict === "pass" ? "good" : "bad"}>{verdict}</Badge>}
          </>
        }
        value={gate && gateText(gate)}
      />
      {latest && <AttemptView attempt={latest} type={type} />}
      {all.filter((each) => each !== latest).reverse().map((each) => (
        <Disclosure key={each.attempt} summary={`Attempt ${each.attempt}`}>
          <AttemptView attempt={each} type={type} />
        </Disclosure>
      ))}
    </>
  );
}

/** What a step that has stopped its run printed last. */
export function LatestAttempt({ run, step }: { run: string; step: StepStatus }): ComponentChildren {
  const { value } = useFetched<StepDetail>(pathOf("runs", run, "steps", step.id), step.attempts);
  const { result, text = "", stderr = "" } = value?.attempts.at(-1) ?? {};
  const evidence = result?.detail?.split("\n").slice(1).join("\n") ?? "";
  const printed = [text, stderr, evidence].map((each) => each.trimEnd()).filter(Boolean).join("\n");
  return <Field label={`What ${step.id} printed`} value={printed} isOutput />;
}

/** The gate as it would stand in a flow file: its kind, then a line for each of its settings. */
function gateText({ type, ...settings }: NonNullable<StepDetail["gate"]>): string {
  const lines = Object.entries(settings).map(([name, value]) =>
    `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`
  );
  return [type.replaceAll("_", " "), ...lines].join("\n");
}

function AttemptView(
  { attempt, type }: { attempt: Attempt; type: StepStatus["type"] },
): ComponentChildren {
  const { result, text, stderr, file } = attempt;
  const { choice, exit_code } = Object(result?.output);
  const changed = result?.files?.changed;
  const label = type === "human" ? "Note" : result ? "Output" : "Output so far";
  return (
    <>
      <Field label="Why it did not succeed" value={result?.detail} isOutput />
      {result?.answered_by && (
        <p>
          <strong>{visible(choice)}</strong>, answered by {visible(result.answered_by)}
        </p>
      )}
      <Field label={label} value={text} isOutput={type === "deterministic"} />
      {file && <p class="facts">That is the end of it. All of it is in {visible(file)}</p>}
      <Field label="Standard error" value={stderr} isOutput />
      {type === "deterministic" && typeof exit_code === "number" && (
        <p class="facts">Exit status {exit_code}</p>
      )}
      <Field label={`Files changed: ${changed?.count}`} value={changed?.paths.join("\n")} />
    </>
  );
}

interface FieldProps {
  readonly label: ComponentChildren;
  readonly value?: string;
  readonly isOutput?: boolean;
}

function Field({ label, value, isOutput }: FieldProps): ComponentChildren {
  if (!value) return null;
  return (
    <div>
      <h3>{label}</h3>
      <Block value={value} isOutput={isOutput} />
    </div>
  );
}
