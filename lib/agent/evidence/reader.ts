/** Reads one launch's evidence for the driver, and adds what is known of the CLI's tools. */
import { messageOf } from "../../failure.ts";
import type { Cli } from "../clis/cli.ts";
import { detailsOf, planOf } from "./tool_details.ts";
import type { Evidence, PollContext, Signal, ToolSignal } from "./evidence.ts";

export class EvidenceReader {
  /** Why the evidence has been given up, if it has. The screen then takes over. */
  fault: string | undefined;
  readonly #counts = new Map<string, string>();

  constructor(
    readonly evidence: Evidence,
    private readonly cli: Cli,
    private readonly directory: () => string,
  ) {}

  *poll(context: PollContext): Generator<Signal> {
    if (this.fault) return;
    try {
      for (const signal of this.evidence.poll(context)) {
        if (signal.type === "tool") yield this.#explained(signal);
        else if (signal.type !== "tokens" || this.#isNews(signal)) yield signal;
      }
    } catch (error) {
      this.fault = `lost: ${messageOf(error)}`;
      yield { type: "lost" };
    }
  }

  /** CLIs write the tokens of a model call again with each of its parts. */
  #isNews(tokens: Extract<Signal, { type: "tokens" }>): boolean {
    const counts = `${tokens.input} ${tokens.cached} ${tokens.output}`;
    const isNews = this.#counts.get(tokens.id) !== counts;
    this.#counts.set(tokens.id, counts);
    return isNews;
  }

  #explained(call: ToolSignal): ToolSignal {
    const { tools, questionTool } = this.cli;
    const { name = "", input } = call;
    if (name === questionTool?.name) return { ...call, questions: questionTool.parse(input) };
    if (!Object.hasOwn(tools, name)) return call;
    return {
      ...call,
      ...detailsOf(tools[name], input, this.directory()),
      plan: call.plan ?? planOf(tools[name], input),
    };
  }
}
