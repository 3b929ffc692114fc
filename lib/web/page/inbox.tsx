/** What has stopped a session, with the ways on; and the messages that wait, to read, send again or drop. */
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { BUDGET } from "../../protocol/allowance.ts";
import type { InboxAction, InboxContents } from "../../client/session.ts";
import type { InboxSummary, Message, SessionInfo } from "../../protocol/session_info.ts";
import { oneLine } from "../../turns/request_text.ts";
import { call, pathOf, useAction, useFetched } from "./api.tsx";
import { Disclosure } from "./disclosure.tsx";
import { linkTo } from "./place.tsx";
import { SteadyButton } from "./steady.tsx";
import { Badge, Block, ErrorNote, visible } from "./text.tsx";

const MAX_LISTED = 50;

interface Steering {
  readonly messages: readonly Message[];
  readonly error?: string;
  button(label: string, action: InboxAction, style?: string): ComponentChildren;
}

function useInbox(name: string, summary: InboxSummary | undefined): Steering {
  const path = pathOf("sessions", name, "inbox");
  const { value } = useFetched<InboxContents>(path, JSON.stringify(summary));
  const { run, isBusy, error } = useAction(name);
  return {
    messages: value?.messages ?? [],
    error,
    button: (label, action, style) => (
      <SteadyButton
        class={style}
        meaning={summary?.failed?.id}
        disabled={isBusy}
        onPress={() => run(() => call(path, action))}
      >
        {label}
      </SteadyButton>
    ),
  };
}

/** Whether the session's work is stopped by a failed turn, a usage limit or its budget. */
export function isStopped({ state, agent, inbox }: SessionInfo): boolean {
  return state === "running" &&
    (agent?.state === "limited" || agent?.need === "budget" || inbox?.failed !== undefined);
}

/** The card of such a session, with the ways on. */
export function StopCard({ session }: { session: SessionInfo }): ComponentChildren {
  if (session.agent?.state === "limited") return <LimitCard session={session} />;
  if (session.agent?.need === "budget") return <BudgetCard session={session} />;
  return session.inbox?.failed && <FailureCard session={session} />;
}

function LimitCard(
  { session: { name, agent, inbox } }: { session: SessionInfo },
): ComponentChildren {
  const { run, isBusy, error } = useAction(name);
  const post = (verb: string, body: object): void =>
    run(() => call(pathOf("sessions", name, verb), body));
  const resetAt = agent?.limit?.resetAt;
  const failed = inbox?.failed;
  return (
    <article class="request" aria-label={`${name} waits at a usage limit`}>
      <header>
        <a href={linkTo("sessions", name)}>{name}</a> <Badge tone="attention">usage limit</Badge>
      </header>
      {failed && <Block value={failed.error} />}
      <p>
        It goes on by itself{" "}
        {resetAt ? `at ${new Date(resetAt).toLocaleString()}` : "when the limit ends"}. To go on
        sooner, fork it to another agent.
      </p>
      <div class="actions">
        {failed && (
          <SteadyButton
            disabled={isBusy}
            onPress={() => post("inbox", { type: "retry", id: failed.id })}
          >
            Try now
          </SteadyButton>
        )}
        <SteadyButton disabled={isBusy} onPress={() => post("cancel", {})}>
          Stop waiting
        </SteadyButton>
      </div>
      <ErrorNote error={error} />
    </article>
  );
}

function BudgetCard({ session: { name, agent } }: { session: SessionInfo }): ComponentChildren {
  const { run, isBusy, error } = useAction(name);
  const [budget, setBudget] = useState("");
  const raise = (): void =>
    run(() => call(pathOf("sessions", name, "allow"), { budget: budget.trim() }));
  return (
    <article class="request" aria-label={`${name} is over its budget`}>
      <header>
        <a href={linkTo("sessions", name)}>{name}</a> <Badge tone="attention">over budget</Badge>
      </header>
      <p>{visible(agent?.reason ?? "")}</p>
      <label>
        A new budget in all: dollars such as $10, or tokens such as 2M
        <input value={budget} onInput={(event) => setBudget(event.currentTarget.value)} />
      </label>
      <div class="actions">
        <SteadyButton
          class="primary"
          disabled={isBusy || !BUDGET.test(budget.trim())}
          onPress={raise}
        >
          Raise it
        </SteadyButton>
      </div>
      <ErrorNote error={error} />
    </article>
  );
}

function FailureCard({ session }: { session: SessionInfo }): ComponentChildren {
  const { name, inbox } = session;
  const { messages, error, button } = useInbox(name, inbox);
  const { failed, behindFailure = 0 } = inbox ?? {};
  if (!failed) return null;
  const prompt = messages.find(({ id }) => id === failed.id);
  const held = behindFailure === 1 ? "1 message waits" : `${behindFailure} messages wait`;
  return (
    <article class="request bad" aria-label={`${name} has failed`}>
      <header>
        <a href={linkTo("sessions", name)}>{name}</a> <Badge tone="bad">failed</Badge>
      </header>
      <Block value={failed.error} />
      {prompt && <p class="facts">The prompt was: {visible(oneLine(prompt.text))}</p>}
      {behindFailure > 0 && <p>{held} behind it, until you choose.</p>}
      <div class="actions">
        {prompt && button("Send it again", { type: "retry", id: failed.id }, "primary")}
        {button(behindFailure > 0 ? "Go on without it" : "Leave it", { type: "flush" })}
      </div>
      <ErrorNote error={error} />
    </article>
  );
}

/** The messages that have not reached the program. */
export function Waiting({ session }: { session: SessionInfo }): ComponentChildren {
  const { name, inbox } = session;
  const { messages, error, button } = useInbox(name, inbox);
  const waiting = messages.filter(({ state }) => state !== "failed");
  if (waiting.length === 0 && !inbox?.hold) return null;
  return (
    <section class="waiting" aria-label="Inbox">
      {waiting.slice(0, MAX_LISTED).map(({ id, state, text }) => (
        <div key={id} class="message">
          <Disclosure
            summary={
              <>
                <Badge tone={state === "queued" ? "quiet" : "attention"}>{state}</Badge>
                <span class="gist">{visible(oneLine(text))}</span>
              </>
            }
          >
            <Block value={text} />
          </Disclosure>
          {(state === "uncertain" || state === "stranded") &&
            button("Send again", { type: "retry", id })}
          {state !== "claimed" && button("Drop", { type: "drop", id })}
        </div>
      ))}
      {waiting.length > MAX_LISTED && <p class="facts">And {waiting.length - MAX_LISTED} more.</p>}
      {inbox?.hold && (
        <div class="actions">
          <span class="facts">The inbox is on hold.</span>
          {button("Release", { type: "auto" })}
        </div>
      )}
      <ErrorNote error={error} />
    </section>
  );
}
