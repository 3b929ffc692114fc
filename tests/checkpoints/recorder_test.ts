import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync } from "node:fs";
import { compareCheckpoints } from "../../lib/checkpoints/compare.ts";
import { compareListings } from "../../lib/checkpoints/listing.ts";
import { restoreCheckpoint } from "../../lib/checkpoints/restore.ts";
import { sweepCheckpoints } from "../../lib/checkpoints/sweep.ts";
import { Checkout } from "./checkout.ts";
import { apply, changed, megabytes, Recorded } from "./recorded.ts";

const DESTROY = "git reflog expire --expire=now --all; git gc -q --prune=now";
const MAIN_MOVES = `git checkout -q main; for n in $(seq 30); do echo $n >main-$n; done
  sed -i 1s/.*/main/ long; git add .; git commit -qm main; git checkout -q task`;
const ON_A_BRANCH = "seq 30 >long; git add .; git commit -qm first; git checkout -qb task";

function recorderTest(name, body, ...setUp) {
  Deno.test(name, async () => {
    using shop = new Checkout(...setUp);
    await using session = new Recorded(shop);
    await body(session, shop);
  });
}

recorderTest("a diff outlasts an amend, a gc and the whole repository", async (session, shop) => {
  const turn = await session.turn(`echo two >tracked; git commit -qa --amend -m x; ${DESTROY}`);
  shop.sh(`rm -rf '${shop.top}'`, shop.root);
  assertStringIncludes((await session.diff(turn)).patch, "-one\n+two\n");
});

recorderTest(
  "tracked files past the first 16 MiB are copied only when they change",
  async (session, shop) => {
    await session.take();
    assert(megabytes(shop) < 10, `${megabytes(shop)} MB`);
    const turn = await session.turn("rm c");
    const destroyed = await session.diffOf(`rm b; git commit -qa --amend -m x; ${DESTROY}`);
    assertEquals(destroyed.leftOut, ["b"]);
    assertMatch(destroyed.notes.join(), /Git has destroyed/);
    assertEquals(changed(await session.diff(turn, { form: "none" })), ["deleted c"]);
  },
  `head -c 8400000 /dev/urandom >a; head -c 8500000 /dev/urandom >b; head -c 8600000 /dev/urandom >c
   touch -d yesterday a b c; git -c core.compression=0 add .; git commit -qm first`,
);

recorderTest("a file that Git is told not to look at is shown", async (session, shop) => {
  shop.sh("echo x >other; git add .; git commit -qm other");
  shop.sh("git update-index --assume-unchanged tracked; git update-index --skip-worktree other");
  assertEquals(changed(await session.diffOf("echo two >tracked; echo y >other")), [
    "modified other",
    "modified tracked",
  ]);
});

recorderTest("a repository inside the checkout is named when it changes", async (session, shop) => {
  shop.sh("mkdir site; echo x >site/page");
  const made = await session.diffOf("git init -q site");
  assertEquals(made.files, []);
  assertEquals(made.leftOut, ["site"]);
  assertEquals((await session.diffOf("echo two >tracked")).leftOut, []);
  assertEquals((await session.diffOf("echo more >>site/page")).leftOut, ["site"]);
  const gone = await session.diffOf("rm -rf site/.git");
  assertEquals(gone.files, []);
  assertEquals(changed(await session.diffOf("echo y >site/page")), ["modified site/page"]);
});

recorderTest("a file may become a directory, and come back", async (session) => {
  assertEquals(changed(await session.diffOf("rm tracked; mkdir tracked; echo x >tracked/main")), [
    "deleted tracked",
    "added tracked/main",
  ]);
  assertEquals(changed(await session.diffOf("rm -r tracked")), ["deleted tracked/main"]);
  assertEquals(changed(await session.diffOf("git checkout -q tracked")), ["added tracked"]);
});

recorderTest(
  "no conversion of the repository's comes between a file and its patch",
  async (session, shop) => {
    shop.sh(`cp -a . ../copy; rm -rf ../copy/.git ../copy/.gitattributes`);
    const diff = await session.diffOf(
      `printf 'c\\r\\n' >>dos.txt; echo more >>secret; printf 'caf\\xe9\\n' >>latin
       head -c 999 /dev/urandom >>binary; echo x >$'na\\xefve'`,
    );
    assertStringIncludes(diff.patch, " b\r\n+c\r\n");
    apply(shop, diff, `${shop.root}/copy`);
    shop.sh("cp .gitattributes ../copy");
    assertEquals(shop.files(`${shop.root}/copy`), shop.files());
  },
  `git config core.autocrlf true; git config core.safecrlf false
   git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'
   printf 'secret filter=rot\\nlatin working-tree-encoding=ISO-8859-1\\n' >.gitattributes
   printf 'a\\r\\nb\\r\\n' >dos.txt; echo plain >secret; printf '\\xe0\\n' >latin; printf '\\0' >binary
   touch -d yesterday *; git add .; git commit -qm first`,
);

