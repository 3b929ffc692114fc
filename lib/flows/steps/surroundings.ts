/** The directory and the variables with which a step's processes run. */
import { existsSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { Failure } from "../../failure.ts";
import { branchAt, checkoutOf } from "../../git/branch.ts";
import { addWorktree, resetWorktree } from "../../git/worktree.ts";
import { makePrivateDir } from "../../store/layout.ts";
import type { StoredRun } from "../journal/stored_run.ts";
import { conversationStarter } from "../journal/run_state.ts";
import { type Binding, fitsArgument, MAX_ARGUMENT_BYTES } from "../file/spec_values.ts";
import { nearestItem, outwards, type StepState } from "../journal/step_state.ts";
import type { Move } from "../journal/entries.ts";
import { STAND_IN } from "./rerun.ts";
import { asText, itemValue, reading, readValue } from "./values.ts";

/** What a step and the loops and groups around it have set. */
export interface Settings {
  /** The name of its worktree in the run. */
  worktree?: string;
  /** Each `cwd` from the outermost, to be resolved in turn. */
  cwds: string[];
  env: Record<string, string>;
  /** It says `worktree: false`, and so does not follow an agent into another directory either. */
  staysPut?: true;
}

/** Where an attempt's processes run. */
export interface Surroundings {
  cwd: string;
  /** Added to the runner's environment. */
  env: Record<string, string>;
}

/** The settings of `state`. A step that continues another runs where that one did. */
export function settingsOf(run: StoredRun, state: StepState): Settings {
  const starter = conversationStarter(run.state, state);
  const own = ownSettings(run, state);
  if (starter === state) return own;
  const first = ownSettings(run, starter);
  return { ...first, env: { ...first.env, ...own.env } };
}

function ownSettings(run: StoredRun, state: StepState): Settings {
  const settings: Settings = { cwds: [], env: {} };
  for (const each of outwards(state).toArray().reverse()) {
    const { step } = each;
    // A fan-out's settings are those of its items, which read them with the item at hand.
    if (step.forEach || step.type === "human") continue;
    const textOf = (field: string, value: string | Binding): string =>
      typeof value === "string"
        ? value
        : reading(field, () => asArgumentText(readValue(run, each, value)));
    if (step.worktree !== undefined) {
      settings.worktree = step.worktree === true ? step.id : step.worktree || undefined;
      settings.staysPut = step.worktree === false || undefined;
    }
    if (step.cwd !== undefined) settings.cwds.push(checkedDir(textOf("cwd", step.cwd)));
    for (const [name, value] of Object.entries(step.env ?? {})) {
      settings.env[name] = textOf(`env "${name}"`, value);
    }
  }
  return settings;
}

/** As in a shell's `$(...)`, the line break that ends a command's output is left out. */
function asArgumentText(value: unknown): string {
  const text = asText(value).replace(/\r?\n$/, "");
  if (text.includes("\0")) throw new Failure("the value holds a NUL character");
  if (fitsArgument(text)) return text;
  throw new Failure(`the value is over ${MAX_ARGUMENT_BYTES} bytes; pass it as an "input"`);
}

/** An empty value would run the step in the run's own directory, which nobody asked for. */
function checkedDir(cwd: string): string {
  if (cwd.trim() === "") throw new Failure("cwd: the value is empty");
  return cwd;
}

/** Makes the step's worktree if it has one, and gives where and with what the attempt runs. */
export async function prepareSurroundings(
  { run, state, adopted }: { run: StoredRun; state: StepState; adopted: boolean },
  warn: (message: string) => void,
): Promise<Surroundings> {
  const { worktree, cwds, env, staysPut } = settingsOf(run, state);
  let root = run.state.cwd;
  let branch = "";
  if (worktree !== undefined) {
    branch = `relaykit/${run.id}/${worktree}`;
    const path = run.worktreePath(worktree);
    const { cwd, head, warning } = await addWorktree({ from: root, path, branch, mayRetry: true });
    if (warning) warn(warning);
    root = cwd;
    if (!adopted) await resetIfLost(run, state, { path, branch, head });
  }
  const planned = resolve(root, ...cwds);
  const cwd = afterMoves(inRerun(run, planned), staysPut ? [] : state.moves);
  if (cwd !== planned) branch = branchAt(cwd) ?? "";
  if (!adopted && !statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Failure(`cannot run in ${cwd}: there is no such directory`);
  }
  return { cwd, env: { ...env, ...placeVariables(run, state), FLOWS_BRANCH: branch } };
}

/** A directory of the checkout that a human step asks about. */
export function directoryAround(run: StoredRun, state: StepState): string {
  const { worktree, cwds } = settingsOf(run, state);
  if (worktree !== undefined) return run.worktreePath(worktree);
  return inRerun(run, resolve(run.state.cwd, ...cwds));
}

/** A run that starts from earlier files leaves the user's checkout alone, and works in a worktree. */
function inRerun(run: StoredRun, cwd: string): string {
  const { restore } = run.state.from ?? {};
  if (restore?.worktree !== STAND_IN || checkoutOf(cwd) !== restore.checkout) return cwd;
  return join(run.worktreePath(STAND_IN), relative(restore.checkout, cwd));
}

/** Where the work that was meant for `cwd` lies, after earlier agents have gone elsewhere to do it. */
function afterMoves(cwd: string, moves: readonly Move[]): string {
  const applying = moves.filter(({ from, to }) =>
    from === cwd || (checkoutOf(from) === checkoutOf(cwd) && checkoutOf(to) !== checkoutOf(cwd))
  );
  const places = new Set(applying.map(({ from, to }) =>
    // An agent that starts below the top of a checkout may go to the top of its new worktree.
    from === cwd ? to : join(checkoutOf(to) ?? to, relative(checkoutOf(from) ?? from, cwd))
  ));
  if (places.size > 1) {
    throw new Failure(
      `the agents before it worked in ${[...places].join(" and ")}; ` +
        'give it "worktree: false" to run where the flow does',
    );
  }
  const [place] = places;
  return place ? afterMoves(place, moves.filter((move) => !applying.includes(move))) : cwd;
}

/** With `recoveryMode: reset`, takes the step's own worktree back to where its work began. */
async function resetIfLost(
  run: StoredRun,
  state: StepState,
  { path, branch, head }: { path: string; branch: string; head: string },
): Promise<void> {
  const { step } = state;
  if (step.type !== "agent" || step.recoveryMode !== "reset" || step.worktree !== true) return;
  const startFile = join(run.stepDir(step.id), "start-commit");
  if (!existsSync(startFile)) {
    makePrivateDir(run.stepDir(step.id));
    Deno.writeTextFileSync(startFile, head, { mode: 0o600 });
  } else if (run.resultOf(state)?.completionReason === "unknown") {
    await resetWorktree(path, branch, Deno.readTextFileSync(startFile));
  }
}

/** The variables that say where in the run a process is. Those of an outer run are emptied. */
function placeVariables(run: StoredRun, state: StepState): Record<string, string> {
  const item = nearestItem(state);
  const itemText = item ? asText(itemValue(run, item)) : "";
  const inLoop = outwards(state).find(({ round }) => round.owner?.step.type === "loop");
  return {
    FLOWS_RUN_ID: run.id,
    FLOWS_STEP_ID: state.step.id,
    FLOWS_ATTEMPT: String(state.attempt),
    FLOWS_ROUND: inLoop ? String(inLoop.round.number) : "",
    FLOWS_ITEM: checkedItem(state, itemText),
    FLOWS_ITEM_NUMBER: item ? String(item.index! + 1) : "",
  };
}

/** An item that no variable can hold is still among the inputs. A command must not miss it. */
function checkedItem({ step }: StepState, text: string): string {
  if (fitsArgument(text) && !text.includes("\0")) return text;
  if (step.type !== "deterministic") return "";
  if (step.command.includes("FLOWS_INPUT_FILE") && !/FLOWS_ITEM\b/.test(step.command)) return "";
  throw new Failure(
    'the item does not fit in FLOWS_ITEM; have the command read "$FLOWS_INPUT_FILE"',
  );
}
