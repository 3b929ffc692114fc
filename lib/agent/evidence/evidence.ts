/** The one interface behind which each CLI's own account of its turns is read. */
import type { PlanEntry, ToolEvent, Usage, Verdict } from "../../protocol/agent_messages.ts";
import type { Limit, TurnEnd } from "../../protocol/turn_end.ts";
import type { LaunchExtras } from "../launch/extras.ts";
import type { Question } from "../requests/questions.ts";

/** A tool call, or news of one. The CLI gives its name and input, and the reader adds the rest. */
export interface ToolSignal extends Omit<ToolEvent, "turn" | "name"> {
  readonly name?: string;
  /** What a request about the call says on one line. */
  readonly summary?: string;
  /** With `failed`: whether it had been let run or was refused, if the CLI says. */
  readonly verdict?: Verdict;
  readonly questions?: readonly Question[];
  /** The plan that holds once the call has completed. */
  readonly plan?: PlanEntry[];
}

/** One thing that a CLI says has happened. */
export type Signal =
  /**
   * It took a prompt, in the conversation of this id. `joins` is one for the turn in progress, and
   * `automatic` one that the CLI gave itself.
   */
  | { type: "prompt"; text: string; conversation: string; joins?: boolean; automatic?: boolean }
  /** It has gone over to this conversation, as by `/clear` or `/resume`. */
  | { type: "conversation"; id: string }
  /** It works in this directory. */
  | { type: "directory"; path: string }
  /** What the model call of this id took, whoever made it. */
  | ({ type: "tokens"; id: string } & Usage)
  /** What was answered to the approval of this call. */
  | { type: "verdict"; call: string; verdict: Verdict }
  /** Words of the CLI's own. If it never takes the prompt that was just sent, they say why. */
  | { type: "complaint"; text?: string }
  /** More of the model's message of this id. */
  | { type: "text"; message: string; text: string }
  /** Every message of the turn so far, as the CLI keeps them. They replace what was streamed. */
  | { type: "messages"; texts: readonly string[] }
  | { type: "thought"; text: string }
  | ToolSignal
  /** One answer of the model's is complete. `stopReason` says why, if it did not end by choice. */
  | {
    type: "answer";
    model?: string;
    tokens?: number;
    contextSize?: number;
    stopReason?: TurnEnd["stopReason"];
  }
  /** In its turn it waits at this limit, or without one no longer does. */
  | { type: "limited"; limit?: Limit }
  /** The record can be read no further. */
  | { type: "lost" }
  /**
   * The model has stopped, but a hook or a report may send it on. The turn is over once the screen
   * has been idle for `graceMs` with no further signal. With `error`, it has then failed. With
   * `mayBeCancel` the record would be the same after a cancel, so the keys that were pressed decide.
   * `brokenOff` is a cancel or an error, and only the screen has that error's words.
   */
  | { type: "stop"; graceMs: number; error?: string; mayBeCancel?: boolean; brokenOff?: boolean }
  /** The model has stopped, but subagents are at work on this prompt, so the turn goes on. */
  | { type: "delegated" }
  /** With `subagentsGoOn`, a cancel has stopped the model alone. */
  | {
    type: "end";
    result: "finished" | "cancelled" | "failed";
    error?: string;
    limit?: Limit;
    subagentsGoOn?: boolean;
  };

/** How long a CLI may take to wake its model with the report of a subagent that has finished. */
export const REPORT_GRACE_MS = 3000;

/** What the driver knows when it polls. */
export interface PollContext {
  readonly pid: number;
  /** Whether the CLI has shown its input box. */
  readonly up: boolean;
  /** Whether a prompt may have just been sent, so that a new file is worth looking for. */
  readonly expecting: boolean;
  /** That prompt, as far as it is known, and when it was sent, in milliseconds since 1970. */
  readonly sent?: { readonly text: string; readonly at: number };
  /** The lines of the screen and of its history, for a CLI that names its session only there. */
  history(): string[];
}

/** A source is polled only while the child prints or a turn is open, so it costs nothing idle. */
export interface Evidence {
  readonly launch: LaunchExtras;
  /** Where it reads, for `agents explain`. */
  readonly origin: string;
  /** True while a prompt would go unnoticed, or would lack tools that are still starting. */
  readonly connecting?: boolean;
  poll(context: PollContext): Iterable<Signal>;
  /** A turn has ended, perhaps by a cancel that the CLI does not record. Later work is not its. */
  turnEnded?(): void;
  /** A command of the CLI's own, sent at `since`, is over. It may have changed the conversation. */
  commandRan?(since: number): void;
  close?(): void;
}

/** What a finish reason of the Chat Completions API means, which several CLIs pass on. */
export function stopReasonOf(finishReason: string | undefined): TurnEnd["stopReason"] {
  if (finishReason === "length") return "max_tokens";
  return /^content[-_]filter$/.test(finishReason ?? "") ? "refusal" : undefined;
}

/** A provider's message, out of the JSON in which CLIs pass it on. */
export function providerMessage(text: string): string {
  const quoted = /"message":\s*("(?:[^"\\]|\\.)+")/.exec(text)?.[1];
  try {
    return quoted ? JSON.parse(quoted) : text;
  } catch {
    return text;
  }
}

/** Whether a shell tool's `output` ends with a status other than 0, in Gemini CLI's words. */
export function endsInFailure(output: string | undefined): boolean {
  const status = output?.match(/^Exit Code: .*/gm)?.at(-1);
  return status !== undefined && /: -?[1-9]/.test(status);
}

/** Whether a record with this ISO time was written before `since`, in an earlier run of the CLI. */
export function isOld(timestamp: string, since: number): boolean {
  return Date.parse(timestamp) < since;
}
