/** The defaults with which `new` and `top` start an agent. */
import { installedProfiles } from "../../agent/profiles/installed.ts";
import { Failure } from "../../failure.ts";
import { basename } from "../../path.ts";
import { readSettings } from "../../store/settings.ts";

/** On a terminal this roomy, fewer dialogs are cut short before anyone attaches. */
export const ROOMY_SIZE = { cols: 120, rows: 40 };

/** The `agent` of the settings; or else, for a session on this machine in `cwd`, the first installed. */
export async function defaultProfile(cwd: string | undefined): Promise<string> {
  const profile = (await readSettings()).agent ?? (cwd && installedProfiles(cwd)[0]?.name);
  if (profile) return profile;
  if (!cwd) throw new Failure("name the agent on that machine with --agent", "usage");
  throw new Failure("no agent is on PATH; 'relaykit agents' lists those that relaykit knows");
}

/** What to name a session after: its branch if one is given, or else its directory and its agent. */
export function readableName(profile: string, cwd?: string, branch?: string): string {
  const plain = (text: string): string =>
    text.replace(/[^\p{L}\p{N}_.-]+/gu, "-").replace(/^[.-]+/, "").slice(0, 20).replace(/-+$/, "");
  const ofBranch = plain(basename(branch ?? ""));
  return ofBranch || [plain(basename(cwd ?? "")), profile].filter(Boolean).join("-");
}
