/** Answers, through the gate, the requests that the session's rules allow. */
import { messageOf } from "../failure.ts";
import type { AgentEvent, AgentStatus, DialogRequest } from "../protocol/agent_messages.ts";
import { allRules, hasRules, type Rules } from "../protocol/allowance.ts";
import type { HostSpec } from "../protocol/host_spec.ts";
import type { judge, Judgement } from "../rules/judge.ts";
import { configDir, dataDirOf } from "../store/layout.ts";
import { readSettings } from "../store/settings.ts";
import { taskInfo } from "../tasks/task.ts";
import { pause } from "../wait.ts";
import type { AnswerGate } from "./answer_gate.ts";
import type { Reporter } from "./reporter.ts";

/** The driver refuses an answer while it presses other keys, which takes a moment. */
const TRIES = 20, RETRY_MS = 100;
/** A dialog that comes back this often for one call is not taking the answer. */
const MAX_ANSWERS_TO_CALL = 3;

export interface RuleAnswersOptions {
  readonly spec: HostSpec;
  readonly reporter: Reporter;
  readonly gate: AnswerGate;
  warn(message: string): void;
}

export class RuleAnswers {
  #rules: Rules = {};
  /** Loaded with the first rule, since it brings a shell's parser with it. */
  #judge: typeof judge | undefined;
  /** The request that a rule is answering. Nobody is needed for it. */
  #inHand: string | undefined;

  constructor(private readonly options: RuleAnswersOptions) {}

  /** Reads the rules of the session and of the settings. Later changes to that file do not count. */
  async load(): Promise<void> {
    const { spec: { agent, cwd, dir, name }, warn } = this.options;
    await this.add(agent ?? {});
    try {
      const settings = await readSettings();
      if (!hasRules(settings) && !settings.projects) return;
      const { rulesFromSettings } = await import("../rules/settings_rules.ts");
      const source = taskInfo(dataDirOf(dir, name), cwd)?.from;
      await this.add(
        allRules(...rulesFromSettings(settings, source ? [cwd, source] : [cwd], warn)),
      );
    } catch (error) {
      warn(`no rule of the settings applies: ${messageOf(error)}`);
    }
  }

  /** Adds rules, and applies them to the open request too. Throws if any is faulty. */
  async add(rules: Rules): Promise<void> {
    if (!hasRules(rules)) return;
    const { checkRules, judge } = await import("../rules/judge.ts");
    checkRules(rules);
    this.#rules = allRules(this.#rules, rules);
    this.#judge = judge;
    const { request } = this.options.reporter.turns;
    if (request && !request.verdict) this.#consider(request);
  }

  /** `event` as it is to be logged. A request says which rule answers it, or why none does. */
  see(event: AgentEvent): AgentEvent {
    if (event.type !== "request") return event;
    const judgement = this.#consider(event);
    if (!judgement) return event;
    return "rule" in judgement ? { ...event, rule: judgement.rule } : { ...event, ...judgement };
  }

  complete(status: AgentStatus): AgentStatus {
    const isInHand = this.#inHand && this.#inHand === this.options.reporter.turns.request?.request;
    if (!isInHand || (status.need !== "approval" && status.need !== "dialog")) return status;
    return { ...status, state: "working", need: undefined, reason: undefined };
  }

  #consider(request: Omit<DialogRequest, "type">): Judgement | undefined {
    const { spec: { dir, name }, reporter: { turns } } = this.options;
    const turn = turns.open.at(-1);
    if (!this.#judge || !turn || this.#inHand === request.request) return undefined;
    const answered = turn.requests.filter(({ tool, rule }) => rule && tool === request.tool);
    if (answered.length >= MAX_ANSWERS_TO_CALL) return { unmatched: "the agent keeps asking" };
    const guarded = [configDir() ?? [], dataDirOf(dir, name)].flat();
    const place = { directory: turns.directory, guarded };
    const judgement = this.#judge(request, turn, this.#rules, place);
    if ("rule" in judgement) this.#answer(request.request, judgement.option, judgement.rule);
    return judgement;
  }

  async #answer(id: string, option: string, rule: string): Promise<void> {
    const { reporter, gate } = this.options;
    this.#inHand = id;
    for (let tries = 0; tries < TRIES; tries++) {
      // The first wait lets the driver finish the look in which it saw the dialog.
      await pause(tries === 0 ? 0 : RETRY_MS);
      const { request } = reporter.turns;
      if (request?.request !== id || request.verdict) return;
      if (!gate.pass({ type: "answer", request: id, option }, { kind: "rule", name: rule })) return;
    }
    this.#inHand = undefined;
    reporter.statusChanged();
  }
}
