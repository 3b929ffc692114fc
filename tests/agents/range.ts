/**
 * `deno task cli-range [CLI...]`: runs a few cases on the newest version of each CLI, and on one that
 * is three months older. It is not part of CI, since it downloads and runs whatever is new.
 */
import { rmSync } from "node:fs";
import { type CliName, CLIS } from "./clis.ts";
import { cacheOf, installed } from "./install.ts";
import { onLoopback } from "./loopback.ts";

const THREE_MONTHS_MS = 91 * 24 * 3600 * 1000;

async function npmView(name: CliName, field: string): Promise<unknown> {
  const args = ["view", CLIS[name].package, field, "--json"];
  const { success, stdout } = await new Deno.Command("npm", { args, stderr: "inherit" }).output();
  if (!success) throw new Error(`npm does not know ${CLIS[name].package}`);
  return JSON.parse(new TextDecoder().decode(stdout));
}

/** The newest release, and the last that came out three months or more before it. */
async function rangeOf(name: CliName): Promise<string[]> {
  const available = [await npmView(name, "versions")].flat();
  const times = await npmView(name, "time") as Record<string, string>;
  const releases = Object.keys(times)
    .filter((version) => /^[\d.]+$/.test(version) && available.includes(version))
    .sort((one, other) => other.localeCompare(one, "en", { numeric: true }));
  const limit = Date.parse(times[releases[0]]) - THREE_MONTHS_MS;
  const older = releases.find((version) => Date.parse(times[version]) <= limit);
  return older ? [releases[0], older] : [releases[0]];
}

async function passes(name: CliName, version: string): Promise<boolean> {
  const pinned = CLIS[name].version;
  CLIS[name].version = version;
  try {
    await installed(name);
    const env = { RANGE_CLI: name, RANGE_VERSION: version };
    const tests = onLoopback(["test", "-A", "--no-check", "tests/agents/range_cases.ts"], { env });
    return (await tests.spawn().status).success;
  } finally {
    if (version !== pinned) rmSync(cacheOf(name), { recursive: true });
    CLIS[name].version = pinned;
  }
}

const results = [];
for (const name of (Deno.args.length > 0 ? Deno.args : Object.keys(CLIS)) as CliName[]) {
  if (!Object.hasOwn(CLIS, name)) throw new Error(`the CLIs are ${Object.keys(CLIS).join(", ")}`);
  for (const version of await rangeOf(name)) {
    const result = await passes(name, version).then((ok) => ok ? "passed" : "FAILED", String);
    results.push({ name, version, result });
  }
}
console.table(results);
Deno.exit(results.every(({ result }) => result === "passed") ? 0 : 1);
