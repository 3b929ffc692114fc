/** The branch, the base and the files with which a worktree starts. */
import { assertEquals, assertMatch, assertRejects } from "@std/assert";
import { withNewWorktree } from "../../lib/tasks/create.ts";
import { baseOf } from "../../lib/tasks/task.ts";
import { sh, shopTest } from "./shop.ts";

const WITH_ORIGIN = `git clone -q --bare . ../origin; git remote add origin "$PWD/../origin"
  git checkout -q --detach; commit theirs
  for branch in fix other feature/x; do git push -q origin HEAD:refs/heads/$branch; done
  git checkout -q main`;

shopTest("a branch that only a remote has is tracked, under its own name", async (shop) => {
  shop.sh(WITH_ORIGIN);
  for (const [given, name] of [["fix", "fix"], ["origin/feature/x", "feature/x"]]) {
    const path = await shop.worktree("a", "test -e theirs", { branch: given });
    assertEquals(
      sh(path, "git rev-parse --abbrev-ref HEAD @{upstream}"),
      `${name}\norigin/${name}`,
    );
  }
  const refusal = (branch, text) =>
    assertRejects(() => shop.worktree("b", ":", { branch }), Error, text);
  await refusal("origin/absent", "git fetch origin");
  await refusal("main", "already");
  await refusal("a..b", "cannot name");
  shop.sh('git remote add fork "$PWD/../origin"; git fetch -q fork');
  await refusal("other", "fork and origin each have");
  shop.sh("git branch other");
  await refusal("origin/other", "does not track");
  assertEquals(sh(shop.dataDir, "ls worktrees"), "a\na-2");
});

shopTest("the base is recorded: the branch at hand, a given one, or a commit", async (shop) => {
  shop.sh(`${WITH_ORIGIN}; git tag v1; git checkout -qb topic`);
  const bases = {
    HEAD: "refs/heads/topic",
    main: "refs/heads/main",
    "origin/fix": "refs/remotes/origin/fix",
    other: "refs/remotes/origin/other",
    v1: shop.sh("git rev-parse HEAD"),
  };
  for (const [base, expected] of Object.entries(bases)) {
    const path = await shop.worktree("a", "! git rev-parse -q --verify @{upstream} 2>&1", { base });
    assertEquals(await baseOf(path), expected);
    assertEquals(sh(path, "git rev-parse HEAD"), shop.sh(`git rev-parse ${expected}`));
  }
  await assertRejects(() => shop.worktree("b", ":", { base: "--all" }), Error, "is no branch");
  shop.sh("git worktree add -q ../by-hand");
  assertEquals(await baseOf(`${shop.dir}/by-hand`), "refs/heads/topic");
  assertEquals(await baseOf(shop.repo), "refs/heads/main");
});

shopTest(
  ".worktreeinclude brings the ignored files that it matches, and no others",
  async (shop) => {
    shop.sh(
      `printf '\\357\\273\\277.env\\r\\n# keys\\r\\n\\r\\nignored/**\\r\\n!*.log\\r\\nloose\\r\\n' >.worktreeinclude
    mkdir -p app ignored/é; touch .env app/.env 'ignored/é/a b' ignored/x.log loose
    chmod 600 .env; ln -s ../.env ignored/link`,
    );
    const path = await shop.worktree("a");
    assertEquals(
      sh(path, "git -c core.quotePath=false ls-files --others"),
      ".env\napp/.env\nignored/link\nignored/é/a b",
    );
    assertEquals(Deno.statSync(`${path}/.env`).mode & 0o777, 0o600);
    assertEquals(Deno.readLinkSync(`${path}/ignored/link`), "../.env");
  },
);

shopTest(
  "a failing post-checkout hook is a warning; a failed start leaves nothing",
  async (shop) => {
    shop.sh(
      "printf '#!/bin/sh\\ntouch made\\nexit 3\\n' >.git/hooks/post-checkout; chmod +x .git/hooks/*t",
    );
    const start = ({ warnings }) => {
      assertMatch(warnings.join(), /post-checkout hook failed .*status 3/);
      throw new Error("no agent");
    };
    const request = { session: "a", from: shop.repo };
    await assertRejects(() => withNewWorktree(shop.dataDir, request, start), Error, "no agent");
    assertEquals(sh(shop.dataDir, "find . -mindepth 2"), "");
    assertEquals(shop.sh("git branch --list 'relaykit/*'; git worktree list | wc -l"), "1");
  },
);
