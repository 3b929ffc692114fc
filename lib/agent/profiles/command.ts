/** The command lines of a profile. */
import { Failure } from "../../failure.ts";
import type { Mode, Profile } from "./profile.ts";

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

/** The arguments that start in a copy of `conversation`. */
export function forkArgs(profile: Profile, conversation: string | undefined): string[] {
  if (conversation === undefined) return [];
  if (profile.fork) return fill(profile.fork, "{conversation}", conversation);
  throw new Failure(
    `${profile.name} cannot fork a conversation; start a new one`,
    "usage",
    "no-fork",
  );
}

/** The profile's mode of this `id`. */
export function modeOf(profile: Profile, id: string): Mode {
  const { modes = [] } = profile.screen;
  const mode = modes.find((mode) => mode.id === id);
  if (mode) return mode;
  const known = modes.map(({ id }) => id).join(", ") || "none";
  throw new Failure(`there is no mode "${id}"; ${profile.name} has ${known}`, "usage");
}

/** The command that reads a prompt on stdin and prints the reply. Run it with `profile.env`. */
export function headlessCommand(profile: Profile, model?: string): string[] {
  const command = Array.isArray(profile.headless) ? profile.headless : profile.headless?.command;
  if (command) return [...command, ...modelArgs(profile, model)];
  throw new Failure(`the profile ${profile.name} has no "headless" command; add one`, "usage");
}
