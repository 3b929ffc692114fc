/**
 * Types into an agent CLI that was started without its profile. Such a CLI reads keys long before it
 * will act on an Enter, so having been read does not make a message delivered.
 */
import type { Submission } from "../agent/agent.ts";
import { PROFILE_OF_PROGRAM } from "../agent/clis/catalogue.ts";
import { viewOf } from "../agent/screen/view.ts";
import { basename } from "../path.ts";
import type { HostSpec } from "../protocol/host_spec.ts";
import { pollUntil } from "../wait.ts";
import type { Obstacle } from "../wire/messages.ts";
import type { Child } from "./child.ts";
import type { Typist } from "./typist.ts";

/** A CLI draws as it starts and as it works. It is taken to be at rest after this long a pause. */
const REST_MS = 1000;
/** How long it gets to take a message out of its input box. */
const TAKING_MS = 3000;
/** One that never pauses, as with a clock on its screen, gets a message after this long. */
const RESTLESS_MS = 30_000;

/** The profile that `command` could have been started with, if there is one. */
export function missedProfile([program]: readonly string[]): string | undefined {
  return PROFILE_OF_PROGRAM.get(basename(program));
}

/** Whether the program is an agent, followed or not. */
export function runsAgent({ agent, command }: HostSpec): boolean {
  return agent !== undefined || missedProfile(command) !== undefined;
}

export class UnfollowedAgent {
  #waitingSince: number | undefined;
  /** What stood before the cursor when a message was last seen to stay in the box. */
  #stuck: string | undefined;

  constructor(private readonly child: Child, private readonly typist: Typist) {}

  obstacle(): Obstacle | undefined {
    const now = performance.now();
    const obstacle = this.typist.obstacle();
    if (obstacle) return obstacle;
    if (this.#beforeCursor() === this.#stuck) return "draft";
    this.#waitingSince ??= now;
    const { startedAt, screen: { lastOutputAt } } = this.child;
    const atRest = lastOutputAt > startedAt && now - lastOutputAt >= REST_MS;
    return atRest || now - this.#waitingSince >= RESTLESS_MS ? undefined : "starting";
  }

  async submit(id: string, text: string): Promise<Submission> {
    const empty = this.#beforeCursor();
    this.#waitingSince = undefined;
    const submission = await this.typist.submit(id, text);
    if (submission !== "delivered") return submission;
    const typedAt = performance.now();
    const taken = (): boolean =>
      this.#beforeCursor() === empty && performance.now() - typedAt >= REST_MS;
    const delivered = await pollUntil(taken, TAKING_MS);
    this.#stuck = delivered ? undefined : this.#beforeCursor();
    return delivered ? "delivered" : "uncertain";
  }

  #beforeCursor(): string {
    return viewOf(this.child.screen).beforeCursor;
  }
}
