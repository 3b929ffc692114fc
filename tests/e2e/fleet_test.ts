/** `new`, `answer`, `wait`, `cancel`, `restart` and notifications, with the scripted agent. */
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync } from "node:fs";
import { fleetTest } from "../support/fleet.ts";
import { textOf, until } from "../support/until.ts";

fleetTest(
  "new names an agent, prompts it and drives it; a running name is attached",
  async ({ box, seen }) => {
    const { name, cwd, profile } = await box.json(
      "new",
      "--detach",
      "--cwd",
      "shop",
      "--prompt",
      "mock-say hi",
    );
    assertEquals({ name, cwd, profile }, {
      name: "shop-scripted-exact",
      cwd: box.path("shop"),
      profile: "scripted-exact",
    });
    const terminal = box.terminal(["new", name]);
    await terminal.waitFor("The word is hi.");
    assertEquals(await terminal.detach(), 0);
    assertEquals(seen("started").length, 1);
    assertMatch(await box.ok("ls"), /shop-scripted-exact +idle +\d+s +main +- +The word is \*\*hi/);
    assertMatch((await box.run(["new", name, "--agent", "scripted"])).stderr, /another program/);
    assertMatch(
      (await box.run(["new", "--worktree", "--detach"])).stderr,
      /needs a Git repository/,
    );
  },
);

fleetTest("a worktree is removed only when it holds no work", async ({ box, git }) => {
  const start = (name, ...flags) =>
    box.json("new", name, "--detach", "--cwd", "shop", "--worktree", ...flags);
  await git("branch", "old");
  const [clean, dirty, ahead, old] = [
    await start("clean"),
    await start("dirty"),
    await start("ahead"),
    await start("named", "--branch", "old"),
  ];
  assertEquals([clean.branch, old.branch], ["relaykit/clean", "old"]);
  Deno.writeTextFileSync(`${dirty.cwd}/new`, "work");
  await git("-C", ahead.cwd, "commit", "--allow-empty", "-m", "work");
  await box.ok("prune", "--all");
  assert(existsSync(clean.cwd));

  assertEquals((await box.json("stop", "--all")).length, 4);
  const { stderr } = await box.run(["prune", "--all"]);
  assertMatch(stderr, /ahead.*no other branch[^]*dirty.*uncommitted/);
  assertEquals([clean, dirty, ahead, old].map(({ cwd }) => existsSync(cwd)), [
    false,
    true,
    true,
    false,
  ]);
  assertEquals(
    await git("branch", "--format=%(refname:short)"),
    "main\nold\nrelaykit/ahead\nrelaykit/dirty\n",
  );
  assertEquals((await start("dirty")).cwd, dirty.cwd);

  const failed = await box.run(["new", "x", "--cwd", "shop", "--worktree", "--agent", "clod"]);
  assertEquals(failed.code, 2);
  assertEquals(await git("branch", "--list", "relaykit/x"), "");
});

fleetTest(
  "an answer is tied to its request, the first wins, and the log says whose it was",
  async ({ box, seen }) => {
    for (const name of ["a", "z"]) await box.ok("new", name, "--detach");
    assertEquals((await box.run(["answer", "z", "allow"])).code, 1);
    await box.ok("send", "z", "mock-twice file");
    assertEquals(await box.ok("wait", "a", "z", "--any", "--for", "attention"), "z\n");
    assertMatch(
      await box.ok("ls"),
      /\nz +needs attention .*asks: run: touch file[^]*\na +[^]*relaykit answer z/,
    );
    assertMatch(
      await box.ok("answer"),
      /^z asks:\n[^]*\| .*touch file[^]*1\. Yes\n.*2\. .*\[lasts\]/,
    );
    const [{ request }] = await box.json("answer");
    assertEquals((await box.run(["answer", "z", "maybe"])).code, 2);

    const answers = await Promise.all(
      [1, 2, 3].map(() => box.run(["answer", "z", "allow", "--request", request])),
    );
    assertEquals(answers.map(({ code }) => code).sort(), [0, 1, 1]);
    await until(async () => (await box.json("answer")).some((open) => open.request !== request));
    assertEquals((await box.run(["answer", "z", "1", "--request", request])).code, 1);
    await box.ok("send", "z", "--raw", "3");
    await box.ok("wait", "z");
    assertEquals(seen("chose"), ["Yes", "No"]);
    assertMatch(
      await box.ok("log", "z"),
      /allowed by a script: "Yes"[^]*by a script at the terminal/,
    );
  },
);

