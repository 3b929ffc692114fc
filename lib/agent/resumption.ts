/** Decides whether a launch of an agent brings its conversation back, and notices when that fails. */
import { Failure } from "../failure.ts";
import type { AgentPort } from "./agent.ts";
import { BUILT_IN } from "./clis/built_in.ts";
import type { Profile } from "./profile.ts";
import { screenLines } from "./view.ts";

const NEW_CONVERSATION =
  "the agent was restarted in a new conversation, and does not remember the last";

export class Resumption {
  /** The conversation that the latest launch was to bring back, if any. */
  conversation: string | undefined;
  /** What to tell of a launch that had to do without the conversation. */
  notice: string | undefined;
  #isLost = false;

  constructor(private readonly port: AgentPort, private readonly profile: Profile) {}

  /** A child is about to start. `known` is the CLI's id for the conversation so far. */
  beginLaunch(isRestart: boolean, known: string | undefined): void {
    const shouldResume = isRestart && !!this.profile.resume;
    this.conversation = shouldResume && !this.#isLost ? this.#unlessGone(known) : undefined;
    this.#isLost = false;
    const forgets = shouldResume && this.port.hasHadTurns() && !this.conversation;
    this.notice = forgets ? NEW_CONVERSATION : undefined;
  }

  /** Looks for the conversation where the CLI itself would not say that it is gone. */
  #unlessGone(conversation: string | undefined): string | undefined {
    if (conversation === undefined) return undefined;
    const { evidence = "", env } = this.profile;
    const place = { cwd: this.port.cwd, env: { ...this.port.env, ...env } };
    const isThere = BUILT_IN.get(evidence)?.hasConversation?.(conversation, place) ?? true;
    if (isThere) return conversation;
    // Whoever named the conversation counts on it.
    if (this.port.spec.conversation === undefined) return undefined;
    throw new Failure(`${this.profile.name} does not have the conversation ${conversation}`);
  }

  /** Whether the CLI says on its screen that it lacks the conversation. */
  isRefused(): boolean {
    const { noConversation } = this.profile.screen;
    if (this.conversation === undefined || !noConversation) return false;
    return noConversation.test(screenLines(this.port.screen).join("\n"));
  }

  /**
   * The child has ended before it came up. Other faults do that too, and must not cost the
   * conversation. Where the profile cannot tell them apart, the next launch is a fresh one, so that
   * restarts cannot loop.
   */
  noteFailedStart(): void {
    if (this.conversation === undefined) return;
    this.#isLost = !this.profile.screen.noConversation || this.isRefused();
  }
}
