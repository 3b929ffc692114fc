/** Tasks from their start to main, with Claude Code and Codex side by side. */
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync } from "node:fs";
import { repository } from "../support/fleet.ts";
import { Sandbox } from "../support/sandbox.ts";
import { sh } from "../tasks/shop.ts";
import { processesIn } from "./real_cli.ts";
import { rig } from "./rig.ts";

Deno.test("of two tasks one is undone and corrected, one is forked, both land, and nothing is left", async () => {
  await using models = new AsyncDisposableStack();
  await using box = new Sandbox();
  const claude = models.use(await rig("claude", box.dir));
  const codex = models.use(await rig("codex", box.dir));
  Object.assign(box.env, claude.env, codex.env);
  const { cwd: repo } = claude;
  await repository(box, repo);
  sh(
    repo,
    `git config user.name T; git config user.email t@t; printf '.env\\ndeps\\n' >.gitignore
     git add .; commit .worktreeinclude .env; echo KEY=1 >.env; git config relaykit.setup 'cp .env deps'
     git clone -q --bare . ../origin; git remote add origin "$PWD/../origin"; git fetch -q origin`,
  );
  const run = async (...args) => {
    const { code, stdout, stderr } = await box.run(args, { cwd: repo, ms: 120_000 });
    assertEquals(code, 0, `${args.join(" ")}: ${stderr}`);
    return args.includes("--json") ? JSON.parse(stdout) : stdout;
  };
  /** Allows whatever `name` asks, until it is idle. */
  const seeThrough = async (name) => {
    const reached = async () =>
      (await run("wait", name, "--for", "idle,attention", "--json"))[0].reached;
    while (await reached() === "attention") await run("answer", name, "allow");
  };
  const start = (name, agent, prompt) =>
    run("new", name, "--agent", agent, "--worktree", "--detach", "--json", "--prompt", prompt);

  const [one, two] = await Promise.all([
    start("one", "claude", "Make a file: mock-run wrong"),
    start("two", "codex", "Begin a pair: mock-run first"),
  ]);
  await Promise.all(["one", "two"].map(seeThrough));
  for (const name of ["one", "two"]) {
    assertEquals(await run("exec", name, "--", "cat", "deps"), "KEY=1\n");
  }

  assert(existsSync(`${one.cwd}/wrong`));
  await run("undo", "one");
  await run("send", "one", "mock-run right");
  await seeThrough("one");
  assertEquals((await run("diff", "one", "--base", "--json")).files.map(({ path }) => path), [
    "right",
  ]);

  // Each CLI's own fork has the conversation itself, and works in its own worktree.
  for (
    const [source, { model }, earlier] of [[one, claude, "Make a file"], [
      two,
      codex,
      "Begin a pair",
    ]]
  ) {
    await run("stop", source.name);
    const twin = await run(
      "fork",
      source.name,
      "twin",
      "--detach",
      "--json",
      "--prompt",
      "mock-run aside",
    );
    assertEquals(twin.fork.conversation, "forked");
    await seeThrough("twin");
    assertStringIncludes(model.requests.at(-1).json, earlier);
    assert(!model.requests.at(-1).json.includes("You are taking over"));
    assert(existsSync(`${twin.cwd}/aside`) && !existsSync(`${source.cwd}/aside`));
    await run("stop", "twin");
    await run("prune", "twin", "--force");
  }
  sh(box.dataDir, "rm -r trash");

  const prompt = "Finish the pair: mock-run second";
  const forked = await run(
    "fork",
    "two",
    "--agent",
    "claude",
    "--detach",
    "--json",
    "--prompt",
    prompt,
  );
  assertEquals(forked.fork.conversation, "account");
  await seeThrough(forked.name);
  assertMatch(
    claude.model.requests.at(-1).prompt,
    /\| Begin a pair[^]*\| .*touch first[^]*Finish the pair/,
  );

  await Promise.all([
    run("land", "one", "--check", "test -e deps -a -e right"),
    run("land", forked.name, "--squash", "--check", "test -e first -a -e second"),
  ]);
  // The task that was forked has nothing that its fork did not bring to main.
  await run("land", "two", "--squash");
  sh(repo, "git push -q origin main");
  assertEquals(
    sh(repo, "git -C ../origin ls-tree --name-only main | grep -v '^[.]'"),
    "first\nright\nsecond\ntracked",
  );
  assertMatch(await run("ls"), /one +landed[^]*two +landed[^]*two-claude +landed/);
  assertMatch(await run("diff", forked.name, "--turn", "1"), /b\/second/);

  await run("prune");
  assertEquals(await run("ls", "--json"), []);
  assertEquals(
    sh(repo, "git branch; git worktree list | wc -l; git status --porcelain; git stash list"),
    "* main\n1",
  );
  // What the set-up made waits in the trash. The copies of `.env` were not changed, and are gone.
  assertEquals(sh(box.dataDir, "find . -type f | sed 's#.*/##'"), "deps\ndeps\ndeps");
  assertEquals(processesIn(box.dataDir), []);
});
