/** `diff`, and the checkpoints that a real host takes for it. */
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { shellQuote } from "../../lib/terminal/printable.ts";
import { changed } from "../checkpoints/recorded.ts";
import { fleetTest } from "../support/fleet.ts";
import { RELAYKIT, ROOT } from "../support/sandbox.ts";
import { serveShell } from "../support/shell_agent.ts";
import { textOf, until } from "../support/until.ts";

/** Makes every `git` of the sessions that start afterwards wait while the file `slow` is there. */
async function installSlowGit(box, git) {
  const real = `${(await git("--exec-path")).trim()}/git`;
  const wait = `while [ -e '${box.path("slow")}' ]; do sleep 0.05; done`;
  box.write("bin/git", `#!/bin/sh\n${wait}\nexec '${real}' "$@"\n`, 0o755);
  box.env.PATH = `${box.path("bin")}:${box.env.PATH}`;
}

fleetTest(
  "diff shows each turn's changes, and leaves the repository as it was",
  async ({ box, git }) => {
    box.write("shop/staged", "mine\n");
    box.write("shop/.gitignore", "ignored\n");
    await git("add", "staged");
    const repository = () =>
      git("-c", "alias.sum=!find .git -type f | sort | xargs cat | cksum", "sum");
    const before = await repository();
    await serveShell(box, "a");
    const first = "echo one >'né w'; echo x >ignored; head -c 11000000 /dev/zero >big";
    await box.ok("send", "a", first, "--wait");
    box.write("shop/between", "mine\n");
    await box.ok("send", "a", "echo two >>tracked; rm 'né w' big", "--wait");

    const one = await box.json("diff", "a", "--turn", "1");
    assertEquals(one.files, [{ path: "né w", change: "added", added: 1, removed: 0 }]);
    assertMatch(one.notes.join(), /left out: big/);
    const two = await box.json("diff", "a", "--turn", "last");
    assertEquals(changed(two), ["deleted né w", "modified tracked"]);
    const whole = await box.json("diff", "a");
    assertEquals(changed(whole), ["added between", "modified tracked"]);
    assertEquals(await repository(), before);
    assertEquals(
      await box.ok("diff", "a", "--stat", "--", "track*"),
      " tracked | 1 +\n1 file changed, +1 -0\n",
    );

    const text = await box.ok("diff", "a");
    assertMatch(text, /^Turn 1, .*prompted by a script, finished\n {2}> echo one[^]*\n\+two\n$/);
    await git("apply", "--reverse", "--check", box.write("a.patch", text));
    await serveShell(box, "b");
    assertMatch((await box.json("diff", "a")).notes.join(), /shared with "b"/);
    assertMatch((await box.run(["diff", "a", "--turn", "3"])).stderr, /has had 2 turns/);
    assertEquals((await box.run(["diff", "a", "--turn", "1", "--base"])).code, 2);
    await box.ok("stop", "--all");
    Deno.removeSync(box.path("shop"), { recursive: true });
    assertEquals((await box.json("diff", "a")).patch, whole.patch);
    assertEquals((await box.json("diff", "a", "--turn", "2")).patch, two.patch);
  },
);

fleetTest("outside a repository there is no diff, until the agent makes one", async ({ box }) => {
  Deno.mkdirSync(box.path("bare"));
  await serveShell(box, "a", "bare");
  assertMatch((await box.run(["diff", "a"])).stderr, /in no Git repository/);
  await box.ok("send", "a", "git init -q", "--wait");
  await box.ok("send", "a", "touch made", "--wait");
  assertEquals(changed(await box.json("diff", "a", "--turn", "2")), ["added made"]);
});

fleetTest("a pipe gets the very bytes, and a terminal colours in a pager", async ({ box, git }) => {
  await git("clone", "--quiet", ".", "../copy");
  await serveShell(box, "a");
  const write = String.raw`printf 'caf\351\033[2J\n' >latin; head -c 999 /dev/urandom >binary`;
  await box.ok("send", "a", write, "--wait");
  const pipeline = `${RELAYKIT.map(shellQuote).join(" ")} diff a | git apply`;
  const applying = box.program(["sh", "-c", pipeline], { cwd: box.path("copy") });
  assertEquals(await applying.exit(), 0, applying.stderr);
  for (const name of ["latin", "binary"]) {
    assertEquals(...["copy", "shop"].map((dir) => Deno.readFileSync(box.path(dir, name))));
  }

  const terminal = box.terminal(["diff", "a"], { env: { PAGER: "cat >paged" } });
  assertEquals(await terminal.exit(), 0);
  assertStringIncludes(textOf(box.path("paged")), "\x1b[32m+caf\ufffd␛[2J\x1b[0m\n");
  assertStringIncludes(textOf(box.path("paged")), "Binary files /dev/null and b/binary differ");
  const withoutPager = box.terminal(["diff", "a"], { env: { PAGER: "absent-pager" } });
  await withoutPager.waitFor("+caf");
});

