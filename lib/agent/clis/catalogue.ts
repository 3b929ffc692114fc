/**
 * The built-in profiles, without the code of their CLIs in `built_in.ts`, which is slow to load.
 * A plain host and an editor's first request need only this.
 */
import claude from "./claude/profile.jsonc" with { type: "text" };
import codex from "./codex/profile.jsonc" with { type: "text" };
import continueProfile from "./continue/profile.jsonc" with { type: "text" };
import copilot from "./copilot/profile.jsonc" with { type: "text" };
import gemini from "./gemini/profile.jsonc" with { type: "text" };
import kilo from "./kilo/profile.jsonc" with { type: "text" };
import kimi from "./kimi/profile.jsonc" with { type: "text" };
import opencode from "./opencode/profile.jsonc" with { type: "text" };
import pi from "./pi/profile.jsonc" with { type: "text" };
import qwen from "./qwen/profile.jsonc" with { type: "text" };

/** The text of each built-in profile, by its name. */
export const BUILT_IN_PROFILES: ReadonlyMap<string, string> = new Map(
  Object.entries({
    claude,
    codex,
    gemini,
    opencode,
    copilot,
    qwen,
    continue: continueProfile,
    kilo,
    pi,
    kimi,
  }),
);

/** The program that each of them starts, with the profile's name. A test keeps it equal to them. */
export const PROFILE_OF_PROGRAM: ReadonlyMap<string, string> = new Map(
  [...BUILT_IN_PROFILES.keys()].map((name) => [name === "continue" ? "cn" : name, name]),
);
