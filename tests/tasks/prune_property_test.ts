/** Random untidy worktrees are pruned, and every commit and every byte must still be found. */
import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { existsSync } from "node:fs";
import { removeWorktree } from "../../lib/tasks/remove.ts";
import { sh, Shop } from "./shop.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1);
const ROUNDS = 2 * Number(Deno.env.get("RUNS") ?? 1);

const SUB = "git submodule -q update --init;";
const MERGE = 'git -C "$repo" merge -q --no-edit "relaykit/$name"';
const CONFLICT = 'git branch "side-$t"; commit "$t" "$t-ours"; git checkout -q "side-$t";' +
  'commit "$t" "$t-theirs"; git checkout -q -;';

/** Each script leaves the unique text `$t` somewhere. None of these is a reason to keep a worktree. */
const SAVED = {
  merged: `commit "$t"; ${MERGE}`,
  squashed: 'commit "$t"; commit "$t" more; git -C "$repo" merge -q --squash "relaykit/$name";' +
    'git -C "$repo" commit -qm squash',
  rebased: 'commit "$t"; cd "$repo"; commit other "$t"; git cherry-pick "relaykit/$name"',
  amended: `commit a "$t"; git rm -q a; echo x >"x-$name-$$"; git add "x-$name-$$";
    git commit -q --amend -m again; ${MERGE}`,
  reset: 'commit "$t"; git reset -q --hard HEAD~',
  leftDetached: 'git checkout -q --detach; commit "$t"; git checkout -q -',
  stashed: 'echo "$t" >>tracked; git stash -q',
  tagged: 'git checkout -q --detach; commit "$t"; git tag "$t"; git checkout -q -',
  ignored: 'mkdir -p ignored/deep; echo "$t" >"ignored/deep/$t é.csv"; echo "$t" >>.env',
  cleanSubmodule: `${SUB} echo "$t" >>.env`,
  plainClone: 'git clone -q "$repo/../library" "ignored/$t"; echo "$t" >>.env',
};

const UNSAVED = {
  committed: 'commit "$t"',
  edited: 'echo "$t" >>tracked',
  untracked: 'git config status.showUntrackedFiles no; echo "$t" >"$t"',
  stagedOnly: 'echo "$t" >>tracked; git add tracked; git show HEAD:tracked >tracked',
  stagedInMerge: `${CONFLICT} git merge "side-$t" || :; echo "$t-staged" >>tracked;
    git add tracked; git show HEAD:tracked >tracked`,
  assumeUnchanged: 'git update-index --assume-unchanged lines; echo "$t" >>lines',
  skipWorktree: 'git update-index --skip-worktree lines; echo "$t" >>lines',
  detached: 'git checkout -q --detach; commit "$t"',
  ownRef: 'commit "$t"; git update-ref "refs/worktree/$t" HEAD; git reset -q --hard HEAD~',
  pausedRebase: 'echo "$t" >>tracked; GIT_SEQUENCE_EDITOR="sed -i.old 1s/pick/edit/" ' +
    "git rebase -qi --autostash --root",
  pausedMerge: `${CONFLICT} git merge "side-$t" || :`,
  submoduleCommit: `${SUB} (cd sub; commit "$t"); git commit -qam bump; ${MERGE}`,
  submoduleStash: `${SUB} cd sub; echo "$t" >>code; git stash -q`,
  submoduleFile: `${SUB} git config submodule.sub.ignore all; echo "$t" >"sub/$t"`,
  submoduleDeinit:
    `${SUB} (cd sub; git checkout -qb mine; commit "$t"); git submodule -q deinit -f sub`,
  nestedRepository: 'git init -q "ignored/$t"; cd "ignored/$t"; commit "$t"',
  nestedBare: 'git init -q --bare "ignored/$t"; commit "$t"; git push -q "ignored/$t" HEAD:main;' +
    "git reset -q --hard HEAD~",
  nestedWorktree: 'git worktree add -q --detach "ignored/$t"; echo "$t" >"ignored/$t/$t"',
  locked: 'git worktree lock .; echo "$t" >>.env',
  heldByTwin: 'commit "$t"; git branch "relaykit/twin-$t"',
  squashedThenMore: 'commit "$t"; git -C "$repo" merge -q --squash "relaykit/$name";' +
    'git -C "$repo" commit -qm squash; commit "$t" "$t-later"',
};

