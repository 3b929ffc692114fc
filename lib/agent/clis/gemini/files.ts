/** Finds Gemini CLI's transcripts. It keeps none of them open, and names its session nowhere else. */
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "../../../deps/zod.ts";
import { subdirectories } from "../../../store/layout.ts";
import { squash } from "../../screen/reply_text.ts";
import { Tail } from "../../evidence/tail.ts";
import type { LaunchContext } from "../cli.ts";
import { promptIn } from "./transcript.ts";

const Header = z.object({ sessionId: z.string(), startTime: z.string() });

/** A transcript, with its conversation and the time at which that began. */
export interface Found {
  readonly path: string;
  readonly conversation: string;
  readonly startedAt: number;
}

export function filesIn(dir: string): string[] {
  return existsSync(dir) ? readdirSync(dir).map((name) => join(dir, name)) : [];
}

/** The transcripts of all projects, without those of subagents. */
export function allTranscripts(env: LaunchContext["env"]): string[] {
  const root = join(env.GEMINI_CLI_HOME || env.HOME || "/", ".gemini", "tmp");
  return subdirectories(root).flatMap((project) => filesIn(join(root, project, "chats")))
    .filter((path) => path.endsWith(".jsonl"));
}

/** The directory in which the conversation of this transcript is held, if Gemini has noted it. */
export function projectOf(transcript: string): string | undefined {
  const note = join(dirname(dirname(transcript)), ".project_root");
  return existsSync(note) ? readFileSync(note, "utf8").trim() : undefined;
}

/** Those of `transcripts` that have taken the prompt `text` at `since` or later. */
export function withPrompt(transcripts: readonly string[], text: string, since: number): Found[] {
  return transcripts.flatMap((path) => {
    if ((statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) < since) return [];
    const records = [...new Tail(path).read()];
    const header = Header.safeParse(records[0]).data;
    const hasIt = records.some((record) =>
      squash(promptIn(record, since) ?? "").includes(squash(text))
    );
    if (!header || !hasIt) return [];
    return [{ path, conversation: header.sessionId, startedAt: Date.parse(header.startTime) }];
  });
}
