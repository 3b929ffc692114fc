/** Signing in: the editor runs `relaykit acp` in a terminal, and that opens the CLI's own login. */
import type { AuthMethod } from "@agentclientprotocol/sdk";
import { installedProfiles } from "../agent/profiles/installed.ts";
import type { Profile } from "../agent/profiles/profile.ts";
import { findProfile, profileFor, profileNames } from "../agent/profiles/lookup.ts";
import { Failure } from "../failure.ts";
import { selfCommand, selfVariables } from "../self.ts";
import { findExecutable } from "../terminal/executable.ts";
import { type AcpOptions, SIGN_IN_VARIABLE } from "./options.ts";

/** One method for the agent that is served or, where the editor may choose, for each. */
export function signInMethods({ agent, join }: AcpOptions): AuthMethod[] {
  if (join !== undefined) return [];
  const profiles = agent ? [profileFor(agent)] : installedProfiles(Deno.cwd());
  // With none installed, the first method at least says what to install.
  if (profiles.length === 0) profiles.push(findProfile(profileNames()[0])!);
  return profiles.filter(({ signIn }) => signIn).map(methodOf);
}

function methodOf({ name, description }: Profile): AuthMethod {
  const label = `Sign in to ${description || name}`;
  const args = ["--sign-in", name];
  const [command, ...prefix] = selfCommand();
  // Zed 0.226 knows only the method's earlier form, which names the whole command.
  const whole = { label, command, args: [...prefix, "acp", ...args], env: selfVariables() };
  const env = { [SIGN_IN_VARIABLE]: name };
  return { type: "terminal", id: name, name: label, args, env, _meta: { "terminal-auth": whole } };
}

/** Runs the CLI's own login on this terminal, and gives its exit status. */
export async function signIn(name: string): Promise<number> {
  const { command: [program], signIn: args, env } = profileFor({ profile: name });
  if (!args) throw new Failure(`the profile ${name} has no "signIn" arguments; add them`, "usage");
  const path = findExecutable(program, Deno.cwd(), env.PATH);
  if (!path) throw new Failure(`${program} is not on PATH; install it, then sign in`);
  return (await new Deno.Command(path, { args, env }).spawn().status).code;
}