/** Every commit that any repository under `dir` can reach, and all the text of blobs and files. */
function everything(dir) {
  const eachRepository = (script) =>
    sh(
      dir,
      `find . -name HEAD -type f ! -path '*/logs/*' ! -path '*/refs/*' | while read -r head; do
         export GIT_DIR="$PWD/\${head%/HEAD}" GIT_WORK_TREE="$PWD"; ${script}
       done`,
    );
  const roots = "--all --reflog $(cat $GIT_DIR/rebase-merge/autostash 2>/dev/null)";
  const commits = eachRepository(`git rev-list ${roots}`);
  const blobs = eachRepository(
    `git rev-list --objects --no-object-names --filter=object:type=blob --indexed-objects ${roots} |
       git cat-file --batch-check='%(objecttype) %(objectname)' | sed -n 's/^blob //p' |
       git cat-file --batch`,
  );
  const files = sh(dir, "find . -name .git -prune -o -type f -print0 | xargs -0 grep -Ih ^text-");
  return {
    commits: new Set(commits.split("\n")),
    lines: new Set(`${blobs}\n${files}`.split("\n")),
  };
}

Deno.test("pruning loses no commit and no byte, and takes every worktree whose work is saved", async () => {
  const reached = new Set();
  const [saved, unsaved] = [Object.keys(SAVED), Object.keys(UNSAVED)];
  const shuffled = (kinds) => fc.shuffledSubarray(kinds, { minLength: kinds.length });
  const before = fc.subarray(saved.filter((kind) => !/squashed|rebased/.test(kind)), {
    maxLength: 2,
  });
  const order =
    (await fc.sample(shuffled([...saved, ...unsaved]), { seed: SEED, numRuns: ROUNDS / 2 })).flat();
  const openings = await fc.sample(before, { seed: SEED, numRuns: order.length });
  const plans = order.map((last, i) => [...openings[i], last]);

  for (let round = 0; round < ROUNDS; round++) {
    using shop = new Shop({ submodule: true });
    const made = [];
    for (const [i, kinds] of plans.filter((_, i) => i % ROUNDS === round).entries()) {
      const steps = kinds.map((kind, j) => `(t=text-${i}-${j}; ${SAVED[kind] ?? UNSAVED[kind]})`);
      made.push({ kinds, path: await shop.worktree(`w${i}`, steps.join("\n")) });
      // Main's submodule commit must stay one that a new worktree can fetch.
      shop.sh(`git update-index --cacheinfo "160000,$(git -C sub rev-parse HEAD),sub"
               git commit -qm back --allow-empty`);
    }
    const had = everything(shop.dir);
    const planned = await shop.prune({ dryRun: true });
    assert(made.every(({ path }) => existsSync(path)));
    const pruned = await shop.prune();
    assertEquals(pruned.kept, planned.kept);

    const has = everything(shop.dir);
    assertEquals([...had.commits.difference(has.commits)], [], `seed ${SEED}`);
    const texts = [...had.lines].filter((line) => line.startsWith("text-"));
    assert(texts.length >= made.length);
    assertEquals(texts.filter((line) => !has.lines.has(line)), [], `seed ${SEED}`);
    for (const { kinds, path } of made) {
      const why = pruned.kept.find(({ name }) => name === path)?.reason;
      assertEquals(existsSync(path), kinds.at(-1) in UNSAVED, `seed ${SEED}, ${kinds}: ${why}`);
      assert(!why?.includes(" failed in "), `${kinds}: ${why}`);
      for (const kind of kinds) reached.add(kind);
    }

    for (const { path } of made) await removeWorktree(shop.dataDir, path, { force: true });
    const stayed = made.filter(({ path }) => existsSync(path));
    assertEquals(stayed.filter(({ kinds }) => kinds.at(-1) !== "locked"), []);
    const { lines } = everything(shop.dir);
    assertEquals(
      texts.filter((line) => !lines.has(line)),
      [],
      `seed ${SEED}, with force`,
    );
  }
  assertEquals([...reached].sort(), [...saved, ...unsaved].sort());
});
