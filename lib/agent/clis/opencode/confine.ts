/** Makes a headless OpenCode answer and do nothing else. */
import { parse } from "../../../deps/jsonc.ts";
import type { LaunchExtras } from "../../launch/extras.ts";
import type { HeadlessContext } from "../cli.ts";

const AGENT = "relaykit-llm";

export function confine({ env }: HeadlessContext, name = "opencode"): LaunchExtras {
  const prefix = name.toUpperCase();
  const own = parse(env[`${prefix}_CONFIG_CONTENT`] ?? "{}");
  // An agent's permissions come after the user's general ones, and the last match wins.
  const agent = { ...own?.agent, [AGENT]: { mode: "primary", permission: { "*": "deny" } } };
  return {
    // With a title, it does not spend a second request on making one up.
    args: ["--pure", `--agent=${AGENT}`, "--title=llm step"],
    env: {
      [`${prefix}_CONFIG_CONTENT`]: JSON.stringify({ ...own, agent }),
      [`${prefix}_DISABLE_PROJECT_CONFIG`]: "1",
    },
  };
}
