/** Says why `ssh` ended before relaykit answered, and whether another attempt could do better. */
import { Failure } from "../failure.ts";
import { VERSION } from "../version.ts";

/** `ssh` keeps 255 for its own errors. The others are the shell's, and relaykit's usage error. */
export const SSH_FAILED = 255;
const NOT_FOUND = 127, UNKNOWN_COMMAND = 2;

const KEY_CHANGED = /REMOTE HOST IDENTIFICATION HAS CHANGED|REVOKED HOST KEY/;
const KEY_UNKNOWN = /^Host key verification failed/m;
/** Without the list of methods, "Permission denied" is a firewall's. */
const LOGIN_FAILED = /Permission denied \(|Too many authentication failures/;

export interface SshExit {
  readonly host: string;
  readonly code: number;
  readonly stderr: string;
  /** Whether `ssh` was allowed to ask for a password. */
  readonly couldPrompt: boolean;
}

export function sshFailure({ host, code, stderr, couldPrompt }: SshExit): Failure {
  const lastWords = stderr.trim().split(/\r?\n/).at(-1) || `exit status ${code}`;
  if (code === NOT_FOUND) {
    return new Failure(`relaykit is not on ${host}; install it there, in ~/.local/bin or on PATH`);
  }
  if (code === UNKNOWN_COMMAND && lastWords.startsWith("relaykit: ")) {
    return mismatch(host, "does not know --ssh");
  }
  if (code !== SSH_FAILED) {
    return new Failure(`relaykit did not start on ${host} (${lastWords}); try it there by hand`);
  }
  const denied = (cause: string, next: string): Failure =>
    new Failure(`${cause}; ${next}`, "denied");
  if (KEY_CHANGED.test(stderr) && KEY_UNKNOWN.test(stderr)) {
    return denied(`the host key of ${host} has changed`, `'ssh ${host}' shows the new one`);
  }
  if (KEY_UNKNOWN.test(stderr)) {
    return denied(`the host key of ${host} is not trusted`, `check it with 'ssh ${host}'`);
  }
  if (LOGIN_FAILED.test(stderr)) {
    const next = couldPrompt
      ? `check that 'ssh ${host}' works`
      : "reconnecting cannot ask for a password, so attach again or use ssh-agent";
    return denied(`the login to ${host} failed`, next);
  }
  return new Failure(`cannot reach ${host} (${lastWords})`, "unreachable");
}

/** The two relaykits cannot talk, because the far one `differs`. */
export function mismatch(host: string, differs: string): Failure {
  return new Failure(
    `relaykit on ${host} ${differs}; install the same release on both machines (here: ${VERSION})`,
    "denied",
  );
}
