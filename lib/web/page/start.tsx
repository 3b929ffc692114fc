/** The form that starts an agent. */
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { SessionInfo } from "../../protocol/session_info.ts";
import type { Agents } from "../schemas.ts";
import { call, pathOf, useAction, useFetched } from "./api.tsx";
import type { Fleet } from "./fleet_state.tsx";
import { linkTo } from "./place.tsx";
import { ErrorNote, VERBATIM } from "./text.tsx";

const KEPT = "relaykit-new-agent";

export function StartView({ fleet }: { fleet: Fleet }): ComponentChildren {
  const { value, error } = useFetched<Agents>(pathOf("agents"));
  const directories = fleet.sessions.flatMap((session) => "cwd" in session ? session.cwd : []);
  return (
    <div class="narrow">
      <h1>Start an agent</h1>
      <ErrorNote error={error} />
      {value?.agents.length === 0 && (
        <p class="empty">
          No agent is on the server’s PATH. <code>relaykit agents</code>{" "}
          lists those that relaykit knows: install one, and reload.
        </p>
      )}
      {value && value.agents.length > 0 && <Form {...value} directories={new Set(directories)} />}
    </div>
  );
}

/** Keeps what has been filled in, for when the reader comes back to the form. */
function keep(form: HTMLFormElement): void {
  sessionStorage.setItem(KEPT, JSON.stringify([...new FormData(form)]));
}

function restore(form: HTMLFormElement): void {
  for (const [name, value] of JSON.parse(sessionStorage.getItem(KEPT) ?? "[]")) {
    const field = form.elements.namedItem(name) as HTMLInputElement;
    if (field.type === "checkbox") field.checked = true;
    else field.value = value;
  }
}

function Form(props: Agents & { directories: Set<string> }): ComponentChildren {
  const action = useAction("New agent");
  const form = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => restore(form.current!), []);
  function submit(event: SubmitEvent): void {
    event.preventDefault();
    const form = new FormData(event.target as HTMLFormElement);
    const filled = [...form].map(([field, value]) => [field, `${value}`.trim() || undefined]);
    const start = { ...Object.fromEntries(filled), worktree: form.has("worktree") };
    action.run(async () => {
      const { name } = await call<SessionInfo>(pathOf("sessions"), start);
      sessionStorage.removeItem(KEPT);
      location.hash = linkTo("sessions", name);
    });
  }
  return (
    <form class="fields" ref={form} onSubmit={submit} onInput={() => keep(form.current!)}>
      <label>
        Agent
        <select name="agent">
          {props.agents.toSorted((a, b) =>
            Number(b === props.default) - Number(a === props.default)
          )
            .map((agent) => <option key={agent}>{agent}</option>)}
        </select>
      </label>
      <label>
        Directory
        <input name="cwd" defaultValue={props.cwd} list="directories" required {...VERBATIM} />
      </label>
      <datalist id="directories">
        {[...props.directories].map((path) => <option key={path} value={path} />)}
      </datalist>
      <label class="tick">
        <input name="worktree" type="checkbox" /> Give it a Git worktree and a branch of its own
      </label>
      <label>
        First prompt (optional)
        <textarea name="prompt" />
      </label>
      <label>
        Name (optional)
        <input name="name" {...VERBATIM} />
      </label>
      <label>
        Model (optional)
        <input name="model" {...VERBATIM} />
      </label>
      <ErrorNote error={action.error} />
      <button type="submit" class="primary" disabled={action.isBusy}>
        {action.isBusy ? "Starting…" : "Start"}
      </button>
    </form>
  );
}