recorderTest("a file is left out once it is ignored, unless it is tracked", async (session) => {
  const { before } = await session.turn("echo KEY=todo >.env");
  const ignoring = await session.diffOf("printf '.env\\ntracked\\n' >.gitignore");
  assertEquals(changed(ignoring), ["added .gitignore"]);
  assertEquals(ignoring.leftOut, [".env"]);
  const { after } = await session.turn("echo KEY=real >.env; echo two >tracked");
  const whole = await session.diff({ before, after });
  assertEquals(changed(whole), ["added .gitignore", "modified tracked"]);
  assert(!whole.patch.includes("KEY"));
});

recorderTest("a large file is named only in the turns that change it", async (session) => {
  const grown = await session.diffOf("head -c 11000000 /dev/zero >>tracked");
  assertEquals(grown.files, []);
  assertEquals(grown.notes, ["files over 10 MiB are left out: tracked"]);
  assertEquals((await session.diffOf("echo x >new")).leftOut, []);
  assertEquals((await session.diffOf("echo small >tracked")).leftOut, ["tracked"]);
  assertEquals(changed(await session.diffOf("echo again >tracked")), ["modified tracked"]);
});

for (const [how, script] of [["rebase", "git rebase -q main"], ["merge", "git merge -q main"]]) {
  recorderTest(`a ${how} of main shows only the agent's own work`, async (session, shop) => {
    const first = await session.turn("echo mine >>long; git commit -qam mine");
    shop.sh(MAIN_MOVES);
    await session.take();
    const second = await session.turn(`${script}; echo x >after`);
    const diff = await session.diff(second);
    assertEquals(changed(diff), ["added after"]);
    assertMatch(diff.notes.join(), /1 commit that came in/);
    const whole = await session.diff({ before: first.before, after: second.after });
    assertEquals(changed(whole), ["added after", "modified long"]);
    assertEquals(whole.files[1].added, 1);
  }, ON_A_BRANCH);
}

recorderTest(
  "a rebase is told apart in a checkout with CRLF and no reflog",
  async (session, shop) => {
    shop.sh(`export GIT_COMMITTER_DATE='2001-01-01 00:00'; ${MAIN_MOVES}`);
    const diff = await session.diffOf(
      "printf 'mine\\r\\n' >>long; git commit -qam mine; git rebase -q main; git branch pushed",
    );
    assertEquals(diff.files, [{ path: "long", change: "modified", added: 1, removed: 0 }]);
  },
  `git config core.autocrlf true; git config core.logAllRefUpdates false; ${ON_A_BRANCH}
   rm long; git checkout -q long`,
);

recorderTest("own commits show, also once another branch has them", async (session, shop) => {
  const { before } = await session.turn("echo x >mine; git add .; git commit -qm mine");
  await session.turn("git checkout -q main");
  const { after } = await session.turn("git merge -q task");
  assertEquals(changed(await session.diff({ before, after })), ["added mine"]);
  shop.sh("git checkout -q task");
  const pushed = "echo y >more; git add .; git commit -qm more; git branch -f main";
  assertEquals(changed(await session.diffOf(pushed)), ["added more"]);
}, ON_A_BRANCH);

recorderTest("a visit to another branch shows in no diff", async (session, shop) => {
  shop.sh(MAIN_MOVES);
  const there = await session.turn("git checkout -q main");
  const back = await session.turn("git checkout -q task");
  assertEquals((await session.diff(there)).files, []);
  assertEquals((await session.diff(back)).files, []);
  const imports = [...there.after.imports, ...back.after.imports];
  const whole = await session.diff({ before: there.before, after: back.after }, { imports });
  assertEquals(whole.files, []);
}, ON_A_BRANCH);

recorderTest("nothing in the repository is written to", async (session, shop) => {
  shop.sh("echo x >staged; git add staged; echo y >>tracked; git stash -q; echo z >new");
  const repository = shop.files(`${shop.top}/.git`);
  const { before } = await session.turn("echo two >>tracked");
  await compareCheckpoints(session.place, before, shop.top);
  assertEquals(shop.files(`${shop.top}/.git`), repository);
});

for (
  const [kind, ...setUp] of [
    ["no commit", "true"],
    ["SHA-256", undefined, "--object-format=sha256"],
    [
      "a sparse index",
      `mkdir in out; echo x >in/a; echo y >out/b; git add .; git commit -qm first
       git sparse-checkout set --sparse-index in`,
    ],
    [
      "a conflict",
      `${ON_A_BRANCH}; echo a >long; git commit -qam a; git checkout -q main; echo b >long
       git commit -qam b; git merge task || true`,
    ],
  ]
) {
  recorderTest(`a repository with ${kind} has checkpoints`, async (session) => {
    assertEquals(changed(await session.diffOf("echo x >new")), ["added new"]);
  }, ...setUp);
}

