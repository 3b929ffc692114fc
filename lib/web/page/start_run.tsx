/** The form that starts a run: first the flow file, then the inputs that it asks for. */
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { CheckedFlow, RunSummary } from "../../flows/views/types.ts";
import type { Agents } from "../schemas.ts";
import { call, pathOf, useAction, useFetched } from "./api.tsx";
import { tellFailure } from "./notices.tsx";
import { linkTo } from "./place.tsx";
import { ErrorNote, VERBATIM, visible } from "./text.tsx";

const KEPT = "relaykit-last-flow";

interface Place {
  readonly cwd: string;
  readonly file: string;
}

/** What the server says as a run starts or goes on. */
export interface Begun {
  readonly run_id: string;
  readonly warnings: string[];
}

export function tellWarnings({ run_id, warnings }: Begun): void {
  if (warnings.length > 0) tellFailure(`${run_id}/`, `${run_id}: ${warnings.join("; ")}`);
}

export function StartRun({ runs }: { runs: readonly RunSummary[] }): ComponentChildren {
  const { value: server, error } = useFetched<Agents>(pathOf("agents"));
  const [checked, setChecked] = useState<{ place: Place; flow: CheckedFlow }>();
  const reading = useAction("Flow");
  if (!server) return <ErrorNote error={error} />;
  const last: Partial<Place> = JSON.parse(localStorage.getItem(KEPT) ?? "{}");

  function read(event: SubmitEvent): void {
    event.preventDefault();
    const form = new FormData(event.target as HTMLFormElement);
    const place = { cwd: `${form.get("cwd")}`.trim(), file: `${form.get("file")}`.trim() };
    localStorage.setItem(KEPT, JSON.stringify(place));
    reading.run(async () => {
      setChecked({ place, flow: await call(`${pathOf("flow")}?${new URLSearchParams(place)}`) });
    });
  }

  return (
    <>
      <form class="fields" onSubmit={read} onInput={() => setChecked(undefined)}>
        <label>
          Directory that its steps run in
          <input name="cwd" defaultValue={last.cwd ?? server.cwd} required {...VERBATIM} />
        </label>
        <label>
          Flow file
          <input name="file" defaultValue={last.file} list="flow-files" required {...VERBATIM} />
        </label>
        <datalist id="flow-files">
          {[...new Set(runs.map(({ file }) => file))].map((file) => (
            <option key={file} value={file} />
          ))}
        </datalist>
        <ErrorNote error={reading.error} />
        <button type="submit" disabled={reading.isBusy}>Read it</button>
      </form>
      {checked && <Inputs {...checked} />}
    </>
  );
}

function Inputs({ place, flow }: { place: Place; flow: CheckedFlow }): ComponentChildren {
  const starting = useAction("Run");
  // Pressing Start again after a lost reply is then refused, and does not start a second run.
  const [id] = useState(newId);
  const remarks = [...flow.faults, ...flow.warnings].map(({ line, field, message }, at) => (
    <p key={at} class={flow.error ? "error" : "note"}>
      {visible([`Line ${line}`, field, message].filter(Boolean).join(": "))}
    </p>
  ));
  if (flow.error) return [<ErrorNote key="error" error={flow.error} />, remarks];

  function start(event: SubmitEvent): void {
    event.preventDefault();
    const form = new FormData(event.target as HTMLFormElement);
    const given = flow.inputs.map(({ name }, at) => [name, `${form.get(`${at}`)}`]);
    const inputs = Object.fromEntries(given.filter(([, value]) => value !== ""));
    starting.run(async () => {
      const body = { ...place, inputs, id: `${form.get("id")}`.trim() };
      location.hash = linkTo("runs", (await call<Begun>(pathOf("runs"), body)).run_id);
    });
  }

  return (
    <form class="fields" onSubmit={start}>
      <p>
        <strong>{visible(flow.name ?? place.file)}</strong>{" "}
        <span class="facts">{visible(flow.description ?? flow.steps.slice(0, 20).join(", "))}</span>
      </p>
      {remarks}
      {flow.inputs.map((input, at) => (
        <label key={input.name}>
          {visible([input.name, input.description].filter(Boolean).join(": "))}
          <textarea
            name={`${at}`}
            required={input.default === undefined}
            placeholder={input.default}
          />
        </label>
      ))}
      <label>
        Name of the run
        <input name="id" defaultValue={id} required {...VERBATIM} />
      </label>
      <ErrorNote error={starting.error} />
      <button type="submit" class="primary" disabled={starting.isBusy}>
        {starting.isBusy ? "Starting…" : "Start the run"}
      </button>
    </form>
  );
}

function newId(): string {
  return new Date().toISOString().replace(/[-:]|\..*/g, "").replace("T", "-");
}
