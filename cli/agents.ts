import { findProfile, profileDir, profileNames } from "../lib/agent/profiles/lookup.ts";
import { Failure } from "../lib/failure.ts";
import { findExecutable } from "../lib/terminal/executable.ts";
import { defineCommand, JSON_FLAG } from "./command.ts";
import { print, printJson, table, warn } from "./print.ts";

interface Row {
  readonly name: string;
  readonly description?: string;
  readonly command?: string[];
  /** The executable, or `null` if it is not on PATH. */
  readonly path?: string | null;
  readonly replies?: "exact" | "screen";
  readonly file?: string;
  readonly error?: string;
}

function rowOf(name: string): Row {
  try {
    const { description, command, env, evidence, file } = findProfile(name)!;
    const path = findExecutable(command[0], Deno.cwd(), env.PATH) ?? null;
    return { name, description, command, path, replies: evidence ? "exact" : "screen", file };
  } catch (error) {
    if (error instanceof Failure) return { name, error: error.message };
    throw error;
  }
}

function cellsOf({ name, description = "", command, path, replies }: Row): string[] {
  const program = command ? path ?? `not installed (${command[0]})` : "faulty profile";
  return [name, replies ?? "-", program, description];
}

export default defineCommand({
  details: "Shows each profile, where its replies come from, and whether its CLI is on PATH. " +
    `Your own\nprofiles are NAME.jsonc in ${profileDir() ?? "$XDG_CONFIG_HOME/relaykit/profiles"}.`,
  flags: JSON_FLAG,
  examples: ["relaykit agents"],
  run({ flags: { json } }): number {
    const rows = profileNames().map(rowOf);
    if (json) printJson(rows);
    else print(table([["PROFILE", "REPLIES", "PROGRAM", "DESCRIPTION"], ...rows.map(cellsOf)]));
    const errors = rows.flatMap(({ error }) => error ?? []);
    errors.forEach((error) => warn(error));
    return errors.length > 0 ? 1 : 0;
  },
});
