/** The calls of Qwen Code's subagents, which its stream leaves out. */
import { isDeepStrictEqual } from "node:util";
import type { ToolSignal } from "../../evidence/evidence.ts";
import type { Entry } from "./transcript.ts";

export class SubagentCalls {
  /** The model's own calls that are open, with their names. */
  readonly #own = new Map<string, string | undefined>();
  readonly #open = new Map<string, ToolSignal>();

  noteOwn({ id, name, status }: ToolSignal): void {
    if (status === "started") this.#own.set(id, name);
    else this.#own.delete(id);
  }

  /** While the model waits for a subagent, any other call in a response is the subagent's. */
  *started(calls: readonly ToolSignal[]): Generator<ToolSignal> {
    if (![...this.#own.values()].includes("agent")) return;
    for (const call of calls.filter(({ id }) => !this.#own.has(id))) {
      this.#open.set(call.id, call);
      yield call;
    }
  }

  /** The transcript has the end of such a call, but not its id or its output. */
  *ended({ name, input, succeeded }: Extract<Entry, { type: "called" }>): Generator<ToolSignal> {
    const call = this.#open.values()
      .find((call) => call.name === name && isDeepStrictEqual(call.input, input));
    if (!call) return;
    this.#open.delete(call.id);
    yield { type: "tool", id: call.id, status: succeeded ? "completed" : "failed" };
  }
}
