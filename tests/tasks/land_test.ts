/** Landing a worktree, with no session round it. */
import { assert, assertEquals, assertMatch, assertRejects } from "@std/assert";
import { existsSync } from "node:fs";
import { landWorktree, planLanding } from "../../lib/tasks/land/land.ts";
import { removeWorktree } from "../../lib/tasks/remove.ts";
import { writeExecutable } from "../support/executable.ts";
import { sh, shopTest } from "./shop.ts";

const land = (path, options) =>
  landWorktree(path, {
    subject: "Do the task",
    description: "",
    refuseIfBusy: () => Promise.resolve(),
    ...options,
  });

/** All that a person could see of a checkout. */
const stateOf = (path) =>
  sh(
    path,
    `git rev-parse HEAD --symbolic-full-name HEAD; git status --porcelain=v2 --ignored; git ls-files -v
     git diff; git rev-parse -q --verify MERGE_HEAD || :`,
  );

const hook = (shop, name, script) =>
  writeExecutable(`${shop.repo}/.git/hooks/${name}`, `#!/bin/sh\n${script}\n`);

const UNTIDY =
  `commit work; echo staged >>lines; git add lines; echo later >>lines; echo new >'né w'
  echo key >.env; touch intent; git add -N intent`;

async function assertRefused(shop, path, options, expected) {
  const before = { main: stateOf(shop.repo), worktree: stateOf(path) };
  const error = await assertRejects(() => land(path, options));
  assertMatch(`${error.code}: ${error.message}`, expected);
  assertEquals({ main: stateOf(shop.repo), worktree: stateOf(path) }, before);
}

shopTest(
  "work lands on a base that has moved, beside changes in the main checkout",
  async (shop) => {
    const path = await shop.worktree("a", UNTIDY);
    shop.sh("commit theirs; echo mine >>tracked; echo staged >mine; git add mine");
    const base = shop.sh("git rev-parse HEAD");
    assertEquals(await planLanding(path), {
      into: "main",
      uncommitted: 3,
      ahead: 1,
      behind: 1,
      check: undefined,
    });
    const check = 'test -e theirs -a -e .env -a -e "né w" && ! git cat-file -e main:work';
    const { commit } = await land(path, { check });
    assertEquals(shop.sh("git rev-parse HEAD HEAD^"), `${commit}\n${base}`);
    assertEquals(shop.sh("git log -1 --format=%s HEAD^2"), "Do the task");
    assertEquals(
      shop.sh("git status --porcelain; tail -2 lines"),
      "A  mine\n M tracked\nstaged\nlater",
    );
    assertEquals(shop.sh("git show 'relaykit-removed@{1}:lines' | tail -1"), "staged");
    assertEquals((await land(path, { check: "false" })).isNew, false);
    assertEquals((await removeWorktree(shop.dataDir, path)).commits, []);
  },
);

