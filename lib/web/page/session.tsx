/** One session: its state, its conversation, its changes and its terminal. */
import type { ComponentChildren } from "preact";
import { requestOf } from "../../client/requests.ts";
import type { SessionInfo } from "../../protocol/session_info.ts";
import { call, pathOf, useAction, useFetched } from "./api.tsx";
import { Conversation } from "./conversation.tsx";
import type { Fleet } from "./fleet_state.tsx";
import { StopCard, Waiting } from "./inbox.tsx";
import { linkTo } from "./place.tsx";
import { PromptBox } from "./prompt_box.tsx";
import { Requests } from "./requests.tsx";
import { ReviewView } from "./review/review.tsx";
import { SessionState } from "./states.tsx";
import { SteadyButton } from "./steady.tsx";
import { TerminalPane } from "./terminal.tsx";
import { ErrorNote, visible } from "./text.tsx";

const TABS = { conversation: "Conversation", changes: "Changes", terminal: "Terminal" };

interface Props {
  readonly name: string;
  readonly tab?: string;
  readonly fleet: Fleet;
}

export function SessionView({ name, tab, fleet }: Props): ComponentChildren {
  const listed = fleet.sessions.find((session) => session.name === name);
  // A flow's step leaves the list when it ends, and can still be read.
  const fetched = useFetched<SessionInfo>(pathOf("sessions", name), `${!listed} ${fleet.isLost}`);
  const session = listed ?? fetched.value;
  if (!session || session.state === "damaged") {
    const error = session?.error ?? fetched.error?.replace(/; GET .*/, "");
    return (
      <>
        <h1>{visible(name)}</h1>
        <ErrorNote error={error} />
        {error && <a href={linkTo()}>Back to the fleet</a>}
      </>
    );
  }

  const shown = !session.profile
    ? "terminal"
    : tab && Object.hasOwn(TABS, tab)
    ? tab
    : "conversation";
  const host = `${session.id} ${session.epoch}`;
  const request = requestOf(session);
  return (
    <>
      <Heading session={session} tab={shown} />
      {shown === "conversation" && (
        <Conversation key={host} session={session}>
          <Requests requests={request ? [request] : []} />
          <StopCard session={session} />
          <Obstacle session={session} />
          <Waiting session={session} />
        </Conversation>
      )}
      {shown === "changes" && (
        <ReviewView
          session={session}
          names={fleet.sessions.map(({ name }) => name)}
        />
      )}
      {shown === "terminal" && <TerminalPane key={host} session={session} />}
      {!session.profile && <Waiting session={session} />}
      {session.state !== "ended" && (shown === "conversation" || !session.profile) && (
        <PromptBox session={session} />
      )}
    </>
  );
}

function Heading({ session, tab }: { session: SessionInfo; tab: string }): ComponentChildren {
  const { name, state, step, directory, branch, profile, command } = session;
  const action = useAction(name);
  const post = (verb: string): void => action.run(() => call(pathOf("sessions", name, verb), {}));
  const stop = (): unknown => confirm(`Stop ${name} and all its processes?`) && post("stop");
  const [run] = name.split("/");
  return (
    <>
      <div class="pinned">
        <div class="heading">
          <h1>{name}</h1>
          <SessionState session={session} />
          {state === "running" && (
            <button type="button" disabled={action.isBusy} onClick={stop}>Stop</button>
          )}
          {state !== "running" && !step && (
            <SteadyButton
              disabled={action.isBusy}
              onPress={() => post("restart")}
            >
              Restart
            </SteadyButton>
          )}
        </div>
        {profile && (
          <nav class="tabs" aria-label="Session">
            {Object.entries(TABS).map(([id, label]) => (
              <a key={id} href={linkTo("sessions", name, id)} aria-current={id === tab && "page"}>
                {label}
              </a>
            ))}
          </nav>
        )}
        <ErrorNote error={action.error} />
      </div>
      <p class="facts">
        {visible([profile ?? command.join(" "), directory, branch].filter(Boolean).join(" · "))}
        {step && <a href={linkTo("runs", run)}>A step of {run}</a>}
      </p>
      <ErrorNote error={session.outcome?.error ?? session.inboxError} />
    </>
  );
}

/** What holds the session up, unless that has a card or a button of its own. */
function Obstacle({ session: { name, obstacle } }: { session: SessionInfo }): ComponentChildren {
  if (!obstacle || ["request", "failed", "limit", "budget", "hold"].includes(obstacle.kind)) {
    return null;
  }
  const remedies: Partial<Record<typeof obstacle.kind, ComponentChildren>> = {
    down: "Restart it to go on.",
    disk: "Free some space.",
  };
  return (
    <p class="note">
      Held up: {visible(obstacle.text)}.{" "}
      {remedies[obstacle.kind] ?? (
        <a href={linkTo("sessions", name, "terminal")}>See the terminal</a>
      )}
    </p>
  );
}
