/**
 * Which conversation an agent step starts in.
 *
 * Where its CLI can, a step that continues another works in a fork of the conversation. Each step so
 * leaves its own as it was when it ended, and a later run can go on from exactly that point.
 */
import type { Profile } from "../../agent/profiles/profile.ts";
import { Failure } from "../../failure.ts";
import { Refusal } from "../file/fault.ts";
import type { AgentStep } from "../file/spec.ts";
import { conversationStarter } from "../journal/run_state.ts";
import type { StepState } from "../journal/step_state.ts";
import { StoredRun } from "../journal/stored_run.ts";
import type { Attempt } from "./execution.ts";
import { sessionsOf } from "./live_session.ts";
import { asText, readValue } from "./values.ts";

/** At most one of these. With none, the conversation is new. */
export interface Opening {
  /** The id of the conversation to go on in. */
  conversation?: string;
  /** The id of the conversation to start in a copy of. */
  fork?: string;
  /** What was said before, to put in front of the prompt. */
  account?: string;
}

export async function openingOf(
  attempt: Attempt,
  step: AgentStep,
  profile: Profile,
): Promise<Opening> {
  const { run, state } = attempt;
  const starter = conversationStarter(run.state, state);
  const { resume } = starter.step as AgentStep;
  const warn = (message: string): void =>
    attempt.report({ type: "warning", step: step.id, message });
  if (step.continue === undefined) {
    if (resume !== undefined && run.state.from) {
      warn(
        `the conversation ${resume} is yours, so it is not forked, and has all that earlier runs said`,
      );
    }
    return { conversation: resume };
  }
  const id = starter.conversation ?? resume;
  if (id === undefined) {
    // There is none yet after only skipped steps.
    if (starter.phase.is !== "succeeded") return {};
    throw new Failure(`the CLI of step "${starter.step.id}" did not say which conversation it had`);
  }
  // Whoever names a conversation of their own wants to find the flow's turns in it.
  if (resume !== undefined) return { conversation: id };

  const earlier = stepsInConversation(run, starter);
  const last = earlier.at(-1);
  const isAsItWas = !last?.reusedFrom || isUnchangedSince(run, last, id);
  if (isAsItWas && profile.fork) return { fork: id };
  if (!last?.reusedFrom || (isAsItWas && !run.state.from)) return { conversation: id };
  warn(
    `${profile.name} cannot fork the conversation as it was after "${last.step.id}", so the agent ` +
      "starts a new one, and is told the earlier prompts and replies",
  );
  return { account: await accountOf(run, earlier) };
}

/** The steps that have had a turn in the conversation that `starter` began, in that order. */
function stepsInConversation(run: StoredRun, starter: StepState): StepState[] {
  const lastSeqOf = ({ history }: StepState): number =>
    history.findLast(({ seq }) => run.resultAt(seq).conversation !== undefined)?.seq ?? 0;
  return run.state.steps.values()
    .filter((each) =>
      each.step.type === "agent" && conversationStarter(run.state, each) === starter
    )
    .map((each) => ({ each, seq: lastSeqOf(each) }))
    .filter(({ seq }) => seq > 0).toArray()
    .sort((a, b) => a.seq - b.seq).map(({ each }) => each);
}

/** Whether, in the run that `reused` comes from, no later step went on in the conversation `id`. */
function isUnchangedSince(run: StoredRun, reused: StepState, id: string): boolean {
  try {
    using origin = StoredRun.read(run.dataDir, reused.reusedFrom!);
    const own = origin.state.steps.get(reused.step.id);
    if (!own) return false;
    const starter = conversationStarter(origin.state, own);
    return !origin.state.steps.values().some((other) =>
      (other.startSeq ?? 0) > own.resultSeq! &&
      conversationStarter(origin.state, other) === starter &&
      // An attempt that has not said where it worked may have worked there.
      other.history.every(({ seq }) => (origin.resultAt(seq).conversation ?? id) === id)
    );
  } catch (error) {
    if (error instanceof Refusal) return false; // That run has been pruned.
    throw error;
  }
}

/** Every prompt and reply of `steps`, whole. Behind a margin, none can pass for the new request. */
async function accountOf(run: StoredRun, steps: StepState[]): Promise<string> {
  const quoted = (text: string): string => text.trim().replace(/^/gm, "| ");
  const sections: string[] = [];
  for (const state of steps) {
    const session = await sessionsOf(run).find(`${state.reusedFrom ?? run.id}/${state.step.id}`);
    const turns = await session?.turns() ?? [{
      prompt: (state.step as AgentStep).instruction,
      reply: asText(readValue(run, state, { step: state.declared.step.id })),
    }];
    for (const { prompt, reply } of turns) {
      sections.push(`You were asked:\n${quoted(prompt)}\nYou replied:\n${quoted(reply)}`);
    }
  }
  const lead = "This goes on from an earlier conversation. The files are as it left them.";
  return [lead, ...sections, "That was only background. This is the new request:"].join("\n\n");
}
