/** Two short cuts for a program that knows a session only by its name. */
import { resolveDataDir } from "../store/layout.ts";
import { LocalSessions } from "./local/local_sessions.ts";
import type { Receipt, ScreenOptions } from "./session.ts";

/** Where to find a session, and what to call a message. */
export interface SendOptions {
  /** By default, the one that the command line uses. */
  readonly dataDir?: string;
  /** Sending the same text under the same id again does nothing. */
  readonly id?: string;
}

/** Where to find a session, and how much of its screen to read. */
export interface ScreenView extends ScreenOptions {
  /** By default, the one that the command line uses. */
  readonly dataDir?: string;
}

/**
 * Queues `text` for the session called `name`. It is on disk when this resolves.
 *
 * @example
 * ```ts
 * import { hostSession, sendMessage } from "@relaykit/relaykit";
 *
 * await using session = await hostSession({ name: "told", command: ["sh"] });
 * await sendMessage("told", "exit 7");
 * console.log((await session.ended).code); // 7
 * ```
 */
export async function sendMessage(
  name: string,
  text: string,
  options: SendOptions = {},
): Promise<Receipt> {
  const session = await new LocalSessions(resolveDataDir(options.dataDir)).open(name);
  const { id, state, duplicate } = await session.prompt(text, { id: options.id });
  return { id, state, duplicate };
}

/**
 * The rows of the screen of the session called `name`, without the empty ones at the end.
 *
 * @example
 * ```ts
 * import { hostSession, readScreen } from "@relaykit/relaykit";
 *
 * await using session = await hostSession({ name: "seen", command: ["echo", "hello"] });
 * await session.ended;
 * console.log(await readScreen("seen")); // [ "hello" ]
 * ```
 */
export async function readScreen(name: string, view: ScreenView = {}): Promise<string[]> {
  const session = await new LocalSessions(resolveDataDir(view.dataDir)).open(name);
  return await session.screen(view);
}
