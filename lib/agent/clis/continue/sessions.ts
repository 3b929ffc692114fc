/** Continue's saved sessions, which have the words of a prompt that its log lacks. */
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { parseJson } from "../../../bytes.ts";
import * as z from "../../../deps/zod.ts";
import type { LaunchContext } from "../cli.ts";
import { homeOf } from "./home.ts";

/** The kernel stamps files from a clock that lags by up to one tick. */
const CLOCK_SLACK_MS = 20;

const Session = z.object({
  history: z.array(z.object({
    message: z.object({
      role: z.string(),
      content: z.union([z.string(), z.array(z.object({ text: z.optional(z.string()) }))]),
    }),
  })),
});

export class Sessions {
  readonly #dir: string;

  constructor(launch: Pick<LaunchContext, "cwd" | "env">) {
    this.#dir = join(homeOf(launch), "sessions");
  }

  has(id: string): boolean {
    return existsSync(this.#pathOf(id));
  }

  /**
   * The session that took a prompt at some time after `since`. That is `known`, unless `/clear` has
   * started another, which is not logged. The new one must then be the only one that was saved.
   */
  savedSince(since: number, known: string): string {
    const wasSaved = (id: string): boolean => {
      const savedAt = statSync(this.#pathOf(id), { throwIfNoEntry: false })?.mtimeMs ?? 0;
      // Some file systems keep only whole seconds.
      const slackMs = CLOCK_SLACK_MS + (savedAt % 1000 === 0 ? 1000 : 0);
      return savedAt >= since - slackMs;
    };
    if (wasSaved(known)) return known;
    const ids = readdirSync(this.#dir).map((name) => basename(name, ".json"));
    const saved = ids.filter((id) => id !== "sessions" && wasSaved(id));
    if (saved.length !== 1) throw new Error("its new session cannot be told from another's");
    return saved[0];
  }

  /** The last prompt, or nothing while the file is being rewritten. */
  lastPrompt(id: string): string | undefined {
    const json = parseJson(readFileSync(this.#pathOf(id), "utf8"));
    if (json === undefined) return undefined;
    const said = Session.parse(json).history.findLast(({ message }) => message.role === "user");
    const content = said?.message.content ?? "";
    return typeof content === "string" ? content : content.map(({ text = "" }) => text).join("");
  }

  #pathOf(id: string): string {
    return join(this.#dir, `${id}.json`);
  }
}
