/**
 * `registry_entry.ts REPOSITORY_URL SHA256SUMS`: prints the `agent.json` with which this release is
 * listed in the ACP registry, beside registry/icon.svg.
 */
import config from "../deno.json" with { type: "json" };

const PLATFORMS: Readonly<Record<string, string>> = {
  "relaykit-x86_64-unknown-linux-gnu": "linux-x86_64",
  "relaykit-aarch64-unknown-linux-gnu": "linux-aarch64",
  "relaykit-x86_64-apple-darwin": "darwin-x86_64",
  "relaykit-aarch64-apple-darwin": "darwin-aarch64",
};

const [repository, sums] = Deno.args;
const { version, license } = config;
const binaries = Deno.readTextFileSync(sums).trim().split("\n").map((line) => {
  const [sha256, file] = line.split(/\s+/);
  if (!PLATFORMS[file]) throw new Error(`${sums} names ${file}, which is for no known platform`);
  const archive = `${repository}/releases/download/v${version}/${file}`;
  return [PLATFORMS[file], { archive, sha256, cmd: `./${file}`, args: ["acp"] }];
});
const entry = {
  id: "relaykit",
  name: "relaykit",
  version,
  description: "Any terminal coding agent, in a terminal that you can attach to",
  repository,
  license,
  license_url: `${repository}/blob/v${version}/LICENSE`,
  distribution: { binary: Object.fromEntries(binaries) },
};
console.log(JSON.stringify(entry, null, 2));
