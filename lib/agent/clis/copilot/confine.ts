/** Makes a headless Copilot answer and do nothing else. */
import type { LaunchExtras } from "../../launch/extras.ts";

export function confine(): LaunchExtras {
  // The list names a tool that does not exist, so no real one is available.
  return { args: ["--available-tools=relaykit-none", "--disable-builtin-mcps"] };
}
