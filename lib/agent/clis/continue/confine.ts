/** Makes a headless Continue answer and do nothing else. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { LaunchExtras } from "../../launch/extras.ts";
import type { HeadlessContext } from "../cli.ts";
import { homeOf } from "./home.ts";

export function confine({ dir, env }: HeadlessContext): LaunchExtras {
  const config = join(homeOf({ cwd: dir, env }), "config.yaml");
  // Unless the file is named, Continue writes an ANTHROPIC_API_KEY of its environment into it.
  return { args: ["--exclude=*", ...existsSync(config) ? [`--config=${config}`] : []] };
}
