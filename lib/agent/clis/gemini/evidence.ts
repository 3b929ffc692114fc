/** Gemini CLI: the transcript of a session whose id relaykit chose, or that took its prompt. */
import { dirname, join } from "node:path";
import { isSameDirectory } from "../../evidence/same_directory.ts";
import type { Evidence, PollContext, Signal } from "../../evidence/evidence.ts";
import { Tail } from "../../evidence/tail.ts";
import type { LaunchContext } from "../cli.ts";
import { allTranscripts, filesIn, projectOf, withPrompt } from "./files.ts";
import { Plans } from "./plans.ts";
import { GeminiTranscript, subagentWork } from "./transcript.ts";

const SEARCH_GAP_MS = 100;
/** How long the known transcript gets to show a prompt, before the others are searched for it. */
const OWN_RECORD_MS = 700;
/** A prompt's record, or a new conversation, may be stamped a moment before its Enter is. */
const CLOCK_SLACK_MS = 1000;
const OWN_SESSION = /^(-r|--resume|--session-id|--session-file)(=|$)/;

class GeminiEvidence implements Evidence {
  readonly launch: Evidence["launch"];
  readonly #env: LaunchContext["env"];
  readonly #launchedAt = Date.now();
  readonly #plans = new Plans();
  readonly #tails = new Map<string, Tail>();
  /** The transcripts of the subagents that are at work, and the calls that started them. */
  readonly #subagents = new Map<string, Tail>();
  readonly #delegations = new Set<string>();
  readonly #finished = new Set<string>();
  #directory: string;
  #conversation: string;
  #transcript: GeminiTranscript;
  #searchedAt = -Infinity;
  /** The transcript is looked for before the first prompt too, since it names the directory. */
  #hasLookedOnce = false;
  #hasPrompt = false;
  /** When Gemini may have gone over to another conversation, by a command or the user's arguments. */
  #switches: { from: number; to: number }[] = [];

  constructor({ args, env, cwd, conversation: resumed }: LaunchContext) {
    const usersId = /(?:^|\n)--session-id[=\n](.+)/.exec(args.join("\n"))?.[1];
    const isUsersChoice = !resumed && args.some((arg) => OWN_SESSION.test(arg));
    this.#env = env;
    this.#directory = cwd;
    this.#conversation = resumed ?? usersId ?? crypto.randomUUID();
    this.#transcript = new GeminiTranscript(this.#conversation, this.#launchedAt);
    this.launch = { args: resumed || isUsersChoice ? [] : [`--session-id=${this.#conversation}`] };
    if (isUsersChoice && !usersId) this.#switches.push({ from: this.#launchedAt, to: Infinity });
  }

  get origin(): string {
    return [...this.#tails.keys()].at(-1) ?? "its transcript, not found yet";
  }

  turnEnded(): void {
    for (const path of this.#subagentFiles()) this.#finished.add(path);
    this.#subagents.clear();
    this.#delegations.clear();
  }

  commandRan(since: number): void {
    this.#switches.push({ from: since - CLOCK_SLACK_MS, to: Date.now() });
  }

  *poll({ up, expecting, sent }: PollContext): Generator<Signal> {
    const isWorthSearching = expecting || (up && !this.#hasLookedOnce);
    if (isWorthSearching && performance.now() - this.#searchedAt > SEARCH_GAP_MS) {
      if (!this.#hasPrompt) yield* this.#findById();
      if (sent && this.#switches.length > 0) this.#findByPrompt(sent);
      this.#searchedAt = performance.now();
      this.#hasLookedOnce ||= up;
    }
    for (const signal of this.#readOwn()) {
      if (signal.type === "prompt") [this.#hasPrompt, this.#switches] = [true, []];
      if (signal.type === "tool" && signal.name === "invoke_agent") {
        if (signal.status === "started") this.#delegations.add(signal.id);
        // The subagent's last calls end before the call that started it does.
        else if (this.#delegations.delete(signal.id)) yield* this.#readSubagents();
      }
      yield signal.type === "tool" ? this.#plans.withPlan(signal) : signal;
    }
    if (this.#delegations.size > 0) yield* this.#readSubagents();
  }

  *#findById(): Generator<Signal> {
    const ending = `-${this.#conversation.slice(0, 8)}.jsonl`;
    for (const path of allTranscripts(this.#env)) {
      if (!path.endsWith(ending) || this.#tails.has(path)) continue;
      this.#follow(path);
      this.#directory = projectOf(path) ?? this.#directory;
      yield { type: "directory", path: this.#directory };
    }
  }

  /** Takes up the one transcript that has the prompt, and that a switch can have led to. */
  #findByPrompt({ text, at }: NonNullable<PollContext["sent"]>): void {
    if (text === "" || Date.now() - at < OWN_RECORD_MS) return;
    const here = allTranscripts(this.#env)
      .filter((path) => isSameDirectory(projectOf(path) ?? "", this.#directory));
    const since = at - CLOCK_SLACK_MS;
    const found = withPrompt(here, text, since).filter(({ startedAt }) =>
      startedAt < this.#launchedAt ||
      this.#switches.some(({ from, to }) => from <= startedAt && startedAt <= to)
    );
    if (found.length !== 1 || this.#tails.has(found[0].path)) return;
    this.#conversation = found[0].conversation;
    this.#transcript = new GeminiTranscript(this.#conversation, since);
    this.#tails.clear();
    this.#follow(found[0].path);
  }

  #follow(path: string): void {
    this.#tails.set(path, new Tail(path));
    for (const earlier of this.#subagentFiles()) this.#finished.add(earlier);
  }

  #subagentFiles(): string[] {
    const folders = [...this.#tails.keys()].map((path) => join(dirname(path), this.#conversation));
    return folders.flatMap(filesIn);
  }

  *#readSubagents(): Generator<Signal> {
    for (const path of this.#subagentFiles()) {
      const isNew = !this.#subagents.has(path) && !this.#finished.has(path);
      if (isNew) this.#subagents.set(path, new Tail(path));
    }
    for (const tail of this.#subagents.values()) yield* tail.read().flatMap(subagentWork);
  }

  *#readOwn(): Generator<Signal> {
    const records = [...this.#tails.values()].flatMap((tail) => [...tail.read()]);
    if (records.length === 0) yield* this.#transcript.settle(Date.now());
    for (const record of records) yield* this.#transcript.take(record);
  }
}

export function openGemini(launch: LaunchContext): Evidence {
  return new GeminiEvidence(launch);
}
