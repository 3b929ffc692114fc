/** Reads one launch's evidence for the driver, and adds what is known of the CLI's tools. */
import { messageOf } from "../../failure.ts";
import type { Cli } from "../clis/cli.ts";
import { detailsOf, planOf } from "../tool_details.ts";
import type { Evidence, Moment, Signal, ToolSignal } from "./evidence.ts";

export class EvidenceReader {
  /** Why the evidence has been given up, if it has. The screen then takes over. */
  fault: string | undefined;

  constructor(
    readonly evidence: Evidence,
    private readonly cli: Cli,
    private readonly cwd: string,
  ) {}

  *poll(moment: Moment): Generator<Signal> {
    if (this.fault) return;
    try {
      for (const signal of this.evidence.poll(moment)) {
        yield signal.type === "tool" ? this.#explained(signal) : signal;
      }
    } catch (error) {
      this.fault = `lost: ${messageOf(error)}`;
      yield { type: "lost" };
    }
  }

  #explained(call: ToolSignal): ToolSignal {
    const { tools, questionTool } = this.cli;
    const { name = "", input } = call;
    if (name === questionTool?.name) return { ...call, questions: questionTool.parse(input) };
    if (!Object.hasOwn(tools, name)) return call;
    return {
      ...call,
      ...detailsOf(tools[name], input, this.cwd),
      plan: call.plan ?? planOf(tools[name], input),
    };
  }
}
