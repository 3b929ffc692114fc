/** Makes a headless OpenCode answer and do nothing else. */
import { parse } from "../../../deps/jsonc.ts";
import type { LaunchExtras } from "../../launch/extras.ts";
import type { HeadlessContext } from "../cli.ts";

const AGENT = "relaykit-llm";

export function confine({ env }: HeadlessContext): LaunchExtras {
  const own = parse(env.OPENCODE_CONFIG_CONTENT ?? "{}");
  // An agent's permissions come after the user's general ones, and the last match wins.
  const agent = { ...own?.agent, [AGENT]: { mode: "primary", permission: { "*": "deny" } } };
  return {
    // With a title, it does not spend a second request on making one up.
    args: ["--pure", `--agent=${AGENT}`, "--title=llm step"],
    env: {
      OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...own, agent }),
      OPENCODE_DISABLE_PROJECT_CONFIG: "1",
    },
  };
}
