/** Qwen Code: its stream of events, its transcript, and its log of the model's responses. */
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { makePrivateDir, subdirectories } from "../../../store/layout.ts";
import type { Evidence, Signal } from "../../evidence/evidence.ts";
import { Tail } from "../../evidence/tail.ts";
import type { LaunchContext } from "../cli.ts";
import { takeResponses } from "./api_log.ts";
import { eventsIn } from "./stream.ts";
import { type Entry, entryOf } from "./transcript.ts";
import { QwenTurns } from "./turns.ts";

/** Qwen Code writes one stream and one log, so the user's leave none for relaykit. */
const OWN_STREAM = /^--json-(file|fd)(=|$)/;
const OWN_LOG = /^--(no-)?openai-logging/;

function findTranscript(session: string, { cwd, env }: LaunchContext): string | undefined {
  const home = env.QWEN_RUNTIME_DIR || env.QWEN_HOME || "~/.qwen";
  const projects = resolve(cwd, home.replace(/^~(?=\/|$)/, () => env.HOME ?? ""), "projects");
  return subdirectories(projects)
    .map((project) => join(projects, project, "chats", `${session}.jsonl`))
    .find((path) => existsSync(path));
}

export function openQwen(launch: LaunchContext): Evidence | undefined {
  if (launch.args.some((arg) => OWN_STREAM.test(arg))) return undefined;
  const since = Date.now();
  const streamFile = join(launch.dir, "events.jsonl");
  const logDir = join(launch.dir, "responses");
  makePrivateDir(logDir);
  const logArgs = launch.args.some((arg) => OWN_LOG.test(arg))
    ? []
    : ["--openai-logging", `--openai-logging-dir=${logDir}`];
  const stream = new Tail(streamFile);
  const turns = new QwenTurns();
  /** The session that the stream last named. `/clear` starts another. */
  let session: string | undefined;
  let transcript: { path: string; tail: Tail } | undefined;

  function* readStream(): Generator<Signal> {
    for (const event of stream.read().flatMap(eventsIn)) {
      if (event.type === "submitted") {
        if (event.session !== session) transcript = undefined;
        session = event.session;
        // Unless the transcript then shows the prompt, a hook has rejected it.
        if (transcript) yield { type: "complaint" };
      }
      yield* turns.takeEvent(event);
    }
  }

  function readTranscript(): Entry[] {
    if (session && !transcript) {
      const path = findTranscript(session, launch);
      if (path) transcript = { path, tail: new Tail(path) };
    }
    return [...transcript?.tail.read() ?? []].flatMap((line) => entryOf(line, since) ?? []);
  }

  return {
    launch: { args: [`--json-file=${streamFile}`, ...logArgs] },
    get origin(): string {
      return `its event stream, and ${transcript?.path ?? "its transcript, not found yet"}`;
    },
    turnEnded: () => turns.turnEnded(),
    *poll(): Generator<Signal> {
      yield* readStream();
      // A response is logged before the transcript has it, so this order misses none of an entry's.
      const entries = readTranscript();
      for (const response of takeResponses(logDir)) yield* turns.takeResponse(response);
      for (const entry of entries) yield* turns.takeEntry(entry);
    },
  };
}
