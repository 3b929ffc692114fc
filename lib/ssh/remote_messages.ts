/**
 * What relaykit says to relaykit on the far side of `ssh`: one line of JSON each way. All of a
 * user's text travels in the request, so none of it meets the remote shell.
 */
import * as z from "../deps/zod.ts";
import { encode, parseJson } from "../bytes.ts";
import { Ending } from "../wire/messages.ts";

/** The version of this exchange. The framed dialect that may follow it has its own. */
export const REMOTE_VERSION = 2;
/** Room for a message of 1 MiB, even if JSON escapes every byte of it. */
export const MAX_REQUEST_BYTES = 8 << 20;
/** Starts the answer's line, which may follow whatever a shell's start-up files print. */
const ANSWER = /^RELAYKIT-REMOTE (\d+) (.*)$/s;

/** What to attach to. Paths are the far side's, and so is the default data directory. */
const RemoteTarget = z.union([
  z.object({ session: z.string(), dataDir: z.optional(z.string()) }),
  z.object({ socket: z.string() }),
  z.object({ connectionFile: z.string() }),
]);
export type RemoteTarget = z.infer<typeof RemoteTarget>;

/** The host's last welcome. */
const Known = z.object({
  type: z.literal("welcome"),
  session: z.string(),
  epoch: z.int(),
  name: z.string(),
  dir: z.string(),
});

const Request = z.discriminatedUnion("type", [
  /** After the answer, both directions carry the session's socket. */
  z.object({ type: z.literal("reach"), target: RemoteTarget, known: z.optional(Known) }),
  /** After the answer come the calls of `calls.ts`. `from` is who makes them. */
  z.object({ type: z.literal("sessions"), dataDir: z.optional(z.string()), from: z.unknown() }),
]);
export type Request = z.infer<typeof Request>;

const Answer = z.object({
  failure: z.optional(z.object({
    message: z.string(),
    kind: z.enum(["failed", "usage", "unreachable", "denied"]),
  })),
  ending: z.optional(Ending),
  expected: z.optional(z.object({ session: z.string(), epoch: z.int(), key: z.string() })),
  /** The socket of the agent that this login has forwarded. */
  sshAgent: z.optional(z.string()),
});
export type Answer = z.infer<typeof Answer>;

export function encodeRequest(request: Request): Uint8Array {
  return encode(`${JSON.stringify({ version: REMOTE_VERSION, ...request })}\n`);
}

/** Reads a request, if `line` is one of this version. */
export function parseRequest(line: string): Request | undefined {
  const json = parseJson(line);
  const versioned = z.object({ version: z.literal(REMOTE_VERSION) }).safeParse(json).success;
  return versioned ? Request.safeParse(json).data : undefined;
}

export function encodeAnswer(answer: Answer): Uint8Array {
  return encode(`\nRELAYKIT-REMOTE ${REMOTE_VERSION} ${JSON.stringify(answer)}\n`);
}

/** Gives nothing for a line that is not relaykit's, and no `answer` for one that it cannot read. */
export function parseAnswer(line: string): { version: number; answer?: Answer } | undefined {
  const [, version, json] = ANSWER.exec(line) ?? [];
  if (!version) return undefined;
  const answer = +version === REMOTE_VERSION ? Answer.safeParse(parseJson(json)).data : undefined;
  return { version: +version, answer };
}
