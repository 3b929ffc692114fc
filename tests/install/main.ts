/**
 * `deno task test:install`: a user who is not root installs this checkout from a Git URL, as the
 * README says. That needs the npm registry. readme_test.ts then goes on with only loopback.
 */
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { findExecutable } from "../../lib/terminal/executable.ts";
import { installed } from "../agents/install.ts";
import { onLoopback } from "../agents/loopback.ts";
import { INSTALL } from "../support/readme.ts";
import { runCleared } from "../support/run_cleared.ts";
import { ROOT } from "../support/sandbox.ts";
import { AS_NEWCOMER, giveToNewcomer } from "./newcomer.ts";

/** The variables with which this machine reaches the registry. */
const NETWORK = /^(npm_config_registry|https?_proxy|no_proxy|node_extra_ca_certs)$/i;

/** Commits the checkout as it is now, uncommitted changes too, to a new repository at `path`. */
function publish(path: string): string {
  const env = { PATH: Deno.env.get("PATH") };
  const git = (...args: string[]): void => {
    const author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
    runCleared(["git", ...author, "--git-dir", path, ...args], { cwd: ROOT, env });
  };
  git("init", "--quiet", "--bare", "--initial-branch=main");
  git("--work-tree=.", "add", "--all");
  git("--work-tree=.", "commit", "--quiet", "--message=The checkout");
  return pathToFileURL(path).href;
}

function install(home: string, url: string): void {
  const network = Object.entries(Deno.env.toObject()).filter(([name]) => NETWORK.test(name));
  const PATH = `${dirname(findExecutable("node", "/")!)}:/usr/bin:/bin`;
  const script = INSTALL.join("\n").replace("URL", url);
  const env = { ...Object.fromEntries(network), HOME: home, PATH };
  runCleared([...AS_NEWCOMER, "sh", "-exc", script], { cwd: home, env });
}

if (Deno.uid() !== 0) throw new Error("this needs root, in order to become another user");
await installed("claude");
const scratch = Deno.realPathSync(Deno.makeTempDirSync({ dir: "/tmp", prefix: "rk-install-" }));
try {
  const url = publish(join(scratch, "relaykit.git"));
  // The rig of a real CLI has its home here.
  const home = join(scratch, "cli-home");
  Deno.mkdirSync(home);
  giveToNewcomer(scratch);
  install(home, url);
  const test = ["test", "-A", "--no-check", "tests/install/readme_test.ts", "--", scratch];
  Deno.exitCode = (await onLoopback(test).spawn().status).code;
} finally {
  Deno.removeSync(scratch, { recursive: true });
}
