/** Connects to a session on this machine, once. `attach` has its own way, which recovers. */
import { Failure, messageOf } from "../../failure.ts";
import type { Descriptor } from "../../terminal/descriptor.ts";
import { pause, within } from "../../wait.ts";
import { Channel } from "../../wire/channel.ts";
import { greet } from "../../wire/client.ts";
import type { Hello } from "../../wire/client_messages.ts";
import type { Refusal, Welcome } from "../../wire/messages.ts";
import { connectSocket, peerUser } from "../../wire/socket.ts";
import { ringBell } from "../../store/bell.ts";
import { readConnectionFile } from "../../store/connection_file.ts";
import { sessionFile } from "../../store/layout.ts";
import { isHostAlive } from "../../store/lock.ts";

/** A host answers in milliseconds unless it is frozen. */
export const GREETING_TIMEOUT_MS = 10_000;
const REBIND_TRIES = 20, REBIND_GAP_MS = 25;

/**
 * Connects to `socket`, and gives the user who listens there. Refuses, with nothing sent, any but
 * this user, root and the one who is `trusted`.
 */
export async function reachPeer(
  socket: string,
  dir?: string,
  trusted?: number | "anyone",
): Promise<{ channel: Channel; user: number }> {
  const descriptor = await reachSocket(socket, dir);
  const user = peerUser(descriptor);
  if (user !== undefined && (trusted === "anyone" || [Deno.uid(), 0, trusted].includes(user))) {
    return { channel: new Channel(descriptor), user };
  }
  descriptor.close();
  throw new Failure(`another user (${user}) is listening at ${socket}; nothing was sent`, "denied");
}

/** Connects to `socket`. If it has been deleted under the live host of `dir`, asks for a new one. */
async function reachSocket(socket: string, dir?: string): Promise<Descriptor> {
  for (let tries = 1;; tries++) {
    try {
      return await connectSocket(socket);
    } catch (error) {
      const missing = error instanceof Deno.errors.NotFound;
      if (!missing || !dir || tries === REBIND_TRIES || !isHostAlive(dir)) throw error;
      ringBell(dir);
      await pause(REBIND_GAP_MS);
    }
  }
}

/** A host's refusal as an error. */
export function refusalFailure({ reason, message }: Refusal): Failure {
  if (reason === "agent") return new Failure(message, "failed", "agent-cannot-answer");
  return new Failure(message, reason === "busy" || reason === "missing" ? "failed" : "denied");
}

/** Greets the host of `dir` with its current key. Read the channel with `readFromHost`. */
export async function connectSession(
  dir: string,
  hello: Omit<Hello, "type" | "key">,
): Promise<{ channel: Channel; welcome: Welcome }> {
  const file = readConnectionFile(sessionFile(dir, "connection.json"));
  if (!file || !isHostAlive(dir)) throw new Failure(`no host is running in ${dir}`);
  const { channel } = await reachPeer(file.socket, dir).catch((error) => {
    if (error instanceof Failure) throw error;
    throw new Failure(`cannot connect to ${file.socket}: ${messageOf(error)}`);
  });
  try {
    const greeting = greet(channel, { session: file.session, ...hello, key: file.key });
    const answer = await within(GREETING_TIMEOUT_MS, greeting);
    if (!answer) throw new Failure(`the host at ${file.socket} does not answer`);
    if (answer.type === "refused") throw refusalFailure(answer);
    return { channel, welcome: answer };
  } catch (error) {
    channel.close();
    throw error;
  }
}
