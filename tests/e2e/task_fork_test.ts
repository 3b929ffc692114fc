/** `fork`, with a shell and with the scripted agent. The CLIs' own forks are in tests/agents. */
import { assert, assertEquals, assertMatch } from "@std/assert";
import { LocalSessions } from "../../lib/client/local/local_sessions.ts";
import { descriptionOf, handoverOf, subjectOf } from "../../lib/tasks/account.ts";
import { fleetTest } from "../support/fleet.ts";
import { serveShell, SHELL_AGENT } from "../support/shell_agent.ts";
import { sh } from "../tasks/shop.ts";

fleetTest(
  "a fork has the commits and the files of its turn, and lands on the same base",
  async ({ box }) => {
    const repo = box.path("shop");
    sh(
      repo,
      `git config user.name T; git config user.email t@t; git checkout -qb topic
            printf '.env\\nready\\n' >.gitignore; git add .; commit .worktreeinclude .env; echo key >.env`,
    );
    const sessions = new LocalSessions(box.dataDir);
    const source = await sessions.start({
      name: "a",
      cwd: repo,
      worktree: { setup: "touch ready" },
      command: ["sh", "-c", 'while printf "ask> "; read -r line; do eval "$line"; done'],
      agent: { promptPattern: "ask> $" },
    });
    await box.ok(
      "send",
      "a",
      "echo 1 >one; git add one; git commit -qm one; echo 1 >draft; rm tracked",
      "--wait",
    );
    await box.ok("send", "a", "echo 2 >draft; git add -A; git commit -qm two", "--wait");
    sh((await source.info()).cwd, "echo mine >edit");
    sh(repo, "git checkout -q main; commit .gitignore .env; commit .worktreeinclude .env");
    const stateOf = ({ cwd }) =>
      sh(cwd, "git log -1 --format=%s; git status --porcelain --ignored; cat draft");

    const early = await box.json(
      "fork",
      "a",
      "--turn",
      "1",
      "--detach",
      "--prompt",
      "echo 3 >>draft",
    );
    assertEquals(early.name, "a-fork");
    assertEquals(early.fork, { turn: 1, conversation: "none", notes: [] });
    await box.ok("wait", "a-fork");
    assertEquals(stateOf(early), "one\n D tracked\n?? draft\n!! .env\n!! ready\n1\n3");
    const now = await box.json("fork", "a", "now", "--detach");
    await box.ok("wait", "now");
    assertEquals(stateOf(now), "two\n?? edit\n!! .env\n!! ready\n2");

    assertEquals((await box.json("land", "a")).into, "topic");
    const late = await box.json("fork", "a", "late", "--detach");
    assertEquals(late.task.base, "topic");
    assertMatch(stateOf(late), /^two\n/);
    for (
      const [args, why] of [
        [["--turn", "3"], /has had 2 turns/],
        [["--turn", "0"], /takes a number/],
        [["now"], /"now" already/],
        [["--agent", "absent"], /absent/],
      ]
    ) assertMatch((await box.run(["fork", "a", "--detach", ...args])).stderr, why);
    assertEquals(sh(box.dataDir, "ls worktrees"), "a-fork\nlate\nnow");
  },
);

fleetTest(
  "another agent is given an account of the turns, also through a second fork",
  async ({ box }) => {
    sh(box.path("shop"), "git config user.name T; git config user.email t@t");
    await box.ok("new", "a", "--cwd", "shop", "--detach", "--allow-run", "touch ruled");
    await box.ok("send", "a", "Find the word\nmock-say apple", "--wait");
    await box.ok("send", "a", "mock-stream on");
    await box.screenShows("a", "streamed on 1");
    assertMatch((await box.run(["fork", "a", "--turn", "2"])).stderr, /turn 2 is under way/);
    const { stderr } = await box.run(["fork", "a", "b", "--detach", "--prompt", "mock-say pear"]);
    assertMatch(stderr, /b goes on from a after turn 1, with a written account/);
    await box.ok("cancel", "a");
    await box.ok("wait", "b");
    const { cwd } = await box.json("fork", "b", "c", "--detach", "--agent", "scripted");
    await box.ok("wait", "c");
    const [{ prompt }] = await (await new LocalSessions(box.dataDir).open("c")).turns();
    assertMatch(
      prompt,
      /asked:\n\| Find the word\n[^]*\| The word is \*\*apple[^]*asked:\n\| mock-say pear\n/,
    );
    assertEquals(prompt.match(/You are taking over/g).length, 1);
    assert(!prompt.includes("mock-stream"));
    await box.ok("send", "b", "mock-run ruled", "--wait");
    sh(cwd, "touch done");
    await box.ok("land", "c");
    assertEquals(sh(box.path("shop"), "git log -1 --format=%s"), "Find the word");
  },
);

