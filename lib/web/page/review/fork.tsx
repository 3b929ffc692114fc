/** Says what a fork will have, and starts it. */
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { SessionInfo } from "../../../protocol/session_info.ts";
import type { Agents } from "../../schemas.ts";
import { call, pathOf, useAction, useFetched } from "../api.tsx";
import { tellFailure, tellInPassing } from "../notices.tsx";
import { linkTo } from "../place.tsx";
import { SteadyButton } from "../steady.tsx";
import { ErrorNote } from "../text.tsx";

interface Props {
  readonly session: SessionInfo;
  readonly turn?: number;
  /** The names that sessions have. */
  readonly names: readonly string[];
}

interface Started {
  readonly session: SessionInfo;
  readonly summary: string;
  readonly notes: readonly string[];
}

/** The fork always gets a name from here, so that a second try after a lost reply starts no second one. */
function freeName(source: string, names: readonly string[]): string {
  for (let number = 1;; number++) {
    const name = `${source.replace("/", "-").slice(0, 24)}-fork${number > 1 ? `-${number}` : ""}`;
    if (!names.includes(name)) return name;
  }
}

export function ForkPanel({ session, turn, names }: Props): ComponentChildren {
  const action = useAction(session.name);
  const installed = useFetched<Agents>(pathOf("agents")).value?.agents ?? [];
  const [name, setName] = useState(() => freeName(session.name, names));
  const [agent, setAgent] = useState(session.profile!);
  const [prompt, setPrompt] = useState("");
  const isSame = agent === session.profile;
  const moment = turn
    ? `they were after turn ${turn}`
    : session.agent?.turn
    ? "they were before this turn"
    : "they are now";

  const fork = (): void =>
    action.run(async () => {
      const here = location.hash;
      const body = {
        name,
        turn,
        agent: isSame ? undefined : agent,
        prompt: prompt.trim() ? prompt : undefined,
      };
      const { session: forked, summary, notes } = await call<Started>(
        pathOf("sessions", session.name, "fork"),
        body,
      );
      if (notes.length > 0) tellFailure(name, `${summary}. Note: ${notes.join("; ")}`);
      else tellInPassing(name, `${summary}.`);
      if (location.hash === here) location.hash = linkTo("sessions", forked.name);
    });
  return (
    <section class="panel fields" aria-label="Fork">
      <p>
        This starts another agent in a new worktree, with the files as {moment}. {session.name}{" "}
        is left as it is.
      </p>
      <p class="facts">
        {agent === "pattern"
          ? "It gets none of the conversation."
          : isSame
          ? "It gets the CLI's own copy of the conversation if the CLI can make one, and otherwise a written account."
          : `${agent} gets a written account of the conversation, with your prompts and the replies.`}
      </p>
      <label>
        Name
        <input
          value={name}
          autocapitalize="off"
          onInput={(event) => setName(event.currentTarget.value)}
        />
      </label>
      <label>
        Agent
        <select value={agent} onChange={(event) => setAgent(event.currentTarget.value)}>
          {[...new Set([session.profile!, ...installed])].map((each) => (
            <option key={each}>{each}</option>
          ))}
        </select>
      </label>
      <label>
        What it is to do next
        <textarea value={prompt} onInput={(event) => setPrompt(event.currentTarget.value)} />
      </label>
      <ErrorNote error={action.error} />
      <SteadyButton class="primary" disabled={action.isBusy || name === ""} onPress={fork}>
        {action.isBusy ? "Starting…" : "Start the fork"}
      </SteadyButton>
    </section>
  );
}
