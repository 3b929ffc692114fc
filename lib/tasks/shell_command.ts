/** Runs a command line of the user's, such as a set-up or a check, that must not outlive relaykit. */
import { inheritedEnvironment } from "../environment.ts";
import { onAbort, within } from "../wait.ts";

/** What the command left in the background may hold its output open for ever. */
const LAST_OUTPUT_MS = 200;

/** Ends its whole process group when stdin closes, as that does however its parent goes. */
const TETHER = `exec 3<&0 </dev/null 2>&1
(trap '' TERM; read -r _ <&3; cd /; kill -TERM 0; sleep 2; kill -KILL 0) >/dev/null 2>&1 &
cd -- "$1" && exec /bin/sh -c "$2" 3<&-`;

export interface ShellOptions {
  readonly cwd: string;
  /** By default, this process's. */
  readonly env?: Readonly<Record<string, string>>;
  /** Aborting it ends the command, and whatever that has left running. */
  readonly signal: AbortSignal;
  /** Hears its stdout and stderr, in order. */
  output(text: string): void;
}

/** Gives `undefined` if the command succeeded, and otherwise how it ended, as a clause. */
export async function runShellCommand(
  command: string,
  { cwd, env = inheritedEnvironment(), signal, output }: ShellOptions,
): Promise<string | undefined> {
  const child = new Deno.Command("/bin/sh", {
    args: ["-c", TETHER, "relaykit", cwd, command],
    cwd: "/",
    clearEnv: true,
    env,
    stdin: "piped",
    stdout: "piped",
    stderr: "null",
    detached: true,
  }).spawn();
  // Held by the listener, since a pipe that was collected as garbage would close.
  const tether = child.stdin.getWriter();
  onAbort(signal, () => void tether.close().catch(() => {}));
  const heard = child.stdout.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => output(text) })).catch(() => {});
  const status = await child.status;
  await within(LAST_OUTPUT_MS, heard);
  if (status.success) return undefined;
  return status.signal ? `was ended by ${status.signal}` : `exited with status ${status.code}`;
}