shopTest("a conflict, a failed check and a refusing hook leave all as it was", async (shop) => {
  const path = await shop.worktree("a", UNTIDY);
  shop.sh("commit theirs");
  for (const squash of [false, true]) {
    await assertRefused(
      shop,
      path,
      { squash, check: "echo 1 failed; exit 3" },
      /^check-failed.*3 \(1 failed/,
    );
  }
  for (const name of ["pre-commit", "commit-msg", "pre-merge-commit"]) {
    hook(shop, name, "echo no >&2; exit 1");
    await assertRefused(shop, path, {}, /^hook-refused/);
    hook(shop, name, "");
  }
  hook(shop, "commit-msg", '! grep -q "^\\* " "$1"');
  await assertRefused(shop, path, { squash: true }, /^hook-refused/);
  shop.sh("echo mine >work");
  await assertRefused(shop, path, {}, /^base-blocked.*changes of its own to work/);
  shop.sh("echo work >>.git/info/exclude");
  await assertRefused(shop, path, {}, /^base-blocked.*changes of its own to work/);
  shop.sh("rm work; commit lines theirs");
  await assertRefused(shop, path, {}, /^conflict.*main in lines/);
  shop.sh("git reset -q --hard HEAD~; echo theirs >.env; git add -f .env; git commit -qm env");
  await assertRefused(shop, path, {}, /would replace an ignored file/);
});

shopTest("what a commit would leave out, or must not hold, is refused", async (shop) => {
  const nested = await shop.worktree("a", "git init -q site; cd site; commit page");
  await assertRefused(shop, nested, {}, /^inner-repository.*site/);
  const dirty = await shop.worktree("b", "git submodule -q update --init; echo more >>sub/code");
  await assertRefused(shop, dirty, {}, /^inner-repository.*in sub,/);
  shop.sh("echo key >.env; echo .env >.worktreeinclude");
  const exposed = await shop.worktree("c", "git rm -q .gitignore");
  await assertRefused(shop, exposed, {}, /\.env came by \.worktreeinclude/);
}, { submodule: true });

shopTest("a submodule follows the base, and is not taken back by the landing", async (shop) => {
  const path = await shop.worktree("a", "git submodule -q update --init; commit work");
  shop.sh("(cd ../library; commit newer); git -C sub pull -q; git commit -qam bump");
  sh(path, "git -C sub config protocol.file.allow never");
  await assertRefused(shop, path, {}, /submodules could not follow/);
  sh(path, "git -C sub config protocol.file.allow always");
  await assertRefused(shop, path, { check: "false" }, /^check-failed/);
  await land(path, { check: "test -e sub/newer" });
  assertEquals(shop.sh("git status --porcelain"), "");
  assertEquals((await removeWorktree(shop.dataDir, path)).kept, undefined);
}, { submodule: true });

shopTest(
  "every commit is signed, and a squash is one, which spares a user's own branch",
  async (shop) => {
    shop.sh(`ssh-keygen -q -t ed25519 -N '' -f ../key; git config gpg.format ssh
           git config user.signingKey "$PWD/../key"; git config commit.gpgSign true`);
    const start = shop.sh("git rev-parse HEAD");
    const merged = await shop.worktree("a", "echo a >a");
    const squashed = await shop.worktree("b", "commit one; echo two >two", { branch: "topic" });
    shop.sh("commit theirs");
    await land(merged);
    await land(squashed, { squash: true, message: "Both" });
    assertEquals(
      shop.sh("git log --first-parent --format=%s -3"),
      "Both\nMerge branch 'relaykit/a' into main\ntheirs",
    );
    assertEquals(shop.sh("git show --format= --name-only"), "one\ntwo");
    shop.sh(
      `for each in $(git rev-list ${start}..); do git cat-file commit $each | grep -q ^gpgsig; done`,
    );
    assertMatch(shop.sh("git log --format=%s topic"), /^one$/m);

    shop.sh("rm ../key");
    await assertRefused(shop, await shop.worktree("c", "echo c >c"), {}, /^no-commit/);
  },
);

shopTest("landings take turns, and one starts over if a person moves the base", async (shop) => {
  const paths = [await shop.worktree("a", "commit a"), await shop.worktree("b", "commit b")];
  const check = `mkdir '${shop.dir}/checking' && ls >>'${shop.dir}/seen' && sleep 0.2 &&
    { cd '${shop.repo}'; test -e late || { touch late; git add late; git commit -qm late; }; } &&
    rmdir '${shop.dir}/checking'`;
  await Promise.all(paths.map((path) => land(path, { check })));
  assertEquals(shop.sh("ls"), "a\nb\nlate\nlines\ntracked");
  assertEquals(shop.sh("tail -5 ../seen"), shop.sh("ls"));
});

shopTest(
  "a base that is checked out nowhere, or that only origin has, is moved too",
  async (shop) => {
    shop.sh(
      `git branch release; git clone -q --bare . ../origin; git remote add origin "$PWD/../origin"
           git push -q origin main:theirs; git tag v1`,
    );
    const before = stateOf(shop.repo);
    await land(await shop.worktree("a", "commit a", { base: "release" }));
    await land(await shop.worktree("b", "commit b", { base: "origin/theirs" }));
    const tagged = await shop.worktree("c", "git checkout -q --detach; commit c", { base: "v1" });
    await assertRefused(shop, tagged, {}, /with --into/);
    await assertRefused(shop, tagged, { into: "typo" }, /no branch typo/);
    await land(tagged, { into: "release", squash: true });
    assertEquals(shop.sh("git show release:a release:c theirs:b"), "a\nc\nb");
    assertEquals(stateOf(shop.repo), before);
  },
);

shopTest(
  "what is written during the check stays, and an abort takes the rest back",
  async (shop) => {
    const path = await shop.worktree("a", "echo a >a");
    shop.sh("commit theirs");
    const aborting = new AbortController();
    const onProgress = (text) => text === "begun\n" && aborting.abort(new Error("aborted"));
    await assertRefused(shop, path, {
      check: "echo begun; sleep 60",
      onProgress,
      signal: aborting.signal,
    }, /aborted/);
    await assertRejects(() => land(path, { check: "echo edit >>a; false" }));
    assertEquals(sh(path, "cat a; git status --porcelain"), "a\nedit\n?? a");
    await land(path, { check: "echo late >late" });
    assert(!existsSync(`${shop.repo}/late`));
    assertMatch((await removeWorktree(shop.dataDir, path)).kept, /uncommitted changes \(late\)/);
  },
);

shopTest("what a check would see and the commit leaves out is refused", async (shop) => {
  for (const flag of ["skip-worktree", "assume-unchanged"]) {
    const path = await shop.worktree(flag, `git update-index --${flag} lines; echo fix >>lines`);
    await assertRefused(shop, path, {}, /^left-out.*changes to lines,/);
    assertEquals((await land(path, { force: true })).isNew, false);
  }
  const squashed = await shop.worktree("b", "echo bad >g; git add g; git commit -qm g");
  hook(shop, "pre-commit", "sed -i s/bad/good/ f g 2>/dev/null; true");
  for (const [path, file] of [[await shop.worktree("a", "echo bad >f"), "f"], [squashed, "g"]]) {
    const options = { check: `grep -q good ${file}`, squash: file === "g" };
    assertEquals((await assertRejects(() => land(path, options))).code, "left-out");
    await land(path, options);
    assertEquals(shop.sh(`git show main:${file}`), "good");
  }
});

shopTest("a submodule's commit lands only once it exists elsewhere", async (shop) => {
  const path = await shop.worktree("a", "git submodule -q update --init; (cd sub; commit own)");
  await assertRefused(shop, path, {}, /^left-out.*submodule sub that only this worktree has/);
  sh(path, "git -C sub push -q origin HEAD:refs/heads/own");
  await land(path);
  shop.sh("git submodule -q update; test -e sub/own");
}, { submodule: true });

shopTest("a base that is being rebased is named as such", async (shop) => {
  const path = await shop.worktree("a", "commit work");
  shop.sh("commit theirs; git rebase -q --exec false HEAD^ 2>/dev/null || :");
  await assertRefused(shop, path, {}, /^base-blocked: main is being rebased/);
});

shopTest("conflict markers, and commits on a branch that it has left, need force", async (shop) => {
  shop.sh("git checkout -qb other; commit tracked theirs; git checkout -q main");
  const marked = await shop.worktree(
    "a",
    "commit tracked; git merge -q other || git commit -qam m",
  );
  await assertRefused(shop, marked, {}, /^conflict.*markers in tracked/);
  const left = await shop.worktree("b", "commit work; git checkout -q --detach main");
  await assertRefused(shop, left, {}, /^left-out.*left the branch relaykit\/b/);
  assert((await land(marked, { force: true })).isNew);
  // Markers that the base has are not this task's, and nor is a branch whose work was rebased.
  const rebased = "commit tracked; git checkout -qb new; git commit -q --amend -m reworded";
  assert((await land(await shop.worktree("c", rebased))).isNew);
});

shopTest("a base that cannot be moved keeps its files too", async (shop) => {
  const path = await shop.worktree("a", "commit new; commit tracked");
  shop.sh("echo mine >>lines; git add lines; touch .git/refs/heads/main.lock");
  await assertRefused(shop, path, {}, /^base-blocked.*could not be moved/);
});

shopTest("a file outside a sparse checkout lands, and none that is absent goes", async (shop) => {
  shop.sh("mkdir in out; commit in/a; commit out/b; git sparse-checkout set in");
  await land(await shop.worktree("a", "mkdir out; echo new >out/c"));
  assertEquals(shop.sh("git ls-tree -r --name-only HEAD out; git status -s"), "out/b\nout/c");
});
