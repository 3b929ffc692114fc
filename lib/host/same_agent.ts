/** Makes a session that is carried on the same as it was: its account, its mode and its directory. */
import { Failure } from "../failure.ts";
import type { HostSpec } from "../protocol/host_spec.ts";
import type { StoredLaunch } from "../store/launch_file.ts";
import { checksumOf } from "../store/secrets.ts";

/** Set to 1, it lets a session go on with the account of the shell that restarts it. */
const CHANGE_ACCOUNT = "RELAYKIT_CHANGE_ACCOUNT";

type Warn = (message: string) => void;
type Variables = Record<string, string | null>;

function inherited(name: string): string | null {
  return Deno.env.get(name) ?? null;
}

/** The variables that choose the account of the agent that `spec` starts. */
async function accountVariables({ agent }: HostSpec): Promise<readonly string[]> {
  if (agent?.profile === undefined) return [];
  const { account, env } = (await import("../agent/profiles/lookup.ts")).profileFor(agent);
  return account.filter((name) => !Object.hasOwn(env, name));
}

/** No secret is stored, so each must come from whoever restarts the session. */
function checkSecrets(
  { name, env = {} }: HostSpec,
  { secrets = {} }: StoredLaunch,
  account: readonly string[],
  warn: Warn,
): void {
  for (const [variable, checksum] of Object.entries(secrets)) {
    const value = env[variable] ?? inherited(variable);
    if (value !== null && checksumOf(value) === checksum) continue;
    const fault = `"${name}" was started with ${variable}, which is not stored, and here it ` +
      (value === null ? "is not set" : "has another value");
    if (account.includes(variable)) {
      const advice = `set it as it was, or set ${CHANGE_ACCOUNT}=1 to use this shell's account`;
      throw new Failure(`${fault}; ${advice}`, "failed", "other-account");
    }
    if (value === null) warn(fault);
  }
}

function keptVariables(
  spec: HostSpec,
  stored: StoredLaunch,
  account: readonly string[],
  warn: Warn,
): Variables {
  const env = { ...stored.env, ...spec.env };
  if (inherited(CHANGE_ACCOUNT) === "1") {
    for (const name of account) if (env[name] === stored.env?.[name]) delete env[name];
    // Its workers are to have its account, and not to decide on their own.
    return { ...env, [CHANGE_ACCOUNT]: null };
  }
  checkSecrets(spec, stored, account, warn);
  const pinned = account.filter((name) => stored.env?.[name] !== undefined);
  for (const name of pinned) env[name] = stored.env![name];
  const overruled = pinned.filter((name) => ![null, env[name]].includes(inherited(name)));
  if (overruled.length > 0) {
    warn(`"${spec.name}" keeps its own account, and does not get this ${overruled.join(", ")}`);
  }
  return env;
}

/**
 * `spec` with each variable that chooses its agent's account, set or unset, so that they are stored.
 * If it carries on the launch `stored`, it gets that one's, and its agent's mode and directory.
 */
export async function withSameAgent(
  spec: HostSpec,
  stored: StoredLaunch | undefined,
  warn: Warn,
): Promise<HostSpec> {
  const account = spec.step ? [] : await accountVariables(spec);
  const present = Object.fromEntries(account.map((name) => [name, inherited(name)]));
  if (!stored || stored.agent?.profile !== spec.agent?.profile) {
    return { ...spec, env: { ...present, ...spec.env } };
  }
  const env = { ...present, ...keptVariables(spec, stored, account, warn) };
  // Other arguments than before may choose another mode or directory.
  const isSameStart =
    JSON.stringify([spec.command, spec.cwd]) === JSON.stringify([stored.command, stored.cwd]);
  if (!spec.agent || !isSameStart) return { ...spec, env };
  const { mode = stored.agent?.mode, directory = stored.agent?.directory } = spec.agent;
  return { ...spec, env, agent: { ...spec.agent, mode, directory } };
}
