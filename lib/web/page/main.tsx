/// <reference lib="dom" />
/** The page: its frame, and which view each address shows. */
import { type ComponentChildren, render } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { FleetView } from "./fleet.tsx";
import { type Fleet, useFleet, waitingIn } from "./fleet_state.tsx";
import { Notices } from "./notices.tsx";
import { useNotifications } from "./notifications.tsx";
import { linkTo, usePlace } from "./place.tsx";
import { PushSwitch } from "./push.tsx";
import { RecapView } from "./recap.tsx";
import { RunView } from "./run.tsx";
import { SessionView } from "./session.tsx";
import { SignIn } from "./sign_in.tsx";
import { StartView } from "./start.tsx";
import { Badge, visible } from "./text.tsx";
import { firstTokenTried, useToken } from "./token.tsx";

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
            <span role="status">
              {fleet.isLost
                ? <Badge tone="bad">Connection lost</Badge>
                : waiting.length > 0 && <Badge tone="attention">{waiting.length} waiting</Badge>}
            </span>
          </a>
          {fleet.isLost && (
            <span class="facts for-desks">
              Trying again. Is <code>relaykit web</code> running?
            </span>
          )}
          <a class="button" href={linkTo("recap")}>Recap</a>
          <a class="button" href={linkTo("new")}>New agent</a>
        </nav>
        <Notices />
      </header>
      <main ref={main} tabIndex={-1}>
        {fleet.isLoaded ? <View place={place} fleet={fleet} /> : <h1>Connecting…</h1>}
        <div hidden={!fleet.isLoaded || !!view}>
          <PushSwitch />
        </div>
      </main>
    </>
  );
}

function View({ place, fleet }: { place: string[]; fleet: Fleet }): ComponentChildren {
  const [view, name, tab] = place;
  if (view === "new") return <StartView fleet={fleet} />;
  if (view === "recap") return <RecapView age={name} fleet={fleet} />;
  if (view === "search") return <RecapView text={name} fleet={fleet} />;
  if (view === "runs" && name) return <RunView key={name} id={name} fleet={fleet} />;
  if (view === "sessions" && name) return <SessionView key={name} {...{ name, tab, fleet }} />;
  return <FleetView fleet={fleet} />;
}

await firstTokenTried;
render(<Page />, document.body.appendChild(document.createElement("div")));
