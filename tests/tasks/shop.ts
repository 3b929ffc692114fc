/** A repository with worktrees that relaykit made, for tests that call the library in-process. */
import { assertEquals } from "@std/assert";
import { prune } from "../../lib/client/tasks/prune.ts";
import { withNewWorktree } from "../../lib/tasks/create.ts";

/** Keeps a test's `git` from the settings of whoever runs it. */
export const GIT_ENV = {
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_CONFIG_COUNT: "4",
  ...Object.fromEntries(
    [
      ["user.name", "Test"],
      ["user.email", "test@example.com"],
      ["protocol.file.allow", "always"],
      ["init.defaultBranch", "main"],
    ].flatMap((
      [key, value],
      i,
    ) => [[`GIT_CONFIG_KEY_${i}`, key], [`GIT_CONFIG_VALUE_${i}`, value]]),
  ),
};

/** Runs a shell script in `cwd`, which must succeed, and gives what it printed. */
export function sh(cwd, script) {
  const commit = 'commit() { echo "${2:-$1}" >>"$1"; git add -- "$1"; git commit -qm "$1"; }';
  const { code, stdout, stderr } = new Deno.Command("sh", {
    args: ["-ec", `${commit}\n${script}`],
    cwd,
    env: GIT_ENV,
  }).outputSync();
  assertEquals(code, 0, `${script}\n${new TextDecoder().decode(stderr)}`);
  return new TextDecoder().decode(stdout).trim();
}

export class Shop {
  constructor({ submodule = false } = {}) {
    this.dir = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "rk-" }));
    this.dataDir = `${this.dir}/data`;
    this.repo = `${this.dir}/shop`;
    sh(
      this.dir,
      `git init -q shop; cd shop; git config user.name Test; git config user.email t@example.com
       git config commit.gpgSign false; git config core.hooksPath "$PWD/.git/hooks"
       seq 30 >lines; printf '.env\\nignored/\\n' >.gitignore
       git add .; commit tracked`,
    );
    if (!submodule) return;
    sh(
      this.dir,
      `git init -q library; cd library; commit code; cd ../shop
       git submodule -q add "$PWD/../library" sub; git commit -qm sub`,
    );
  }

  /** Makes a worktree, runs `script` there, and gives its path. */
  async worktree(session, script = ":", request = {}) {
    const path = await withNewWorktree(
      this.dataDir,
      { session, from: this.repo, ...request },
      ({ path }) => Promise.resolve(path),
    );
    sh(path, `repo='${this.repo}' name=${session}\n${script}`);
    return path;
  }

  sh(script) {
    return sh(this.repo, script);
  }

  prune(options) {
    return prune(this.dataDir, options);
  }

  [Symbol.dispose]() {
    sh("/", `chmod -R u+rwX '${this.dir}'; rm -rf '${this.dir}'`);
  }
}

export function shopTest(name, body, options) {
  Deno.test(name, async () => {
    using shop = new Shop(options);
    await body(shop);
  });
}
