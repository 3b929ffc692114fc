/** The one interface behind which each CLI's own account of its turns is read. */
import type { ToolEvent } from "../../protocol/agent_messages.ts";
import type { LaunchExtras } from "../launch_extras.ts";

/** One thing that a CLI says has happened. */
export type Signal =
  /** It took a prompt, in the conversation of this id. `joins` is one for the turn in progress. */
  | { type: "prompt"; text: string; conversation: string; joins?: boolean }
  /** More of the model's message of this id. */
  | { type: "text"; message: string; text: string }
  | ({ type: "tool"; name?: string } & Pick<ToolEvent, "id" | "status" | "input" | "output">)
  /** The turn is over unless the screen says otherwise: a user's hook may send the model on. */
  | { type: "stop" }
  /** The model has spoken, and the CLI never says more about a turn's end. */
  | { type: "answered" }
  | { type: "end"; result: "finished" | "cancelled" | "failed"; error?: string };

/** What the driver knows when it polls. */
export interface Moment {
  readonly pid: number;
  /** Whether the CLI has shown its input box. */
  readonly up: boolean;
  /** Whether a prompt may have just been sent, so that a new file is worth looking for. */
  readonly expecting: boolean;
}

/** A source is polled only while the child prints or a turn is open, so it costs nothing idle. */
export interface Evidence {
  readonly launch: LaunchExtras;
  /** Where it reads, for `agents explain`. */
  readonly origin: string;
  /** True while a prompt would go unnoticed. */
  readonly connecting?: boolean;
  poll(moment: Moment): Iterable<Signal>;
  close?(): void;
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

/** Whether a record with this ISO time was written before `since`, in an earlier run of the CLI. */
export function isOld(timestamp: string, since: number): boolean {
  return Date.parse(timestamp) < since;
}
