/** Makes a headless Gemini CLI answer and do nothing else. */
import type { LaunchExtras } from "../../launch/extras.ts";
import { writeLaunchFile } from "../../launch/files.ts";
import type { HeadlessContext } from "../cli.ts";

const DENY_ALL = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n';

export function confine({ dir }: HeadlessContext): LaunchExtras {
  writeLaunchFile(dir, "no-tools.toml", DENY_ALL);
  return {
    args: [
      // It does not run headless in an untrusted folder. The one that this trusts is relaykit's.
      "--skip-trust",
      "--policy=no-tools.toml",
      "--extensions=none",
      "--allowed-mcp-server-names=relaykit-none",
    ],
  };
}