fleetTest("a shell with a profile is given no account, which it would run", async ({ box }) => {
  const profile = { command: ["env", "PS1=> ", "sh"], screen: { prompt: "> $" } };
  box.write(".config/relaykit/profiles/shell.jsonc", JSON.stringify(profile));
  await box.ok("new", "a", "--cwd", "shop", "--detach", "--agent", "shell");
  await box.ok("send", "a", "echo once >>tracked", "--wait");
  const { cwd, fork } = await box.json(
    "fork",
    "a",
    "b",
    "--detach",
    "--prompt",
    "echo fork >>tracked",
  );
  assertEquals(fork.conversation, "none");
  await box.ok("wait", "b");
  assertEquals(Deno.readTextFileSync(`${cwd}/tracked`), "one\nonce\nfork\n");
});

Deno.test("an account is bounded, keeps the first turn and the last, and says what it leaves out", () => {
  const turns = Array.from({ length: 300 }, (_, i) => ({
    ...{ id: `${i}`, submitted: true, by: "caller", from: { kind: "person" }, result: "finished" },
    prompt: `# Task ${i} ${"wörd 😀 ".repeat(i % 50 === 0 ? 9000 : 20)}`,
    reply: `\x1b[1mReply ${i}${"\n".repeat(i % 2 * 3000)}.`,
    parts: Array(100).fill({ type: "tool", name: "Bash", command: "x".repeat(999) }),
    requests: [],
  }));
  for (const text of [handoverOf(turns), descriptionOf(turns)]) {
    assert(text.length < 33_000 && text.isWellFormed() && !text.includes("\x1b"));
    assertMatch(text, /Task 0 [^]*characters left out[^]*\(2\d\d turns are left out[^]*Reply 299/);
  }
  assertMatch(subjectOf(turns, "a"), /^Task 0 wörd .{50,60}…$/);
  assertEquals(subjectOf([], "a"), "Work of a");
});

fleetTest("a fork names a submodule only if that had changes", async ({ box }) => {
  sh(
    box.dir,
    "git init -q lib; (cd lib; commit code); cd shop; git submodule -q add ../lib; git commit -qm lib",
  );
  await serveShell(box, "a");
  const source = await new LocalSessions(box.dataDir).open("a");
  assertEquals((await source.fork()).notes, []);
  await (await source.prompt("echo more >>lib/code")).ended;
  assertMatch((await source.fork()).notes[0], /not restored: lib$/);
});

fleetTest(
  "a fork deletes no file that is only sparse, and names a paused merge",
  async ({ box }) => {
    const repo = box.path("shop");
    sh(repo, "mkdir out; commit out/a; git checkout -qb other; commit new; git checkout -q main");
    const spec = { name: "a", cwd: repo, worktree: {}, command: SHELL_AGENT.command };
    const agent = { promptPattern: SHELL_AGENT.promptPattern };
    const source = await new LocalSessions(box.dataDir).start({ ...spec, agent });
    sh(
      (await source.info()).cwd,
      "git sparse-checkout set in; git merge -q --no-ff --no-commit other",
    );
    const { cwd, fork } = await box.json("fork", "a", "--detach");
    assertEquals(sh(cwd, "git status -s"), "?? new");
    assertMatch(fork.notes.join(), /in the middle of a merge/);
  },
);
