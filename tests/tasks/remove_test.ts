/** The decision on a worktree, in the cases that the property test does not reach. */
import {
  assert,
  assertEquals,
  assertMatch,
  assertRejects,
  assertStringIncludes,
} from "@std/assert";
import { existsSync } from "node:fs";
import { resetWorktree } from "../../lib/git/worktree.ts";
import { withNewWorktree } from "../../lib/tasks/create.ts";
import { removeWorktree } from "../../lib/tasks/remove.ts";
import { readTask, writeTask } from "../../lib/tasks/task.ts";
import { sh, shopTest } from "./shop.ts";

const reasonOf = async (shop, options) => (await shop.prune(options)).kept[0]?.reason;
const filesIn = (dir) => sh(dir, "find . -type f | sort");

shopTest("a plain worktree goes with its branch, and leaves nothing", async (shop) => {
  await shop.worktree(
    "a",
    'ln -s tracked link; git add link; commit new; git -C "$repo" merge -q relaykit/a',
  );
  assertEquals((await shop.prune()).worktrees[0].trash, undefined);
  assertEquals(filesIn(shop.dataDir), "");
  assertEquals(shop.sh("git for-each-ref --format='%(refname)'"), "refs/heads/main");
  assertEquals(shop.sh("git worktree list | wc -l"), "1");
});

shopTest(
  "ignored files, and bytes that a filter drops, wait in the trash for 14 days",
  async (shop) => {
    shop.sh(
      `git config filter.strip.clean 'sed /^output/d'; commit .gitattributes '*.nb filter=strip'
           printf '.env\\nignored/same\\n' >.worktreeinclude; mkdir ignored
           echo key >.env; echo same >ignored/same`,
    );
    await shop.worktree(
      "a",
      `echo edited >>.env; printf 'cell\\noutput\\n' >a.nb; git add a.nb; git commit -qm nb
     mkdir ignored/cache; touch ignored/cache/x; chmod 555 ignored/cache; git -C "$repo" merge -q relaykit/a`,
    );
    const [{ trash }] = (await shop.prune()).worktrees;
    assertEquals(filesIn(trash), "./.env\n./a.nb\n./ignored/cache/x");
    for (const [days, emptied] of [[13, []], [15, [trash]]]) {
      const then = new Date(Date.now() - days * 24 * 3600_000);
      Deno.utimeSync(trash, then, then);
      assertEquals((await shop.prune()).emptied, emptied);
    }
    assert(!existsSync(trash));
  },
);

shopTest(
  "a squash is recognised among other changes to the file, but not a near copy",
  async (shop) => {
    const edit = (line, text) =>
      `sed -i.old '${line}s/.*/${text}/' lines; rm lines.old; git commit -qam edit`;
    const squashed = await shop.worktree("squashed", edit(10, "ten"));
    const near = await shop.worktree("near", edit(20, "  twenty"));
    shop.sh(`${edit(12, "twelve")}; git merge -q --squash relaykit/squashed; git commit -qm squash
           ${edit(10, "later")}; ${edit(20, "twenty")}`);
    await shop.prune();
    assert(!existsSync(squashed));
    assert(existsSync(near));
  },
);

shopTest("a worktree stays while a session starts in it, or a process is in it", async (shop) => {
  const path = await withNewWorktree(
    shop.dataDir,
    { session: "a", from: shop.repo },
    async ({ path }) => {
      assertMatch(await reasonOf(shop), /a session is starting/);
      return path;
    },
  );
  const inside = new Deno.Command("cat", { cwd: path, stdin: "piped" }).spawn();
  assertMatch(await reasonOf(shop), new RegExp(`directory of cat \\(${inside.pid}\\)`));
  await inside.stdin.close();
  await inside.status;
  assertEquals((await shop.prune()).worktrees.length, 1);
});

shopTest(
  "a worktree whose repository has moved stays, until it is repaired or forced",
  async (shop) => {
    const [a, b] = [await shop.worktree("a"), await shop.worktree("b", "echo mine >notes")];
    sh(shop.dir, "mv shop moved");
    assertMatch(await reasonOf(shop), /git worktree repair/);
    sh(`${shop.dir}/moved`, `git worktree repair '${a}' 2>&1`);
    assertEquals((await shop.prune({ names: ["a"] })).kept, []);
    sh(shop.dir, "rm -rf moved");
    const [{ trash }] = (await shop.prune({ names: ["b"], force: true })).worktrees;
    assertEquals(sh(trash, "cat notes"), "mine");
    assert(!existsSync(b));
  },
);

shopTest("force needs names, lists what it takes, and leaves a lock alone", async (shop) => {
  await shop.worktree("a", "commit work; echo draft >notes");
  await shop.worktree("held", "git worktree lock .");
  await assertRejects(() => shop.prune({ force: true }), Error, "needs the names");
  await assertRejects(() => shop.prune({ names: ["a", "typo"], force: true }), Error, "no session");
  const { worktrees: [gone], kept } = await shop.prune({ names: ["a", "held"], force: true });
  assertMatch(gone.destroyed.join(), /uncommitted changes \(notes\),1 commit that no other/);
  assertEquals(filesIn(gone.trash), "./notes");
  assertEquals(shop.sh("git show 'relaykit-removed@{1}:work'"), "work");
  assertMatch(kept[0].reason, /git worktree unlock/);
});

shopTest("a removal that was cut short is finished; one by hand keeps the branch", async (shop) => {
  const [cut, byHand] = [await shop.worktree("cut"), await shop.worktree("hand", "commit work")];
  writeTask(cut, { ...readTask(cut), removing: { tip: shop.sh("git rev-parse HEAD") } });
  sh(shop.dir, `rm -rf '${cut}' '${byHand}'`);
  await shop.prune();
  assertEquals(shop.sh("git branch --format='%(refname:short)'"), "main\nrelaykit/hand");
  assertEquals(filesIn(shop.dataDir), "");
});

shopTest("work that has reached the task that it started from is safe there", async (shop) => {
  const lead = await shop.worktree("lead");
  const worker = await shop.worktree("worker", "commit work", { from: lead });
  sh(lead, "git merge -q relaykit/worker");
  assertEquals((await removeWorktree(shop.dataDir, worker)).kept, undefined);
  assertMatch((await removeWorktree(shop.dataDir, lead)).kept, /1 commit/);
});

shopTest("a reset keeps what it throws away, and moves no branch but its own", async (shop) => {
  const start = shop.sh("git rev-parse HEAD");
  const path = await shop.worktree("a", "git checkout -qb theirs; commit work; echo draft >notes");
  await resetWorktree(path, "relaykit/a", start);
  assertEquals(sh(path, "git branch --show-current; ls"), "relaykit/a\nlines\ntracked");
  assertEquals(shop.sh("git show theirs:work 'relaykit-removed@{1}:notes'"), "work\ndraft");
});

shopTest("work that was only pushed outlasts the remote's branch", async (shop) => {
  shop.sh('git init -q --bare ../origin; git remote add origin "$PWD/../origin"');
  await shop.worktree("a", "commit work; git push -q origin HEAD");
  assertEquals((await shop.prune()).kept, []);
  shop.sh("git push -q origin :relaykit/a; git gc -q --prune=now");
  assertEquals(shop.sh("git show 'relaykit-removed@{1}:work'"), "work");
});

shopTest("prune does not advise landing what has no session to land", async (shop) => {
  const path = await shop.worktree("gone", "echo work >new");
  const [{ reason }] = (await shop.prune()).kept;
  assertStringIncludes(reason, `'relaykit prune ${path} --force' discards that`);
  assert(!reason.includes("relaykit land"), reason);
});
