/** One run of the user's own `ssh`, with relaykit at its far end. */
import { linesOf } from "../lines.ts";
import { Failure, messageOf } from "../failure.ts";
import { onAbort, pause, within } from "../wait.ts";
import { Channel, type Link } from "../wire/channel.ts";
import {
  type Answer,
  encodeRequest,
  parseAnswer,
  REMOTE_VERSION,
  type Request,
} from "./remote_messages.ts";
import { mismatch, SSH_FAILED, sshFailure } from "./ssh_failure.ts";

/**
 * All that the remote shell ever reads. It means the same to sh, fish and csh. A shell that is not
 * interactive seldom has the directory that `scripts/install` uses on its PATH.
 */
const FAR_COMMAND = `sh -c 'PATH="$PATH:$HOME/.local/bin"; exec relaykit sidechannel remote'`;
/** What a configuration may set for logins, and which would spoil a stream of bytes. */
const AS_A_PIPE = ["RemoteCommand=none", "PermitLocalCommand=no", "ClearAllForwardings=yes"];
/** Before 9.6, OpenSSH gives the host and user names to a shell as they are, in a ProxyCommand. */
const UNSAFE_HOST = /(?:^|@|\/\/)-|[\s\p{Cc}'"`$\\;&<>|(){}*?!#]/u;
/** How much a shell's start-up files may print before relaykit answers. */
const MAX_NOISE_BYTES = 64 << 10;
const KEPT_STDERR_LENGTH = 8 << 10;
/** A jump host's `ssh` shares the stderr, and may hold it open after this one has gone. */
const LAST_WORDS_MS = 500;
/** Ctrl+C goes to `ssh` as well, whose death may be noticed before the signal itself. */
const SIGNAL_LAG_MS = 300;

export interface SshOptions {
  /** Whether `ssh` may use the terminal, to ask for a password or about a new host key. */
  readonly mayPrompt: boolean;
  /** More settings, as for `ssh -o`. */
  readonly settings: readonly string[];
  /** Gets each line of stderr: those of `ssh`, and those of the far side. */
  tell?(line: string): void;
}

export class Ssh implements Disposable {
  /** The far side's stdin and stdout. Closing it ends `ssh`. */
  readonly channel: Channel;
  readonly #child: Deno.ChildProcess;
  readonly #stderrRead: Promise<void>;
  #stderr = "";

  constructor(private readonly host: string, private readonly options: SshOptions) {
    if (UNSAFE_HOST.test(host)) {
      throw new Failure(
        `--ssh takes [USER@]HOST or a name from ssh_config, not "${host}"`,
        "usage",
      );
    }
    this.#child = spawn(host, options);
    this.channel = new Channel(linkTo(this.#child));
    this.#stderrRead = this.#readStderr();
  }

  /** Sends `request` and waits for the answer. A failure on either side is thrown. */
  async ask(request: Request, signal: AbortSignal): Promise<Answer> {
    using _cancellation = onAbort(signal, () => this.channel.close());
    const { host, options: { mayPrompt: couldPrompt } } = this;
    this.channel.write(encodeRequest(request));
    const reply = await this.#reply();
    if (!reply) {
      throw sshFailure({ host, code: await this.exit(signal), stderr: this.#stderr, couldPrompt });
    }
    const { version, answer } = reply;
    if (!answer) throw mismatch(host, `speaks remote protocol ${version}, not ${REMOTE_VERSION}`);
    if (!answer.failure) return answer;
    throw new Failure(`on ${host}: ${answer.failure.message}`, answer.failure.kind);
  }

  /** Waits for `ssh` to end, and gives its exit code. */
  async exit(interruption: AbortSignal): Promise<number> {
    const { code, signal } = await this.#child.status;
    const maybeInterrupted = this.options.mayPrompt && (signal || code === SSH_FAILED);
    if (maybeInterrupted) await pause(SIGNAL_LAG_MS, interruption);
    await within(LAST_WORDS_MS, this.#stderrRead);
    return code;
  }

  [Symbol.dispose](): void {
    this.channel.close();
  }

  async #reply(): Promise<ReturnType<typeof parseAnswer>> {
    for (let left = MAX_NOISE_BYTES; left > 0;) {
      const line = await this.channel.readLine(MAX_NOISE_BYTES).catch(() => null);
      if (line === undefined) return undefined;
      if (line === null) break;
      const reply = parseAnswer(line);
      if (reply) return reply;
      left -= line.length + 1;
    }
    const cause = `the shell on ${this.host} printed over ${MAX_NOISE_BYTES >> 10} KiB`;
    throw new Failure(`${cause} before relaykit started; quieten its start-up files`);
  }

  async #readStderr(): Promise<void> {
    const text = this.#child.stderr.pipeThrough(new TextDecoderStream());
    for await (const line of linesOf(text)) {
      this.#stderr = `${this.#stderr}${line}\n`.slice(-KEPT_STDERR_LENGTH);
      this.options.tell?.(line);
    }
  }
}

function spawn(host: string, { mayPrompt, settings }: SshOptions): Deno.ChildProcess {
  // The log level is set because a failed login is known only by what `ssh` says.
  const manner = mayPrompt ? ["LogLevel=INFO"] : ["LogLevel=ERROR", "BatchMode=yes"];
  const options = [...AS_A_PIPE, ...manner, ...settings].flatMap((setting) => ["-o", setting]);
  try {
    return new Deno.Command("ssh", {
      args: ["-T", ...options, "--", host, FAR_COMMAND],
      ...{ stdin: "piped", stdout: "piped", stderr: "piped" },
      // BatchMode does not reach a jump host's `ssh`. With no terminal, that cannot prompt either.
      detached: !mayPrompt,
      env: mayPrompt ? {} : { SSH_ASKPASS_REQUIRE: "never" },
    }).spawn();
  } catch (error) {
    throw new Failure(`cannot run ssh (${messageOf(error)}); install OpenSSH's client`);
  }
}

function linkTo(child: Deno.ChildProcess): Link {
  const [reader, writer] = [child.stdout.getReader(), child.stdin.getWriter()];
  let unread: Uint8Array | undefined = new Uint8Array();
  return {
    async read(buffer: Uint8Array): Promise<number | null> {
      if (unread?.length === 0) unread = (await reader.read()).value;
      if (!unread) return null;
      const count = Math.min(unread.length, buffer.length);
      buffer.set(unread.subarray(0, count));
      unread = unread.subarray(count);
      return count;
    },
    write: (bytes) => writer.write(bytes as Uint8Array<ArrayBuffer>).then(() => bytes.length),
    close(): void {
      Promise.allSettled([reader.cancel(), writer.abort()]);
      try {
        child.kill();
      } catch {
        // It has exited.
      }
    },
  };
}
