/** Where a prompt is written. It outlasts the tab, and sending it again never doubles it. */
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { SessionInfo } from "../../protocol/session_info.ts";
import { call, pathOf, useAction } from "./api.tsx";
import { keepFocus, SteadyButton } from "./steady.tsx";
import { ErrorNote } from "./text.tsx";

/** Queueing takes an instant. If it is not confirmed in this time, the box is given back. */
const SEND_TIMEOUT_MS = 20_000;

interface Draft {
  readonly text: string;
  readonly id: string;
}

function draftOf(text: string): Draft {
  // `randomUUID` is missing from a page that is neither on loopback nor behind TLS.
  return { text, id: `web-${crypto.getRandomValues(new Uint32Array(3)).join("-")}` };
}

export function PromptBox({ session }: { session: SessionInfo }): ComponentChildren {
  const { name, profile, agent, step } = session;
  const key = `relaykit-draft ${name}`;
  const [draft, showDraft] = useState<Draft>(() =>
    JSON.parse(localStorage.getItem(key) ?? "null") ?? draftOf("")
  );
  const sending = useAction(name);
  const cancelling = useAction(name);
  const isEmpty = draft.text.trim() === "";

  function setDraft(next: Draft): void {
    showDraft(next);
    if (next.text === "") localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify(next));
  }

  function send(event: Event): void {
    event.preventDefault();
    if (isEmpty) return;
    sending.run(async () => {
      await call(pathOf("sessions", name, "turns"), draft, SEND_TIMEOUT_MS);
      setDraft(draftOf(""));
    });
  }

  function sendByKey(event: KeyboardEvent): void {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    (event.target as HTMLTextAreaElement).form!.requestSubmit();
  }

  const cancel = (): void =>
    cancelling.run(() => call(pathOf("sessions", name, "cancel"), { turn: agent?.turn }));
  return (
    <form class="prompt" onSubmit={send}>
      <ErrorNote error={sending.error ?? cancelling.error} />
      {(step || agent?.turn) && (
        <div class="actions">
          <span class="facts">{step && "A prompt marks this step as influenced."}</span>
          {agent?.turn && (
            <SteadyButton meaning={agent.turn} onPress={cancel}>Cancel turn</SteadyButton>
          )}
        </div>
      )}
      <textarea
        aria-label={profile ? "Prompt" : "Message"}
        placeholder={profile ? `Prompt ${name}` : `A line for ${name}`}
        value={draft.text}
        // An edit would make a new message of one that may have arrived.
        readOnly={sending.isBusy}
        onInput={(event) => setDraft(draftOf(event.currentTarget.value))}
        onKeyDown={sendByKey}
      />
      <button
        type="submit"
        class="primary"
        title="Ctrl+Enter"
        disabled={isEmpty || sending.isBusy}
        onMouseDown={keepFocus}
      >
        {sending.isBusy ? "Sending…" : "Send"}
      </button>
    </form>
  );
}
