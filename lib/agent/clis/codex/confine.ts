/** Makes a headless Codex answer and do nothing else. */
import { Failure } from "../../../failure.ts";
import type { LaunchExtras } from "../../launch/extras.ts";
import type { HeadlessContext } from "../cli.ts";

/** Listing the servers asks each remote one whether it needs a login. */
const LISTING_MS = 60_000;

/** Codex has no switch for all its tools. The sandbox stops the one that edits files. */
const FEATURES_OFF = [
  "shell_tool",
  "unified_exec",
  "hooks",
  "multi_agent",
  "goals",
  "view_image",
  "image_generation",
  "browser_use",
  "computer_use",
  "plugins",
  "apps",
].map((feature) => `--config=features.${feature}=false`);

export async function confine(context: HeadlessContext): Promise<LaunchExtras> {
  // An empty table would be merged with the user's, so each server is switched off by name.
  const servers = (await serverNames(context))
    .map((name) => `${JSON.stringify(name)}={enabled=false}`);
  return {
    args: [
      "--skip-git-repo-check",
      "--ephemeral",
      "--sandbox=read-only",
      "--config=web_search=disabled",
      `--config=mcp_servers={${servers.join(",")}}`,
      ...FEATURES_OFF,
    ],
  };
}

async function serverNames({ program, dir, env }: HeadlessContext): Promise<string[]> {
  const { success, stdout, stderr } = await new Deno.Command(program, {
    args: ["mcp", "list", "--json", ...FEATURES_OFF],
    cwd: dir,
    env,
    stdin: "null",
    signal: AbortSignal.timeout(LISTING_MS),
  }).output();
  const decoder = new TextDecoder();
  if (!success) {
    const cause = decoder.decode(stderr).trim() || "it did not answer";
    throw new Failure(`cannot list Codex's MCP servers, to switch them off: ${cause}`);
  }
  return JSON.parse(decoder.decode(stdout)).map(({ name }: { name: string }) => name);
}