fleetTest(
  "wait, cancel and send --timeout tell how things stand by their exit codes",
  async ({ box }) => {
    await box.ok("new", "a", "--detach");
    assertEquals(await box.json("wait", "a"), [{ name: "a", reached: "idle" }]);
    const sent = await box.run(["send", "a", "mock-stream on", "--timeout", "0.2", "--json"]);
    assertEquals(sent.code, 124);
    assertEquals(JSON.parse(sent.stdout).timedOut, true);
    await box.screenShows("a", "streamed on 1");
    assertEquals((await box.run(["wait", "a", "--timeout", "0.1"])).code, 124);
    assertEquals((await box.json("cancel", "a")).result, "cancelled");
    assertEquals((await box.json("cancel", "a")).turn, null);

    const [forAttention, forEnd] = ["attention", "end"].map((state) =>
      box.spawn(["wait", "a", "--for", state])
    );
    await box.ok("stop", "a");
    assertEquals(await forAttention.exit(), 1);
    assertEquals(await forEnd.exit(), 0);
    assertEquals((await box.run(["wait", "a", "--for", "soon"])).code, 2);
    assertEquals((await box.run(["wait", "absent"])).code, 1);
  },
);

fleetTest(
  "send --raw types keys at once, which hold messages back like a person's",
  async ({ box }) => {
    await box.serve("sh", "exec cat");
    await box.ok("send", "sh", "--raw", "half\\x20line");
    await box.ok("send", "sh", "message");
    await until(async () => /half-typed line .*relaykit attach sh/.test(await box.ok("ls")));
    await box.ok("send", "sh", "--raw", "\\r");
    await box.screenShows("sh", "half line\nhalf line\nmessage\nmessage");
  },
);

fleetTest(
  "restart brings back the interrupted as they were, and a stopped one when named",
  async ({ box, seen }) => {
    for (const name of ["a", "b", "c"]) {
      await box.ok("new", name, "--detach", "--cwd", "shop", "--model", name);
      await box.ok("send", name, "mock-say hi", "--wait");
    }
    await box.killHost("a");
    await box.ok("stop", "b");
    assertEquals(await box.json("restart", "--all"), { restarted: ["a"], failed: [] });
    await box.ok("wait", "a");
    const { code, stdout, stderr } = await box.run(["restart", "b", "c"]);
    assertEquals({ code, stdout }, { code: 1, stdout: "restarted b\n" });
    assertStringIncludes(stderr, '"c" is running');
    await box.ok("wait", "b");
    assertEquals(seen("started").slice(3), seen("started").slice(0, 2));
    assertEquals(seen("model").slice(3), ["a", "b"]);
    assert((await box.json("ls")).every(({ cwd }) => cwd === box.path("shop")));
  },
);

fleetTest(
  "the notify command hears of a request, an unwatched end and a death",
  async ({ box, notices }) => {
    await box.ok("new", "a", "--detach", "--prompt", "mock-run made");
    const { event, session, request, message } = await until(() => notices()[0]);
    assertEquals({ event, session, message }, {
      event: "attention",
      session: "a",
      message: "a asks: run: touch made",
    });
    await box.ok("answer", "a", "allow", "--request", request);
    assertEquals((await until(() => notices()[1])).message, "a finished: The tool has answered.");

    const terminal = await box.attach("a");
    await box.ok("send", "a", "mock-say watched", "--wait");
    await terminal.detach();
    await box.serve("stopped", "exec cat");
    await box.ok("stop", "stopped");
    await box.killHost("a");
    await until(() => notices()[2]);
    await box.serve("crash", "read -r _; exit 3");
    await box.ok("send", "crash", "go");
    await until(() => notices()[3]);
    assertEquals(notices().slice(2).map(({ event, message }) => `${event}: ${message}`), [
      "died: a lost its host, which was killed",
      "died: crash exited with status 3",
    ]);
  },
);

fleetTest(
  "a notify command that hangs, fails or is misspelt holds nothing up",
  async ({ box, settle }) => {
    await box.ok("new", "a", "--detach");
    const log = () => textOf(`${box.sessionDir("a")}/host.log`);
    const hangs = ["sh", "-c", `while [ -e '${box.dir}' ]; do sleep 0.2; done`];
    for (
      const [notify, logged] of [
        [hangs, ""],
        [["false"], "status 1"],
        [["absent"], "did not run"],
        ["text", "as an array"],
      ]
    ) {
      settle({ notify });
      await box.ok("send", "a", "mock-say on", "--wait");
      await until(() => log().includes(logged), log);
    }
    await box.ok("stop", "a");
  },
);

fleetTest("new and restart do not report an agent that fails as it starts", async ({ box }) => {
  const profile = { command: ["sh", "-c", "echo no licence; exit 3"], screen: { prompt: "> $" } };
  box.write(".config/relaykit/profiles/broken.jsonc", JSON.stringify(profile));
  for (const args of [["new", "a", "--detach", "--agent", "broken"], ["restart", "a"]]) {
    const { code, stdout, stderr } = await box.run(args);
    assertEquals({ code, stdout }, { code: 1, stdout: "" });
    assertStringIncludes(stderr, "exited with status 3 as it started: no licence");
  }
});
