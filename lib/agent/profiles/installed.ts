import { Failure } from "../../failure.ts";
import { findExecutable } from "../../terminal/executable.ts";
import type { Profile } from "./profile.ts";
import { findProfile, profileNames } from "./lookup.ts";

/** The profiles whose program can be started in `cwd`. `relaykit agents` reports faulty ones. */
export function installedProfiles(cwd: string): Profile[] {
  return profileNames().flatMap((name) => {
    try {
      const profile = findProfile(name)!;
      return findExecutable(profile.command[0], cwd, profile.env.PATH) ? [profile] : [];
    } catch (error) {
      if (error instanceof Failure) return [];
      throw error;
    }
  });
}
