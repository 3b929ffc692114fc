/** Reaches a session on another machine, with a new `ssh` for each attempt. */
import { basename } from "node:path";
import { Failure } from "../failure.ts";
import type { Welcome } from "../wire/messages.ts";
import type { RemoteTarget } from "../ssh/remote_messages.ts";
import type { Reached, Route } from "./route.ts";
import { Ssh } from "../ssh/ssh.ts";

/** How long an unattended login may take. Each that runs out gives the next one longer. */
const PATIENCE_MS = [8000, 16_000, 30_000];
/** An `ssh` that is ended at each outage must not be the one that carries others' connections. */
const NEVER_MASTER = "ControlMaster=no";

export class SshRoute implements Route {
  readonly name: string;
  /** Each attempt is a login, which the server has to check and log. */
  readonly maxBackoffMs = 3000;
  readonly isLocal = false;
  /** After the first login the terminal is the session's, and `ssh` must keep off it. */
  #loggedIn = false;
  #timeouts = 0;
  /** Servers ban those whose logins keep failing. */

  /** `tell` gets what `ssh` says during the first login. */
  constructor(
    private readonly host: string,
    private readonly target: RemoteTarget,
    private readonly tell: (line: string) => void,
  ) {
    this.name = "session" in target
      ? target.session
      : basename("socket" in target ? target.socket : target.connectionFile);
  }

  async reach(known: Welcome | undefined, signal: AbortSignal): Promise<Reached> {
    const patience = PATIENCE_MS[Math.min(this.#timeouts, PATIENCE_MS.length - 1)];
    const timeout = this.#loggedIn ? [AbortSignal.timeout(patience)] : [];
    using unlessOpen = new DisposableStack();
    const ssh = unlessOpen.use(this.#start());
    const { ending, expected, sshAgent } = await ssh
      .ask({ type: "reach", target: this.target, known }, AbortSignal.any([signal, ...timeout]))
      .catch((error) => {
        if (!timeout[0]?.aborted) throw error;
        this.#timeouts++;
        throw new Failure(`${this.host} does not answer`, "unreachable");
      });
    [this.#loggedIn, this.#timeouts] = [true, 0];
    if (ending) return { ending };
    unlessOpen.move();
    return { channel: ssh.channel, expected, sshAgent };
  }

  #start(): Ssh {
    return new Ssh(this.host, {
      mayPrompt: !this.#loggedIn,
      // A shared connection that died while the laptop slept takes new sessions, and never answers.
      settings: this.#timeouts > 0 ? [NEVER_MASTER, "ControlPath=none"] : [NEVER_MASTER],
      tell: (line) => this.#loggedIn || this.tell(line),
    });
  }
}