recorderTest("one failure spoils no later checkpoint", async (session, shop) => {
  await session.take();
  shop.sh("mv .git ../away");
  assertMatch((await session.recorder.take()).error, /not a git repository/);
  shop.sh("mv ../away .git");
  assertEquals(changed(await session.diffOf("echo x >new")), ["added new"]);
  shop.sh(`for index in ${session.place.sessionDir}/checkpoints/*/*/index; do echo >$index; done`);
  assertEquals(changed(await session.diffOf("echo y >new")), ["modified new"]);
  shop.sh("rm -r ../data/checkpoints");
  assertEquals(changed(await session.diffOf("echo z >new")), ["modified new"]);
});

recorderTest("sessions share what they copy, and a sweep frees the rest", async (first, shop) => {
  shop.sh("for n in 1 2 3; do head -c 1000000 /dev/urandom >picture-$n; done");
  await using second = new Recorded(shop, { name: "b" });
  await first.take();
  const kept = await second.turn("echo two >tracked");
  assert(megabytes(shop) < 4, `${megabytes(shop)} MB`);
  await first.turn("head -c 3000000 /dev/urandom >film");
  shop.sh("rm film; rm -r ../data/sessions/a");
  await sweepCheckpoints(shop.dataDir);
  assert(megabytes(shop) < 4, `${megabytes(shop)} MB`);
  assertEquals(changed(await second.diff(kept)), ["modified tracked"]);
  assertEquals(changed(await second.diffOf("rm picture-1")), ["deleted picture-1"]);
  shop.sh("rm -r ../data/sessions/b");
  await sweepCheckpoints(shop.dataDir);
  assertEquals([...Deno.readDirSync(`${shop.dataDir}/checkpoints`)], []);
});

recorderTest("many versions of one file are packed as differences", async (session, shop) => {
  shop.sh("head -c 1500000 /dev/urandom | base64 >data");
  const first = await session.turn("echo 0 >>data");
  for (let turn = 1; turn < 14; turn++) await session.turn(`echo ${turn} >>data`);
  assert(megabytes(shop) < 12, `${megabytes(shop)} MB`);
  assertEquals((await session.diff(first)).files[0].added, 1);
});

Deno.test("a data directory inside the checkout is not recorded", async () => {
  using shop = new Checkout();
  shop.dataDir = `${shop.top}/my [data]`;
  await using session = new Recorded(shop);
  assertEquals(changed(await session.diffOf("touch new")), ["added new"]);
});

Deno.test("past the cap, a changed file is named and not copied", async () => {
  using shop = new Checkout();
  await using session = new Recorded(shop, { maxStoreBytes: 1 << 20 });
  const diff = await session.diffOf("head -c 2000000 /dev/urandom >film; echo x >small");
  assertEquals(changed(diff), ["added small"]);
  assertMatch(diff.notes.join(), /no room.*: film/);
  assert(megabytes(shop) < 1);
  assertEquals((await session.diffOf("echo y >small")).leftOut, []);
});

recorderTest("a checkpoint's files are restored into a new worktree", async (session, shop) => {
  const { after } = await session.turn(
    `echo x >gone; git add .; git commit -qm gone; rm gone tracked; mkdir tracked
     echo x >tracked/run; chmod +x tracked/run; ln -s tracked link; printf '\\xe9' >$'\\xe9'`,
  );
  const files = shop.files();
  shop.sh(`echo later >later; git worktree add -q --detach ../fork ${after.head}`);
  const top = `${shop.root}/fork`;
  assertEquals(await restoreCheckpoint({ ...session.place, top }, after), []);
  assertEquals(shop.files(top), files);
  assert(!existsSync(`${top}/later`));
  assertEquals(shop.sh("git diff --cached", top), "");
});

Deno.test("listings are compared by whole names", () => {
  const listing = (names) => new TextEncoder().encode(names.map((name) => `${name}\0`).join(""));
  const names = ["a", "aa", "ab", "b", "ba"];
  const subset = (bits) => names.filter((_, at) => bits & 1 << at);
  for (let bits = 0; bits < 1 << 10; bits++) {
    const [before, after] = [subset(bits), subset(bits >> 5)];
    const { added, dropped } = compareListings(listing(before), listing(after));
    assertEquals([...added], after.filter((name) => !before.includes(name)));
    assertEquals([...dropped], before.filter((name) => !after.includes(name)));
  }
});

recorderTest("a checkpoint has the commit, however HEAD was moved", async (session, shop) => {
  const moves = [
    "true",
    "git commit -q --allow-empty -m second",
    "git pack-refs --all",
    "git commit -q --allow-empty -m third; git pack-refs --all",
    "git checkout -q --detach HEAD~",
    "git checkout -q --detach HEAD~",
    "git checkout -q -b é/x main",
    "git symbolic-ref refs/heads/alias refs/heads/main; git symbolic-ref HEAD refs/heads/alias",
    "git update-ref refs/heads/main main~",
    "git checkout -q --orphan unborn",
    "git commit -q -m born",
  ];
  for (const move of moves) {
    shop.sh(move);
    const commit = shop.sh("git rev-parse -q --verify HEAD || true").trim() || undefined;
    assertEquals((await session.take()).head, commit, move);
    assertEquals((await session.take()).head, commit, `${move}, and then nothing`);
  }
});
