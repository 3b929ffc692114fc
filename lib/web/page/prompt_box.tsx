/** Where a prompt is written. It outlasts a reload, and sending it again never doubles it. */
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { describeInbox, type SessionInfo } from "../../protocol/session_info.ts";
import { call, pathOf, useAction } from "./api.tsx";
import { ErrorNote } from "./text.tsx";

interface Draft {
  readonly text: string;
  readonly id: string;
}

function draftOf(text: string): Draft {
  // `randomUUID` is missing from a page that is neither on loopback nor behind TLS.
  return { text, id: `web-${crypto.getRandomValues(new Uint32Array(3)).join("-")}` };
}

export function PromptBox({ session }: { session: SessionInfo }): ComponentChildren {
  const { name, profile, agent, inbox, step } = session;
  const key = `relaykit-draft ${name}`;
  const [draft, setDraft] = useState<Draft>(() =>
    JSON.parse(sessionStorage.getItem(key) ?? "null") ?? draftOf("")
  );
  useEffect(() => sessionStorage.setItem(key, JSON.stringify(draft)), [draft]);
  const action = useAction();
  const isEmpty = draft.text.trim() === "";

  function send(event: Event): void {
    event.preventDefault();
    if (isEmpty) return;
    action.run(async () => {
      await call(pathOf("sessions", name, "turns"), draft);
      setDraft((latest) => latest.id === draft.id ? draftOf("") : latest);
    });
  }

  const cancel = (): void =>
    action.run(() => call(pathOf("sessions", name, "cancel"), { turn: agent?.turn }));
  const queue = inbox && describeInbox(inbox);
  const remark = queue ? `Inbox: ${queue}` : step && "A prompt marks this step as influenced.";
  return (
    <form class="prompt" onSubmit={send}>
      <ErrorNote error={action.error} />
      {(remark || agent?.turn) && (
        <div class="actions">
          <span class="facts">{remark}</span>
          {agent?.turn && <button type="button" onClick={cancel}>Cancel turn</button>}
        </div>
      )}
      <textarea
        aria-label={profile ? "Prompt" : "Message"}
        placeholder={profile ? `Prompt ${name}` : `A line for ${name}`}
        value={draft.text}
        onInput={(event) => setDraft(draftOf(event.currentTarget.value))}
        onKeyDown={(event) =>
          event.key === "Enter" && (event.ctrlKey || event.metaKey) && send(event)}
      />
      <button type="submit" class="primary" title="Ctrl+Enter" disabled={isEmpty || action.isBusy}>
        Send
      </button>
    </form>
  );
}
