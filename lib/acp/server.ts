/** One connection to an editor: what relaykit declares, and which code answers each method. */
import {
  agent,
  type AnyMessage,
  type ClientCapabilities,
  DEFAULT_MAX_MESSAGE_BYTES,
  type InitializeResponse,
  MessageTooLargeError,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
} from "@agentclientprotocol/sdk";
import { Failure } from "../failure.ts";
import { VERSION } from "../version.ts";
import { within } from "../wait.ts";
import type { CaoEditorSessions } from "./cao.ts";
import type { Peer } from "./editor.ts";
import { asRpcError } from "./errors.ts";
import type { AcpOptions } from "./options.ts";
import type { EditorSessions } from "./sessions.ts";

/** How long an editor that has closed stdin gets to read the last answer. */
const LAST_WRITE_MS = 1000;

const DECLARATION: InitializeResponse = {
  protocolVersion: PROTOCOL_VERSION,
  agentInfo: { name: "relaykit", version: VERSION },
  agentCapabilities: {
    loadSession: true,
    promptCapabilities: { embeddedContext: true },
    sessionCapabilities: { list: {}, resume: {}, close: {}, delete: {} },
  },
  authMethods: [],
};

/** CAO keeps no conversation to load, and takes neither images nor MCP servers. */
const CAO_DECLARATION: InitializeResponse = {
  ...DECLARATION,
  agentCapabilities: {
    promptCapabilities: { embeddedContext: true },
    sessionCapabilities: { close: {} },
  },
};

type BackEnd = EditorSessions | CaoEditorSessions;

async function openBackEnd(options: AcpOptions, peer: Peer): Promise<BackEnd> {
  if (options.cao) return new (await import("./cao.ts")).CaoEditorSessions(options.cao, peer);
  return new (await import("./sessions.ts")).EditorSessions(options, peer);
}

/** `backEnd`, for a method that only relaykit's own sessions have. */
function stored(backEnd: BackEnd): EditorSessions {
  if ("reopen" in backEnd) return backEnd;
  throw new RequestError(-32601, "CAO keeps no sessions to list, load, resume or delete");
}

/** Declares what depends on the agent, and on what the editor can do. */
async function declare(
  options: AcpOptions,
  editor?: ClientCapabilities,
): Promise<InitializeResponse> {
  const { takesImages: image, takesMcpServers: http } = options;
  // Older editors declare their terminal among their extensions.
  const hasTerminal = editor?.auth?.terminal || editor?._meta?.["terminal-auth"];
  return {
    ...DECLARATION,
    agentCapabilities: {
      ...DECLARATION.agentCapabilities,
      promptCapabilities: { embeddedContext: true, image: image || undefined },
      mcpCapabilities: http ? { http } : undefined,
    },
    authMethods: hasTerminal ? (await import("./sign_in.ts")).signInMethods(options) : [],
  };
}

/** Some hosts send a date as the version, which the SDK would refuse. */
function withNumericVersion(message: AnyMessage): AnyMessage {
  if (!("method" in message) || message.method !== "initialize") return message;
  const params = message.params as { protocolVersion?: unknown } | null | undefined;
  if (typeof params?.protocolVersion !== "string") return message;
  return { ...message, params: { ...params, protocolVersion: PROTOCOL_VERSION } };
}

/** Serves an editor until it hangs up, then ends the agents that were started for it. */
export async function serveAcp(
  options: AcpOptions,
  input: ReadableStream<Uint8Array>,
  output: WritableStream<Uint8Array>,
): Promise<void> {
  let showsNotices = false;
  let hasForms = false;
  let sessions: Promise<BackEnd> | undefined;
  // `initialize` does not wait for the code behind the other methods.
  const call = <Result>(
    method: (loaded: BackEnd) => Result | Promise<Result>,
  ): Promise<Result> => {
    sessions ??= openBackEnd(options, { connection, showsNotices, hasForms });
    return sessions.then(method).catch((error) => Promise.reject(asRpcError(error)));
  };

  const writer = output.getWriter();
  let written = Promise.resolve();
  const lines = ndJsonStream(
    new WritableStream({ write: (b) => written = writer.write(b) }),
    input,
  );
  const readable = lines.readable.pipeThrough(
    new TransformStream<AnyMessage, AnyMessage>({
      transform: (message, next) => next.enqueue(withNumericVersion(message)),
    }),
  );
  const connection = agent({ name: "relaykit" })
    .onRequest("initialize", async ({ params }) => {
      showsNotices = Boolean(params.clientCapabilities?.session?.notices);
      hasForms = Boolean(params.clientCapabilities?.elicitation?.form);
      if (options.cao) return CAO_DECLARATION;
      return await declare(options, params.clientCapabilities);
    })
    .onRequest("session/new", ({ params }) => call((all) => all.create(params)))
    .onRequest("session/load", ({ params }) => call((all) => stored(all).reopen(params, "replay")))
    .onRequest("session/resume", ({ params }) => call((all) => stored(all).reopen(params)))
    .onRequest("session/list", ({ params }) => call((all) => stored(all).list(params)))
    .onRequest("session/close", ({ params }) => call((all) => all.close(params)))
    .onRequest("session/delete", ({ params }) => call((all) => stored(all).delete(params)))
    .onRequest("session/set_config_option", ({ params }) => call((all) => all.configure(params)))
    .onRequest(
      "session/set_mode",
      ({ params: { sessionId, modeId: value } }) =>
        call((all) => all.configure({ sessionId, configId: "mode", value })).then(() => ({})),
    )
    .onRequest("session/prompt", ({ params, signal }) => call((all) => all.prompt(params, signal)))
    .onNotification("session/cancel", ({ params }) => call((all) => all.cancel(params)))
    .connect({ readable, writable: lines.writable });

  await connection.closed;
  const leaving = sessions?.then((all) => all.leave());
  await Promise.allSettled([within(LAST_WRITE_MS, written), leaving]);
  // Nothing else ends what is left on a CAO server, so the user has to hear of it.
  if (options.cao) await leaving;
  if (connection.signal.reason instanceof MessageTooLargeError) {
    const limit = `${DEFAULT_MAX_MESSAGE_BYTES >> 20} MiB`;
    throw new Failure(`the editor sent a line of more than ${limit}; attach less to a prompt`);
  }
}
