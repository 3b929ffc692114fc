/// <reference lib="dom" />
/** The page: its frame, and which view each address shows. */
import { type ComponentChildren, render } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { FleetView } from "./fleet.tsx";
import { type Fleet, useFleet, waitingIn } from "./fleet_state.tsx";
import { NotifyButton, useNotifications } from "./notifications.tsx";
import { linkTo, usePlace } from "./place.tsx";
import { RunView } from "./run.tsx";
import { SessionView } from "./session.tsx";
import { SignIn } from "./sign_in.tsx";
import { StartView } from "./start.tsx";
import { visible } from "./text.tsx";
import { useToken } from "./token.tsx";

function Page(): ComponentChildren {
  const token = useToken();
  return token ? <SignedIn key={token} /> : <SignIn />;
}

function SignedIn(): ComponentChildren {
  const fleet = useFleet();
  const place = usePlace();
  const [view, name] = place;
  const waiting = waitingIn(fleet);
  useNotifications(waiting, fleet.isLoaded);

  const count = waiting.length > 0 ? `(${waiting.length}) ` : "";
  const title = `${count}${name ? `${visible(name)} · ` : ""}relaykit`;
  useEffect(() => void (document.title = title), [title]);

  // After a move, the keyboard and a screen reader start at the new view, as after a real link.
  const main = useRef<HTMLElement>(null);
  const shown = useRef(`${view}/${name}`);
  useEffect(() => {
    if (shown.current === `${view}/${name}`) return;
    shown.current = `${view}/${name}`;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [view, name]);

  return (
    <>
      <header class="top">
        <nav aria-label="Main">
          <a class="brand" href={linkTo()}>
            relaykit
            {waiting.length > 0 && <span class="badge attention">{waiting.length} waiting</span>}
          </a>
          <NotifyButton />
          <a class="button" href={linkTo("new")}>New agent</a>
        </nav>
        <div role="status">
          {fleet.isLost && (
            <p class="lost">
              Connection lost; trying again. Is <code>relaykit web</code> running?
            </p>
          )}
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        {fleet.isLoaded ? <View place={place} fleet={fleet} /> : <h1>Connecting…</h1>}
      </main>
    </>
  );
}

function View({ place, fleet }: { place: string[]; fleet: Fleet }): ComponentChildren {
  const [view, name, tab] = place;
  if (view === "new") return <StartView fleet={fleet} />;
  if (view === "runs" && name) return <RunView key={name} id={name} fleet={fleet} />;
  if (view === "sessions" && name) return <SessionView key={name} {...{ name, tab, fleet }} />;
  return <FleetView fleet={fleet} />;
}

render(<Page />, document.body.appendChild(document.createElement("div")));
