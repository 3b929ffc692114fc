/** Turns a request into a rule for its session, which then answers that request and those like it. */
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { OpenRequest } from "../../client/requests.ts";
import { call, pathOf, useAction } from "./api.tsx";
import { SteadyButton } from "./steady.tsx";
import { ErrorNote, VERBATIM, visible } from "./text.tsx";

interface Props {
  readonly request: OpenRequest;
  /** Called as the rule is sent, since the request may be gone before the reply comes. */
  onSend(): void;
}

export function RuleOffer({ request, onSend }: Props): ComponentChildren {
  const { name, summary = "", unmatched } = request;
  const [, verb, subject] = /^(run|edit): (.*)/.exec(summary) ?? [];
  const [rule, setRule] = useState<string>();
  const { run, isBusy, error } = useAction(name);
  if (!verb || request.source !== "exact") return null;

  function add(): void {
    onSend();
    const rules = { [verb === "run" ? "allowRun" : "allowEdit"]: [rule!.trim()] };
    run(() => call(pathOf("sessions", name, "allow"), rules));
  }

  return (
    <div class="fields">
      {unmatched && <p class="facts">No rule allows it: {visible(unmatched)}.</p>}
      {rule === undefined
        ? (
          <div class="lasting">
            <button type="button" class="plain" onClick={() => setRule(subject)}>
              Make it a rule…
            </button>
          </div>
        )
        : (
          <>
            <label>
              For the rest of this session, {name} may {verb} without asking
              <input
                value={rule}
                onInput={(event) => setRule(event.currentTarget.value)}
                {...VERBATIM}
              />
            </label>
            <p class="facts">
              {verb === "run"
                ? "A * as the last word stands for any further words."
                : "A pattern such as src/** covers many files."}
            </p>
            <div class="actions">
              <SteadyButton disabled={isBusy || rule.trim() === ""} onPress={add}>
                Add the rule
              </SteadyButton>
            </div>
          </>
        )}
      <ErrorNote error={error} />
    </div>
  );
}
