// deno-lint-ignore-file no-import-prefix
// Importing a file of the package makes Deno fetch all of it, and `deno compile` embed it.
import manifest from "npm:node-pty@1.2.0-beta.19/package.json" with { type: "json" };

/** The path of one of node-pty's native files for this machine. */
export function prebuilt(file: string): string {
  const folder = `${Deno.build.os}-${Deno.build.arch === "aarch64" ? "arm64" : "x64"}`;
  // relaykit's own builds are bundled into JavaScript, and map the bare name to a copy beside it.
  const root = import.meta.url.endsWith(".js") ? "node-pty" : `npm:node-pty@${manifest.version}`;
  const url = new URL(import.meta.resolve(`${root}/prebuilds/${folder}/${file}`));
  // Loading `node:url` for this would take a twentieth of a host's start.
  return decodeURIComponent(url.pathname);
}
