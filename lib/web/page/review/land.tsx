/** Says what landing will do, step by step, does it, and offers what went wrong to the agent. */
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { SessionInfo } from "../../../protocol/session_info.ts";
import type { Landed, LandingPlan } from "../../../protocol/task_types.ts";
import { call, pathOf, useAction, useFetched } from "../api.tsx";
import { tellFailure, tellInPassing } from "../notices.tsx";
import { SteadyButton } from "../steady.tsx";
import { Block, ErrorNote, visible } from "../text.tsx";
import { newId } from "./use_review.tsx";

const WAYS = {
  merge: "Merge its commits",
  squash: "Squash into one commit",
  pr: "Open a pull request",
};
type Way = keyof typeof WAYS;

interface Props {
  readonly session: SessionInfo;
  /** How many comments have not been sent. */
  readonly unsent: number;
  finish(): void;
}

/** What the server adds to the error of a landing. */
interface Problem {
  readonly output?: string;
  readonly prompt?: string;
}

export function LandPanel({ session, unsent, finish }: Props): ComponentChildren {
  const { name, since } = session;
  const { value: plan, error } = useFetched<LandingPlan>(pathOf("sessions", name, "land"), since);
  const landing = useAction(name);
  const handing = useAction(name);
  const [way, setWay] = useState<Way>("merge");
  const [keep, setKeep] = useState(false);
  const [typed, setTyped] = useState<{ message?: string; check?: string }>({});
  const [problem, setProblem] = useState<Problem & { id: string }>();
  if (!plan) return error ? <ErrorNote error={error} /> : <p class="facts">Looking…</p>;
  const { message = "", check = plan.check ?? "" } = typed;

  const land = (): void =>
    landing.run(async () => {
      setProblem(undefined);
      const body = {
        ...{ into: plan.into, squash: way === "squash", pr: way === "pr", keep, check },
        message: message.trim() ? message : undefined,
      };
      const { summary, kept } = await call<Landed & { summary: string }>(
        pathOf("sessions", name, "land"),
        body,
      )
        .catch((error: Error) => {
          setProblem({ ...error.cause as Problem, id: newId() });
          throw error;
        });
      if (kept) tellFailure(name, `${summary}. Its worktree stays: ${kept.reason}.`);
      else tellInPassing(name, `${summary}.`);
      finish();
    });
  const handOver = (): void =>
    handing.run(async () => {
      await call(pathOf("sessions", name, "turns"), { id: problem!.id, text: problem!.prompt });
      tellInPassing(name, `Sent to ${name}.`);
      finish();
    });

  return (
    <section class="panel fields" aria-label="Land">
      <label>
        How
        <select value={way} onChange={(event) => setWay(event.currentTarget.value as Way)}>
          {Object.entries(WAYS).map(([id, label]) => <option key={id} value={id}>{label}</option>)}
        </select>
      </label>
      {(plan.uncommitted > 0 || way !== "merge") && (
        <label>
          Message
          <input
            value={message}
            placeholder={plan.subject}
            onInput={(event) => setTyped({ ...typed, message: event.currentTarget.value })}
          />
        </label>
      )}
      <label>
        Check
        <input
          value={check}
          placeholder="A command that must pass"
          autocapitalize="off"
          spellcheck={false}
          onInput={(event) => setTyped({ ...typed, check: event.currentTarget.value })}
        />
      </label>
      <label class="tick">
        <input type="checkbox" checked={keep} onChange={() => setKeep(!keep)} />{" "}
        Keep the agent and its worktree
      </label>
      <ol>{stepsOf(plan, way, check, keep).map((step) => <li key={step}>{visible(step)}</li>)}</ol>
      <p class="facts">A conflict or a failed check leaves everything as it was.</p>
      {unsent > 0 && <p class="note">You have comments that have not been sent.</p>}
      <ErrorNote error={handing.error ?? landing.error} />
      {problem?.output && <Block value={problem.output} isOutput />}
      {problem?.prompt && (
        <>
          <p class="facts">The agent would be told: {visible(problem.prompt)}</p>
          <SteadyButton disabled={handing.isBusy} onPress={handOver}>
            Hand it to the agent
          </SteadyButton>
        </>
      )}
      <SteadyButton
        class="primary"
        meaning={`${way} ${plan.into}`}
        disabled={landing.isBusy}
        onPress={land}
      >
        {landing.isBusy
          ? "Landing…"
          : way === "pr"
          ? "Push, and open the request"
          : `Land on ${visible(plan.into)}`}
      </SteadyButton>
    </section>
  );
}

function stepsOf(plan: LandingPlan, way: Way, check: string, keep: boolean): string[] {
  const { into, uncommitted, ahead, behind } = plan;
  const count = (number: number, thing: string): string =>
    `${number} ${thing}${number === 1 ? "" : "s"}`;
  const commits = count(ahead + Math.min(1, uncommitted), "commit");
  const ending = keep ? [] : ["Stop the agent, and remove its worktree. Its record stays."];
  if (ahead + uncommitted === 0) return [`Land nothing: ${into} has all its work.`, ...ending];
  const delivery = {
    merge: `Add ${commits} to ${into}.`,
    squash: `Add its work to ${into} as one commit.`,
    pr:
      `Push ${commits}, and open a pull request for ${into} that quotes your prompts and the replies.`,
  }[way];
  return [
    ...uncommitted > 0 ? [`Commit ${count(uncommitted, "changed file")}.`] : [],
    ...behind > 0 ? [`Merge in ${count(behind, "newer commit")} of ${into}.`] : [],
    check.trim() ? `Run this check on the result: ${check}` : "Run no check.",
    delivery,
    ...ending,
  ];
}
