/** The one way to reach a flow's run. The command line and the page stand on this. */
import type { StepAnswered, StepReply } from "../client/session.ts";
import type { Actor } from "../protocol/events.ts";
import type { Fault } from "./file/fault.ts";
import type { Decision } from "./journal/entries.ts";
import type { ReplayOptions } from "./views/replay.ts";
import type { OutputOptions } from "./views/step_output.ts";
import type {
  CheckedFlow,
  Comparison,
  JournalEvent,
  OutputChunk,
  RunEvent,
  RunStatus,
  RunSummary,
  StepDetail,
} from "./views/types.ts";

/** The runs of one data directory. */
export interface Runs {
  /** Reads a flow file whose steps would run in `cwd`. Nothing is run or written. */
  check(file: string, cwd?: string): Promise<CheckedFlow>;
  /** Checks a flow, and starts a run of it. The run outlives this process, unless it is attended. */
  start(spec: RunSpec): Promise<Run>;
  /** The run that has this id. Throws if there is none. */
  open(id: string): Promise<Run>;
  /** Every run, newest first. */
  list(): Promise<RunSummary[]>;
  /** That list now, and again whenever it changes. */
  watch(signal?: AbortSignal): AsyncIterable<RunSummary[]>;
}

/** One run of a flow. */
export interface Run {
  /** Its name. Each of its steps is known as `RUN/STEP`. */
  readonly id: string;
  /** Where it and each of its steps stand. */
  status(): Promise<RunStatus>;
  /** Its status now, and again whenever that changes. Throws once the run has been pruned. */
  watch(signal?: AbortSignal): AsyncIterable<RunStatus>;
  /** Its journal, in order. */
  events(options?: RunEventOptions): AsyncIterable<JournalEvent>;
  /** What a step is to do, and what came of each attempt. */
  step(id: string): Promise<StepDetail>;
  /** All that a command or a model call has printed. An agent step is a session, and has its log. */
  output(step: string, options?: OutputOptions): AsyncIterable<OutputChunk>;
  /** Answers a human step. The first answer counts, and any other throws. */
  answer(step: string, reply: StepReply): Promise<StepAnswered>;
  /** Ends all its processes, and closes its questions. It can be resumed. */
  cancel(): Promise<RunStatus>;
  /** Goes on from where it stopped, with the flow that it began with. */
  resume(options?: ResumeOptions): Promise<void>;
  /** Its status, once it has no runner. */
  wait(options?: WaitOptions): Promise<RunStatus>;
  /** This run and another, step by step. */
  compare(other: string): Promise<Comparison>;
}

/** Runs a run in this very process, and hears of all that it does. */
export interface Attendant {
  /** Hears each event of the run whose id is `run`. */
  report(event: RunEvent, run: string): void;
  /** Aborting it interrupts the run. A reason that is text is journaled as the signal's name. */
  readonly signal?: AbortSignal;
  /** Whether a person watches. If so, `notify` is called only if the run fails. */
  readonly isWatched?: boolean;
}

/** How a run is driven, by `start` and by `resume` alike. */
export interface DriveOptions {
  /** The most steps that run at once. By default, 4. */
  readonly capacity?: number;
  /** Fail at once whatever would wait for a person. */
  readonly nonInteractive?: boolean;
  /** Without one, the run gets a process of its own. */
  readonly attendant?: Attendant;
  /** Hears what is doubtful about the flow file, or about the run, before any step starts. */
  readonly onWarning?: (warning: Fault | string) => void;
}

/** What to run. */
export interface RunSpec extends DriveOptions {
  /** A flow file. */
  readonly file: string;
  /** Where its steps run. By default, this process's directory. */
  readonly cwd?: string;
  /** By default, one made from the time. */
  readonly id?: string;
  /** Values for the flow's `inputs`. */
  readonly inputs?: Readonly<Record<string, string>>;
  /** An earlier run, whose finished steps are taken over as far as their results still stand. */
  readonly reuse?: string;
  /** With `reuse`: run this step again, and what depends on it, on the files from before it. */
  readonly from?: string;
}

/** What a person allows and decides in resuming a run. */
export interface ResumeOptions extends DriveOptions {
  /** For each step that is parked, has failed or was declined: try it once more, or go on without. */
  readonly decisions?: Readonly<Record<string, Decision>>;
  /** Go on although a person could type into a step. */
  readonly allowHumanInfluenced?: boolean;
}

/** Which part of a journal to read. */
export interface RunEventOptions extends ReplayOptions {
  /** Go on with each new entry, for as long as the run has a runner. */
  readonly follow?: boolean;
  /** Aborting it ends the events. */
  readonly signal?: AbortSignal;
}

/** How to wait for a run. */
export interface WaitOptions extends Pick<Attendant, "isWatched"> {
  /** Aborting it throws its reason, and leaves the run running. */
  readonly signal?: AbortSignal;
}

/** Which runs to open, and as whom. */
export interface OpenRunsOptions {
  /** By default, the one that the command line uses. */
  readonly dataDir?: string;
  /** Who the journal names for answers and cancels. By default, a script. */
  readonly from?: Actor;
}
