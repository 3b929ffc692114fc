/** Says what undoing or redoing a turn will do, and does it. */
import type { ComponentChildren } from "preact";
import type { Diff } from "../../../client/session.ts";
import type { SessionInfo } from "../../../protocol/session_info.ts";
import type { Undone } from "../../../protocol/undo.ts";
import { call, pathOf, useAction, useFetched } from "../api.tsx";
import { tellFailure, tellInPassing } from "../notices.tsx";
import { SteadyButton } from "../steady.tsx";
import { ErrorNote, visible } from "../text.tsx";

const NAMED_FILES = 8;

interface Props {
  readonly session: SessionInfo;
  readonly turn: number;
  readonly redo: boolean;
  finish(): void;
}

export function UndoPanel({ session: { name }, turn, redo, finish }: Props): ComponentChildren {
  const action = useAction(name);
  const { value: diff, error } = useFetched<Diff>(
    `${pathOf("sessions", name, "diff")}?turn=${turn}&form=none`,
  );
  const paths = diff?.files.map(({ path }) => path) ?? [];
  const more = paths.length > NAMED_FILES ? ` and ${paths.length - NAMED_FILES} more` : "";
  const verb = redo ? "Redo" : "Undo";
  // The turn is named, so a second try, or another device's, takes no earlier turn back.
  const perform = (): void =>
    action.run(async () => {
      const { notes } = await call<Undone>(pathOf("sessions", name, "undo"), { turn, redo });
      const done = `Turn ${turn} is ${redo ? "redone" : "undone"}`;
      if (notes.length > 0) tellFailure(name, `${done}. Note: ${notes.join("; ")}`);
      else tellInPassing(name, `${done}.`);
      finish();
    });
  return (
    <section class="panel fields" aria-label={verb}>
      {diff && paths.length === 0 && <p>Turn {turn} changed no files.</p>}
      {paths.length > 0 && (
        <>
          <p>
            This {redo ? "brings back" : "takes back"} what turn {turn} did to{" "}
            <code>{visible(paths.slice(0, NAMED_FILES).join(", "))}</code>
            {more}.
          </p>
          <p class="facts">
            Later work and your own edits stay, and no commit is rewritten. If they conflict with
            it, nothing changes. The agent is told with its next prompt.
          </p>
        </>
      )}
      <ErrorNote error={action.error ?? error} />
      <SteadyButton
        class="primary"
        meaning={`${verb} ${turn}`}
        disabled={action.isBusy || paths.length === 0}
        onPress={perform}
      >
        {verb} turn {turn}
      </SteadyButton>
    </section>
  );
}
