/** The far end of `--ssh`: reads one request on stdin, and answers it on stdout. */
import {
  type Answer,
  encodeAnswer,
  MAX_REQUEST_BYTES,
  parseRequest,
  type RemoteTarget,
} from "../lib/ssh/remote_messages.ts";
import { LocalRoute } from "../lib/attach/route.ts";
import { Failure, messageOf } from "../lib/failure.ts";
import { resolveDataDir } from "../lib/store/layout.ts";
import { STDIO } from "../lib/terminal/own_terminal.ts";
import { Channel } from "../lib/wire/channel.ts";
import { defineCommand } from "./command.ts";
import { FAILURE_CODES } from "./exit_codes.ts";

export default defineCommand({
  details: "Run by --ssh on the far machine.",
  flags: {},
  examples: [],
  async run(): Promise<number> {
    const caller = new Channel(STDIO);
    try {
      return await serve(caller);
    } catch (error) {
      const kind = error instanceof Failure ? error.kind : "failed";
      await answer(caller, { failure: { message: messageOf(error), kind } });
      return FAILURE_CODES[kind];
    }
  },
});

function answer(caller: Channel, message: Answer): Promise<void> {
  return caller.write(encodeAnswer(message));
}

async function serve(caller: Channel): Promise<number> {
  // A request that the link cut short has no line end, so half a message is never sent.
  const request = parseRequest(await caller.readLine(MAX_REQUEST_BYTES) ?? "");
  if (!request) throw new Failure("the request is not understood; use the same release", "denied");
  if (request.type === "sessions") return await serveSessions(caller, request);
  const route = routeTo(request.target);
  const reached = await route.reach(request.known);
  if ("ending" in reached) await answer(caller, reached);
  else {
    using host = reached.channel;
    await answer(caller, { expected: reached.expected, sshAgent: reached.sshAgent });
    await Promise.race([copy(caller, host), copy(host, caller)]);
  }
  return 0;
}

function routeTo(target: RemoteTarget): LocalRoute {
  return new LocalRoute(
    "session" in target ? { ...target, dataDir: resolveDataDir(target.dataDir) } : target,
  );
}

/** Goes on to the end of `from` even if `to` has gone, whose last words may still be on their way. */
async function copy(from: Channel, to: Channel): Promise<void> {
  for (let bytes; (bytes = await from.readBytes());) await to.write(bytes);
}

async function serveSessions(
  caller: Channel,
  { dataDir, from }: { dataDir?: string; from: unknown },
): Promise<number> {
  const [{ LocalSessions }, { dispatchTo }, { serveCalls }, { ActorSchema }] = await Promise.all([
    import("../lib/client/local/local_sessions.ts"),
    import("../lib/client/ssh/ssh_service.ts"),
    import("../lib/ssh/callee.ts"),
    import("../lib/protocol/events.ts"),
  ]);
  const sessions = new LocalSessions(resolveDataDir(dataDir), ActorSchema.safeParse(from).data);
  await answer(caller, {});
  const dispatch = dispatchTo(sessions);
  await serveCalls(caller, async (call, signal) => {
    if (call.method !== "recap") return await dispatch(call, signal);
    // Sessions know nothing of runs, and whoever asks from afar cannot read those.
    const { withRuns } = await import("../lib/flows/recap.ts");
    const options = call.args[0] ?? {};
    return await withRuns(await sessions.recap(options), sessions.dataDir, options);
  });
  return 0;
}
