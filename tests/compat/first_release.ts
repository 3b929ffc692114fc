/** The first release, from this repository's history, run from source beside the present one. */
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/sandbox.ts";

export const FIRST_RELEASE = "a6c41e9";

function sh(script, cwd) {
  const { success, stderr } = new Deno.Command("sh", { args: ["-ec", script], cwd }).outputSync();
  if (!success) throw new Error(`${script}: ${new TextDecoder().decode(stderr)}`);
}

/** The directory of its tree, ready to run. */
export function firstReleaseTree() {
  const tree = join(ROOT, ".cache", `release-${FIRST_RELEASE}`);
  if (existsSync(tree)) return tree;
  const draft = Deno.makeTempDirSync({ dir: join(ROOT, ".cache") });
  sh(`git archive -o '${draft}/tree.tar' ${FIRST_RELEASE}`, ROOT);
  sh("tar -xf tree.tar && rm tree.tar && mkdir .cache && cp deno.lock .cache", draft);
  const links = join(ROOT, ".cache/links");
  if (existsSync(links)) cpSync(links, join(draft, ".cache/links"), { recursive: true });
  try {
    Deno.renameSync(draft, tree);
  } catch {
    Deno.removeSync(draft, { recursive: true }); // Another test file got there first.
  }
  return tree;
}

/** The command that starts it. */
export function firstRelease() {
  const tree = firstReleaseTree();
  return [
    Deno.execPath(),
    "run",
    "-Aq",
    "--config",
    join(tree, "deno.json"),
    join(tree, "cli/main.ts"),
  ];
}
