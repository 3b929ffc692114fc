/** Starts the scripted TUI in a sandbox, as the session `a`. */
import { installScripted } from "../fixtures/scripted_tui_profiles.ts";
import type { Sandbox } from "../support/sandbox.ts";
import { AgentClient } from "./client.ts";

export const PROFILES = ["scripted", "scripted-exact"];

export async function connect(box: Sandbox, mode?: "view"): Promise<AgentClient> {
  return box.use(await AgentClient.connect(box.sessionDir("a"), mode));
}

export async function scripted(box: Sandbox, profile: string, args = [], flags = []) {
  const log = installScripted(box.path(".config"));
  const serve = async (): Promise<AgentClient> => {
    await box.serve("a", args, ["--agent", profile, ...flags]);
    return connect(box);
  };
  const exact = profile === "scripted-exact";
  return {
    client: await serve(),
    serve,
    /** The values that the TUI has logged under `key`. */
    logged: (key: string) => log().flatMap((entry) => key in entry ? [entry[key]] : []),
    log,
    source: exact ? "exact" : "screen",
    /** The reply to `mock-say WORD`. */
    says: (word: string): string => exact ? `The word is **${word}**.` : `The word is ${word}.`,
  };
}

/** Waits until a queued prompt has been looked at and left alone, and says what it waits for. */
export async function heldBack(box: Sandbox): Promise<string> {
  const stoodStill = /for ([2-9]|\d\d+) s$/;
  for (const deadline = Date.now() + 30_000; Date.now() < deadline;) {
    const facts = await box.json("agents", "explain", "a");
    if (stoodStill.test(facts.screen)) return facts["next prompt"];
  }
  throw new Error("the screen never stood still");
}
