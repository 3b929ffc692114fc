/** Decides what a launch of an agent brings back, and notices when its conversation is not found. */
import { existsSync } from "node:fs";
import { Failure } from "../../failure.ts";
import { amendLaunch } from "../../store/launch_file.ts";
import type { AgentPort } from "../agent.ts";
import { BUILT_IN } from "../clis/built_in.ts";
import { modeOf } from "../profiles/command.ts";
import { CLEARED } from "../machine/state.ts";
import type { Mode, Profile } from "../profiles/profile.ts";
import { screenLines } from "../screen/view.ts";

const NEW_CONVERSATION =
  "the agent was restarted in a new conversation, and does not remember the last";

const REJECTION = /\b(unknown|unexpected|unrecognized) (option|argument|flag)/i;

/** What one launch is to bring back. */
export interface LaunchPlan {
  readonly isRestart: boolean;
  /** The conversation to resume, or the one to copy. */
  readonly conversation?: string;
  readonly fork?: string;
  /** Whether relaykit knows which conversation is wanted, so that the user's choice is outdated. */
  readonly choosesConversation: boolean;
  /** The conversation that should have been resumed, but was not found. */
  readonly missing?: string;
  readonly mode?: Mode;
  /** Where the agent had moved to. */
  readonly directory?: string;
  /** Switches of the profile's that this version of the CLI has rejected. */
  readonly unknownSwitches?: readonly string[];
}

/** The settings that the agent changes as it runs. */
type Settings = Pick<AgentPort["spec"], "mode" | "directory">;

export class Resumption {
  /** The plan of the latest launch. */
  plan: LaunchPlan = { isRestart: false, choosesConversation: false };
  #settings: Settings;
  #wasNotFound = false;
  /** The last launch did not get as far as its arguments, so the next is the same again. */
  #repeats = false;
  readonly #unknownSwitches: string[] = [];

  constructor(private readonly port: AgentPort, private readonly profile: Profile) {
    this.#settings = { mode: port.spec.mode, directory: port.spec.directory };
  }

  /** A child is about to start. `current` is the CLI's id for the conversation so far. */
  beginLaunch(isRestart: boolean, current: string | undefined): LaunchPlan {
    if (this.#repeats) {
      this.#repeats = false;
      return this.plan;
    }
    const { mode, directory: moved } = this.#settings;
    const directory = moved !== undefined && existsSync(moved) ? moved : undefined;
    const known = isRestart && this.profile.resume ? current ?? this.plan.missing : undefined;
    const wanted = known === CLEARED ? undefined : known;
    const isFound = wanted !== undefined && !this.#wasNotFound && this.#exists(wanted, directory);
    this.#wasNotFound = false;
    return this.plan = {
      isRestart,
      conversation: isFound ? wanted : undefined,
      fork: known === undefined ? this.port.spec.fork : undefined,
      choosesConversation: known !== undefined,
      missing: isFound ? undefined : wanted,
      mode: mode === undefined ? undefined : modeOf(this.profile, mode),
      directory,
      unknownSwitches: this.#unknownSwitches,
    };
  }

  /** What to tell of a launch that has to do without the conversation. */
  get notice(): string | undefined {
    const { isRestart, choosesConversation, missing, fork } = this.plan;
    if (missing !== undefined) {
      const { name } = this.port;
      return `${this.profile.name} did not find the conversation ${missing}, so messages are held; ` +
        `bring it back and restart, or go on in a new conversation with 'relaykit inbox ${name} auto'`;
    }
    const neverKnown = isRestart && this.profile.resume && !choosesConversation && !fork;
    return neverKnown && this.port.hasHadTurns() ? NEW_CONVERSATION : undefined;
  }

  /** Keeps a setting that has changed for the next launch, by this host or a later one. */
  remember(change: Settings): void {
    const settings = { ...this.#settings, ...change };
    if (JSON.stringify(settings) === JSON.stringify(this.#settings)) return;
    this.#settings = settings;
    try {
      amendLaunch(this.port.dir, this.port.session, settings);
    } catch {
      // The disk is full, which the log reports. The agent must go on.
    }
  }

  /** Whether the child that has just gone would start without a switch, or without its conversation. */
  canStartOtherwise(): boolean {
    // Whoever named the conversation counts on it, and is better told that it is gone.
    const wasNamed = this.port.spec.conversation !== undefined;
    return this.#rejectedSwitch() !== undefined || (this.#lacksConversation() && !wasNamed);
  }

  #rejectedSwitch(): string | undefined {
    const complaints = screenLines(this.port.screen).filter((row) => REJECTION.test(row));
    return this.profile.arguments.ifKnown.find((name) =>
      !this.#unknownSwitches.includes(name) && complaints.some((row) => row.includes(name))
    );
  }

  #lacksConversation(): boolean {
    const { noConversation } = this.profile.screen;
    if (this.plan.conversation === undefined || !noConversation) return false;
    return noConversation.test(screenLines(this.port.screen).join("\n"));
  }

  /**
   * The child has ended before it came up. Other faults do that too, and must not cost the
   * conversation. Where the profile cannot tell them apart, the next launch is a fresh one, so that
   * restarts cannot loop.
   */
  noteFailedStart(): void {
    const rejected = this.#rejectedSwitch();
    this.#repeats = rejected !== undefined;
    if (rejected !== undefined) this.#unknownSwitches.push(rejected);
    else if (this.plan.conversation !== undefined) {
      this.#wasNotFound = !this.profile.screen.noConversation || this.#lacksConversation();
    }
  }

  /** Looks for the conversation where the CLI itself would not say that it is gone. */
  #exists(conversation: string, cwd = this.port.cwd): boolean {
    const { evidence = "", env } = this.profile;
    const place = { cwd, env: { ...this.port.env, ...env } };
    if (BUILT_IN.get(evidence)?.hasConversation?.(conversation, place) ?? true) return true;
    // Whoever named the conversation counts on it.
    if (this.port.spec.conversation === undefined) return false;
    throw new Failure(`${this.profile.name} does not have the conversation ${conversation}`);
  }
}
