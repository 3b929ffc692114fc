/** Gemini CLI: the transcript of a session whose id relaykit chose. */
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { subdirectories } from "../../../store/layout.ts";
import type { Evidence, Moment, Signal } from "../../evidence/evidence.ts";
import { Tail } from "../../tail.ts";
import type { LaunchContext } from "../cli.ts";
import { Plans } from "./plans.ts";
import { GeminiTranscript, subagentCalls } from "./transcript.ts";

const SEARCH_GAP_MS = 100;
const OWN_SESSION = /^(-r|--resume|--session-id|--session-file)(=|$)/;

function filesIn(dir: string): string[] {
  return existsSync(dir) ? readdirSync(dir).map((name) => join(dir, name)) : [];
}

function transcripts(conversation: string, env: LaunchContext["env"]): string[] {
  const root = join(env.GEMINI_CLI_HOME || env.HOME || "/", ".gemini", "tmp");
  return subdirectories(root)
    .flatMap((project) => filesIn(join(root, project, "chats")))
    .filter((path) => path.endsWith(`-${conversation.slice(0, 8)}.jsonl`));
}

export function openGemini({ args, env, conversation: resumed }: LaunchContext): Evidence {
  const usersId = /(?:^|\n)--session-id[=\n](.+)/.exec(args.join("\n"))?.[1];
  const conversation = resumed ?? usersId ?? crypto.randomUUID();
  const named = !resumed && !args.some((arg) => OWN_SESSION.test(arg));
  const transcript = new GeminiTranscript(conversation, Date.now());
  const plans = new Plans();
  const tails = new Map<string, Tail>();
  /** The transcripts of the subagents that are at work, and the calls that started them. */
  const subagents = new Map<string, Tail>();
  const delegations = new Set<string>();
  const finished = new Set<string>();
  let searchedAt = -Infinity;
  let found = false;

  function subagentFiles(): string[] {
    return [...tails.keys()].flatMap((path) => filesIn(join(dirname(path), conversation)));
  }

  function* readSubagents(): Generator<Signal> {
    for (const path of subagentFiles()) {
      if (!subagents.has(path) && !finished.has(path)) subagents.set(path, new Tail(path));
    }
    for (const tail of subagents.values()) yield* tail.read().flatMap(subagentCalls);
  }

  function* readOwn(): Generator<Signal> {
    const records = [...tails.values()].flatMap((tail) => [...tail.read()]);
    if (records.length === 0) yield* transcript.settle(Date.now());
    for (const record of records) yield* transcript.take(record);
  }

  return {
    launch: { args: named ? [`--session-id=${conversation}`] : [] },
    get origin(): string {
      return [...tails.keys()].at(-1) ?? "its transcript, not found yet";
    },
    turnEnded(): void {
      for (const path of subagentFiles()) finished.add(path);
      subagents.clear();
      delegations.clear();
    },
    *poll({ expecting }: Moment): Generator<Signal> {
      if (expecting && !found && performance.now() - searchedAt > SEARCH_GAP_MS) {
        for (const path of transcripts(conversation, env)) {
          if (!tails.has(path)) tails.set(path, new Tail(path));
        }
        for (const path of subagentFiles()) finished.add(path);
        searchedAt = performance.now();
      }
      for (const signal of readOwn()) {
        found ||= signal.type === "prompt";
        if (signal.type === "tool" && signal.name === "invoke_agent") {
          if (signal.status === "started") delegations.add(signal.id);
          // The subagent's last calls end before the call that started it does.
          else if (delegations.delete(signal.id)) yield* readSubagents();
        }
        yield signal.type === "tool" ? plans.withPlan(signal) : signal;
      }
      if (delegations.size > 0) yield* readSubagents();
    },
  };
}
