/** What a step's `cli` names: a profile, or any other program. */
import { dirname, resolve } from "node:path";
import { headlessCommand, modelArgs } from "../../agent/profiles/command.ts";
import type { Profile } from "../../agent/profiles/profile.ts";
import { findProfile } from "../../agent/profiles/lookup.ts";
import { Failure } from "../../failure.ts";
import type { CliChoice, ModelStep } from "./spec.ts";

/** How a step's CLI is started. */
export interface Cli {
  /** The program and its first arguments. */
  readonly command: string[];
  /** Absent for a program that has none. */
  readonly profile?: Profile;
}

/** How a step of `type` starts the CLI that it chose. Throws if that CLI cannot serve so. */
export function resolveCli(
  type: ModelStep["type"],
  { cli = "", model }: CliChoice,
  flowFile: string,
): Cli {
  const profile = cli.includes("/") ? undefined : findProfile(cli);
  if (profile) {
    const command = type === "llm"
      ? headlessCommand(profile, model)
      : [...profile.command, ...modelArgs(profile, model)];
    return { command, profile };
  }
  if (type === "llm") {
    throw new Failure(`an llm step needs a profile, not "${cli}"; 'relaykit agents' lists them`);
  }
  if (model) throw new Failure(`"${cli}" is not a profile, so it takes no model; remove that`);
  return { command: [cli.includes("/") ? resolve(dirname(flowFile), cli) : cli] };
}