fleetTest("--base shows commits and uncommitted work, and not main's", async ({ box, git }) => {
  const { cwd } = await box.json("new", "a", "--detach", "--cwd", "shop", "--worktree");
  Deno.writeTextFileSync(join(cwd, "tracked"), "two\n");
  await git("-C", cwd, "commit", "-qam", "work");
  Deno.writeTextFileSync(join(cwd, "untracked"), "new\n");
  await git("-C", cwd, "init", "-q", "site");
  box.write("shop/on-main", "theirs\n");
  await git("add", "on-main");
  await git("commit", "-qm", "main moves");
  const diff = await box.json("diff", "a", "--base");
  assertEquals(changed(diff), ["modified tracked", "added untracked"]);
  assertEquals(diff.leftOut, ["site"]);
  const some = await box.ok("diff", "a", "--base", "--stat", "--", "untracked");
  assertEquals(some, " untracked | 1 +\n1 file changed, +1 -0\n");
  assertEquals(await git("-C", cwd, "status", "--short"), "?? site/\n?? untracked\n");
});

fleetTest("prompts wait for slow checkpoints, and say so", async ({ box, git }) => {
  await installSlowGit(box, git);
  box.write("slow", "");
  await serveShell(box, "a");
  await box.ok("send", "a", "touch never", "--id", "first");
  await until(async () => /waits for a checkpoint/.test(await box.ok("ls")));
  assertEquals((await box.json("cancel", "a")).result, "cancelled");
  for (const name of ["one", "two"]) await box.ok("send", "a", `touch ${name}`);
  assert(!existsSync(box.path("shop/one")));
  Deno.removeSync(box.path("slow"));
  await box.ok("wait", "a");
  box.write("shop/afterwards", "");
  for (const [at, files] of [[], ["added one"], ["added two"]].entries()) {
    const diff = await box.json("diff", "a", "--turn", `${at + 1}`);
    assertEquals(changed(diff), files);
    assertEquals(diff.notes, []);
  }
});

fleetTest("an edit that is made while a person types is not in their turn", async ({ box }) => {
  await serveShell(box, "a");
  await box.ok("wait", "a");
  const terminal = await box.attach("a");
  terminal.type("touch typed");
  await terminal.waitFor("ask> touch typed");
  box.write("shop/between", "mine\n");
  terminal.type("\r");
  await until(async () => /"result"/.test(await box.ok("log", "a", "--turns", "--json")));
  const diff = await box.json("diff", "a", "--turn", "1");
  assertEquals(changed(diff), ["added typed"]);
  assertEquals(diff.notes, []);
});

fleetTest("an edit between two prompts in an input box is in neither turn", async ({ box }) => {
  await box.ok("new", "a", "--detach", "--cwd", "shop");
  await box.ok("send", "a", "mock-say one", "--wait");
  box.write("shop/between", "mine\n");
  await box.ok("send", "a", "mock-say two", "--wait");
  for (const turn of ["1", "2"]) {
    assertEquals((await box.json("diff", "a", "--turn", turn)).files, []);
  }
});

fleetTest("a turn whose host was killed has what it left", async ({ box }) => {
  await serveShell(box, "a");
  await box.ok("send", "a", "touch half; cat");
  await until(() => existsSync(box.path("shop/half")));
  await box.killHost("a");
  assertEquals(changed(await box.json("diff", "a", "--turn", "1")), ["added half"]);
  await box.ok("restart", "a");
  await box.ok("diff", "a", "--turn", "1");
  box.write("shop/afterwards", "");
  assertEquals(changed(await box.json("diff", "a", "--turn", "1")), ["added half"]);
});

fleetTest("after a crash, a turn has an end, and undo takes no edit unasked", async ({ box }) => {
  for (const [name, next] of [["a", "stop"], ["b", "restart"]]) {
    await serveShell(box, name);
    await box.ok("send", name, `touch half-${name}; cat`);
    await until(() => existsSync(box.path(`shop/half-${name}`)));
    await box.killHost(name);
    const mine = box.write(`shop/mine-${name}`, "");
    await box.ok(next, name);
    await until(async () => /failed: its host went away/.test(await box.ok("recap", name)));
    const refused = await box.run(["undo", name]);
    assertEquals(refused.code, 1);
    assertMatch(refused.stderr, /may be yours: half-., mine-.\./);
    assertEquals(existsSync(mine), true);
    await box.ok("undo", name, "--force");
    assertEquals(existsSync(box.path(`shop/half-${name}`)), false);
  }
});

fleetTest("the snapshots of the release before still give their diffs", async ({ box }) => {
  const dir = join(box.dataDir, "sessions/old");
  cpSync(join(ROOT, "tests/fixtures/old_snapshots"), dir, { recursive: true });
  for (
    const name of [
      "session.json.txt",
      "outcome.json.txt",
      "turns.jsonl",
      "snapshots/objects/info/alternates",
    ]
  ) {
    const text = textOf(join(dir, name)).replaceAll("@SANDBOX@", box.dir);
    Deno.writeTextFileSync(join(dir, name.replace(/\.txt$/, "")), text);
  }
  const first = await box.json("diff", "old", "--turn", "1");
  assertEquals(changed(first), ["added made"]);
  assertEquals(first.leftOut, ["big"]);
  assertMatch(await box.ok("diff", "old", "--turn", "2"), /> echo two[^]*\n one\n\+two\n$/);
  assertEquals(changed(await box.json("diff", "old")), ["added made", "modified tracked"]);
});
