/** The command lines of a profile. */
import { Failure } from "../failure.ts";
import type { Profile } from "./profile.ts";

function fill(words: readonly string[], placeholder: string, value: string): string[] {
  return words.map((word) => word.replaceAll(placeholder, () => value));
}

/** The arguments that choose `model`. */
export function modelArgs(profile: Profile, model: string | undefined): string[] {
  if (model === undefined) return [];
  if (profile.model) return fill(profile.model, "{model}", model);
  throw new Failure(`the profile ${profile.name} has no "model" arguments; add them`, "usage");
}

/** The arguments that bring back `conversation`. */
export function resumeArgs(profile: Profile, conversation: string | undefined): string[] {
  return conversation && profile.resume ? fill(profile.resume, "{conversation}", conversation) : [];
}

/** The command that reads a prompt on stdin and prints the reply. Run it with `profile.env`. */
export function headlessCommand(profile: Profile, model?: string): string[] {
  const command = Array.isArray(profile.headless) ? profile.headless : profile.headless?.command;
  if (command) return [...command, ...modelArgs(profile, model)];
  throw new Failure(`the profile ${profile.name} has no "headless" command; add one`, "usage");
}
