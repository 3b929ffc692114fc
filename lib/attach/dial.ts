/** One attempt to connect: reach the host, greet it, and fall back to the plain dialect. */
import { encode } from "../bytes.ts";
import { Failure } from "../failure.ts";
import { GREETING_TIMEOUT_MS, refusalFailure } from "../client/local/connect.ts";
import { onAbort } from "../wait.ts";
import type { Channel } from "../wire/channel.ts";
import { greet } from "../wire/client.ts";
import { ProtocolError } from "../wire/frames.ts";
import { plainGreeting } from "../wire/greeting.ts";
import type { Hello } from "../wire/client_messages.ts";
import type { Ending, Refusal, Welcome } from "../wire/messages.ts";
import { refuseNesting } from "./nesting.ts";
import type { Route } from "./route.ts";

/** A connection, which is plain if it has no `welcome`, or the session's end. */
export type Dialed =
  | { readonly channel: Channel; readonly welcome?: Welcome }
  | { readonly ending: Ending };

export interface Attempt {
  readonly route: Route;
  readonly hello: Omit<Hello, "type">;
  /** The last welcome, if there has been one. */
  readonly known?: Welcome;
  /** The sessions that this process is shown in. */
  readonly around: readonly string[];
  readonly signal: AbortSignal;
}

/** Throws a `denied` failure if no later attempt can do better. */
export async function dial(attempt: Attempt, refusedKey?: string): Promise<Dialed> {
  const { route, hello, known, around, signal } = attempt;
  const reached = await route.reach(known, signal);
  if ("ending" in reached) return reached;
  const { channel, expected } = reached;
  using unlessWelcome = new DisposableStack();
  unlessWelcome.use(channel);
  using _cancellation = onAbort(signal, () => channel.close());

  const session = known?.session ?? expected?.session;
  refuseNesting(session, around);
  const sshAgent = hello.mode === "view" ? undefined : reached.sshAgent;
  const greeting = { ...hello, session, key: expected?.key, sshAgent };
  const answer = await answerTo(channel, greeting, route.name);
  if (answer?.type === "welcome") {
    refuseNesting(answer.session, around);
    unlessWelcome.move();
    return { channel, welcome: answer };
  }
  if (!answer) {
    if (!session && !signal.aborted) return await dialPlain(attempt);
    throw new Failure(`the host of "${route.name}" hung up`);
  }
  // The host may have restarted between the reading of its key and the greeting.
  if (answer.reason !== "key" || !expected) throw refusalFailure(answer);
  if (expected.key !== refusedKey) return await dial(attempt, expected.key);
  const stale = known && expected.epoch < (answer.epoch ?? 0);
  throw stale ? new Failure("the connection file is out of date") : refusalFailure(answer);
}

/** The host's answer, or `undefined` if the peer does not speak the framed dialect. */
async function answerTo(
  channel: Channel,
  hello: Attempt["hello"],
  name: string,
): Promise<Welcome | Refusal | undefined> {
  const deadline = AbortSignal.timeout(GREETING_TIMEOUT_MS);
  using _expiry = onAbort(deadline, () => channel.close());
  const answer = await greet(channel, hello).catch((error) => {
    if (!(error instanceof ProtocolError)) throw error;
    return undefined;
  });
  if (!deadline.aborted) return answer;
  throw new Failure(`the host of "${name}" does not answer; it may be suspended`);
}

async function dialPlain({ route, hello, signal }: Attempt): Promise<Dialed> {
  const reached = await route.reach(undefined, signal);
  if ("channel" in reached) reached.channel.write(encode(plainGreeting(hello.mode)));
  return reached;
}
