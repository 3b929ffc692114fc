/**
 * Host a terminal program so that people can attach to it, send it messages and read its screen.
 * Sessions made here and by the `relaykit` command are the same kind, and either can reach both.
 *
 * ```ts
 * import { hostSession, readScreen, sendMessage } from "./mod.ts";
 *
 * await using session = await hostSession({ name: "sums", command: ["python3", "-q"] });
 * await sendMessage("sums", "print(6 * 7); exit()");
 * await session.ended;
 * console.log(await readScreen("sums"));
 * ```
 *
 * @module
 */
export { Failure, type FailureKind } from "./lib/failure.ts";
export {
  type HostedSession,
  type HostOptions,
  hostSession,
  type SessionEnd,
} from "./lib/host/embed.ts";
export type { MessageState } from "./lib/protocol/session_info.ts";
export type { Receipt } from "./lib/client/session.ts";
export {
  readScreen,
  type ScreenView,
  sendMessage,
  type SendOptions,
} from "./lib/client/by_name.ts";
