/** Makes a headless Claude Code answer and do nothing else. */
import type { LaunchExtras } from "../../launch/extras.ts";

export function confine(): LaunchExtras {
  return {
    args: [
      "--tools=",
      // No hooks, plugins or skills. Unlike `--bare`, this keeps a subscription's login.
      "--safe-mode",
      "--strict-mcp-config",
      // A project's settings can name commands that are not hooks, such as `apiKeyHelper`.
      "--setting-sources=user",
      "--no-session-persistence",
    ],
  };
}
