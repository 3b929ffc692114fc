/** Tells others what the agent does: clients at once, and later readers by the log and the status. */
import { Failure, messageOf } from "../failure.ts";
import type { AgentEvent, AgentStatus } from "../wire/agent_messages.ts";
import type { AgentPort } from "./agent.ts";
import type { Profile } from "./profile.ts";
import { writeAgentStatus } from "./status.ts";
import { readHistory, TurnLog } from "./turn_log.ts";

const WAKE = "You were restarted in the middle of this request. Check what is already done, " +
  "then finish it:\n\n";

export class Reporter {
  /** The conversation that the log was carried on from. */
  readonly conversation: string | undefined;
  /** Whether the session asked for that conversation, although this is its first host. */
  readonly adopts: boolean;
  readonly #port: AgentPort;
  readonly #log: TurnLog;
  readonly #turns: Set<string>;
  readonly #prompts = new Map<string, string>();
  #status = "";
  #statusFault: string | undefined;
  #submitted: string | undefined;
  #cutShort: string | undefined;

  constructor(port: AgentPort, profile: Profile) {
    const { dir, session, spec, cwd } = port;
    const past = readHistory(dir);
    const carryOn = !!past.header && (past.header.session === session || !!spec.resume);
    if (carryOn && spec.resume && past.turns.size > 0 && !(profile.resume && past.conversation)) {
      const program = spec.profile ?? "a program that is known only by its prompt";
      throw new Failure(`${program} cannot bring that conversation back; start a new one`);
    }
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

  knows(turn: string): boolean {
    return this.#turns.has(turn);
  }

  event(event: AgentEvent): void {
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
