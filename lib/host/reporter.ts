/** Tells others what the agent does: clients at once, and later readers by the log and the status. */
import { messageOf } from "../failure.ts";
import type { AgentEvent, AgentStatus } from "../protocol/agent_messages.ts";
import type { AgentPort } from "../agent/agent.ts";
import { writeAgentStatus } from "../store/agent_status.ts";
import { readHistory, TurnLog } from "../store/turn_log.ts";

const WAKE = "You were restarted in the middle of this request. Check what is already done, " +
  "then finish it:\n\n";

export class Reporter {
  /** The conversation that the log was carried on from. */
  readonly conversation: string | undefined;
  /** Whether the session asked for that conversation, although this is its first host. */
  readonly adopts: boolean;
  readonly hadTurns: boolean;
  readonly #port: Pick<AgentPort, "dir" | "emit">;
  readonly #log: TurnLog;
  readonly #turns: Set<string>;
  readonly #prompts = new Map<string, string>();
  #status = "";
  #statusFault: string | undefined;
  #submitted: string | undefined;
  #cutShort: string | undefined;

  constructor(port: Pick<AgentPort, "dir" | "session" | "spec" | "cwd" | "command" | "emit">) {
    const { dir, session, spec, cwd } = port;
    const past = readHistory(dir);
    const carryOn = !!past.header && (past.header.session === session || !!spec.resume);
    this.hadTurns = past.turns.size > 0;
    const { profile: name, promptPattern, model } = spec;
    const agent = { profile: name, promptPattern, model };
    this.#port = port;
    this.#log = new TurnLog(dir, { session, agent, command: [...port.command], cwd }, carryOn);
    this.#turns = new Set(carryOn ? past.turns : []);
    this.conversation = carryOn ? past.conversation : undefined;
    this.adopts = carryOn && !!spec.resume;
    if (past.header?.session === session) this.#cutShort = past.cutShort;
    for (const turn of carryOn ? past.open : []) {
      const ending = { result: "failed", error: "its host went away", interrupted: true } as const;
      this.#log.append({ type: "end", turn, reply: "", source: "screen", ...ending });
    }
  }

  /** Why a file is incomplete, if one is. */
  get fault(): string | undefined {
    return this.#log.fault ?? this.#statusFault;
  }

  whyNoPrompt(turn: string): string | undefined {
    if (this.#turns.has(turn)) return `there is already a turn "${turn}"; make up a new id`;
    return this.#prompts.size > 100 ? "100 prompts are waiting already" : undefined;
  }

  event(event: AgentEvent): void {
    if (event.type === "status") return this.status(event);
    if (event.type === "prompt") {
      this.#turns.add(event.turn);
      this.#prompts.set(event.turn, event.text);
    } else if (event.type === "turn" && event.state !== "queued") this.#submitted = event.turn;
    else if (event.type === "end") {
      const prompt = this.#prompts.get(event.turn);
      if (event.turn === this.#submitted) this.#cutShort = event.interrupted ? prompt : undefined;
      this.#prompts.delete(event.turn);
    }
    this.#log.append(event);
    this.#port.emit(event);
  }

  status(status: AgentStatus): void {
    const json = JSON.stringify(status);
    if (json === this.#status) return;
    this.#status = json;
    try {
      writeAgentStatus(this.#port.dir, status);
    } catch (error) {
      this.#statusFault = messageOf(error);
    }
    this.#port.emit(status);
  }

  /** The prompt that takes up an interrupted turn, once. One that was itself cut short gets none. */
  takeWake(): string | undefined {
    const prompt = this.#cutShort;
    this.#cutShort = undefined;
    return prompt === undefined || prompt.startsWith(WAKE) ? undefined : WAKE + prompt;
  }
}
