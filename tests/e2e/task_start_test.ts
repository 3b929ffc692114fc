/** `new`, `prune` and `flows prune` with sessions in worktrees. */
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync } from "node:fs";
import { fleetTest, repository } from "../support/fleet.ts";
import { RELAYKIT } from "../support/sandbox.ts";
import { textOf, until } from "../support/until.ts";

const start = (box, name, ...flags) => box.json("new", name, "--detach", "--cwd", "shop", ...flags);

fleetTest("a name gets a prompt only in the place that was asked for", async ({ box }) => {
  await repository(box, box.path("other"));
  await start(box, "fix", "--worktree");
  await start(box, "plain");
  const from = (dir, ...args) => box.run(["new", ...args, "--detach"], { cwd: box.path(dir) });
  const prompt = ["--prompt", "mock-say wrong"];
  for (
    const [dir, args, why] of [
      ["other", ["fix", "--worktree", ...prompt], /works in .*shop/],
      ["other", ["plain"], /works in .*shop/],
      [".", ["plain", ...prompt], /works in .*shop/],
      ["shop", ["plain", "--worktree", ...prompt], /has no worktree/],
      ["shop", ["fix", "--branch", "topic", ...prompt], /is on the branch relaykit\/fix/],
    ]
  ) {
    const { code, stderr } = await from(dir, ...args);
    assertEquals(code, 1);
    assertMatch(stderr, why);
  }
  const piped = ["new", "fix", "--worktree", "--prompt", "-"];
  assertEquals(
    (await box.run(piped, { cwd: box.path("shop"), stdin: "mock-say right\n" })).code,
    0,
  );
  await box.ok("wait", "fix");
  assertMatch(await box.ok("log", "fix"), /^[^>]*> mock-say right\n[^>]*$/);
  assertEquals(await box.ok("log", "plain"), "");
});

fleetTest("an ended session keeps its name, its worktree and its conversation", async ({ box }) => {
  const unnamed = () => box.json("new", "--detach", "--cwd", "shop");
  const first = await unnamed();
  const fix = await start(box, "fix", "--worktree");
  await box.ok("send", first.name, "mock-say apple", "--wait");
  assertEquals((await box.json("stop", first.name, "fix")).length, 2);
  assertEquals((await unnamed()).name, `${first.name}-2`);

  const displace = await box.run([
    "sidechannel",
    "serve",
    "--name",
    "fix",
    "--detach",
    "--",
    "cat",
  ]);
  assertMatch(displace.stderr, /has the worktree/);
  assertEquals((await start(box, "fix")).cwd, fix.cwd);
  const elsewhere = await box.run(["new", first.name, "--cwd", "shop", "--worktree", "--detach"]);
  assertMatch(elsewhere.stderr, /has no worktree.*relaykit prune/);
  await start(box, first.name);
  assertStringIncludes(await box.ok("log", first.name, "--last"), "apple");
});

fleetTest(
  "a kept worktree keeps its session, and an agent that cannot start leaves neither",
  async ({ box, git }) => {
    const { cwd } = await start(box, "a", "--worktree");
    Deno.writeTextFileSync(`${cwd}/notes`, "work");
    assertMatch((await box.run(["prune", "a", "--force"])).stderr, /it is running/);
    await box.ok("stop", "a");
    const kept = await box.run(["prune", "a"]);
    assertEquals(kept.code, 1);
    assertMatch(kept.stderr, /kept "a", with its worktree .*uncommitted changes \(notes\)/);
    assertMatch(await box.ok("prune", "a", "--force", "--dry-run"), /^would remove a\n/);
    assertMatch(
      await box.ok("prune", "a", "--force"),
      /with uncommitted changes \(notes\)\n.*\/trash\//,
    );

    const profile = { command: ["sh", "-c", "echo no licence; exit 3"], screen: { prompt: "> $" } };
    box.write(".config/relaykit/profiles/broken.jsonc", JSON.stringify(profile));
    for (const agent of ["broken", "absent"]) {
      const failed = await box.run(["new", "b", "--cwd", "shop", "--worktree", "--agent", agent]);
      assert(failed.code > 0);
      for (const dir of ["sessions", "worktrees"]) {
        assertEquals([...Deno.readDirSync(`${box.dataDir}/${dir}`)], []);
      }
      assertEquals(await git("branch", "--list", "relaykit/*"), "");
    }
  },
);

fleetTest(
  "sessions and runs keep each other's worktrees, and branches of one run do not vouch",
  async ({ box, git }) => {
    const flow = (steps) =>
      box.write("flow.json", JSON.stringify({ version: "0.1.0", name: "f", steps }));
    const command = (id, command, more) => ({ id, type: "deterministic", command, ...more });
    const commit = "git -c user.name=T -c user.email=t@t commit -q --allow-empty -m work";
    const file = flow([
      command("one", commit, { worktree: true }),
      command("two", "git merge -q relaykit/r/one", { worktree: true, dependsOn: ["one"] }),
    ]);
    const ran = await box.run(["flows", "run", file, "--run-id", "r"], { cwd: box.path("shop") });
    assertEquals(ran.code, 0, ran.stderr);
    assertMatch(
      (await box.run(["flows", "prune"])).stderr,
      /one: it has 1 commit[^]*two: it has 1/,
    );
    await git("merge", "relaykit/r/two");
    await box.ok("new", "guest", "--detach", "--cwd", `${box.dataDir}/runs/r/worktrees/two`);
    await box.killHost("guest");
    assertMatch(
      (await box.run(["flows", "prune"])).stderr,
      /interrupted session "guest" works in it/,
    );
    assert(existsSync(`${box.dataDir}/runs/r/worktrees/one`));
    await box.ok("stop", "guest");
    assertEquals(await box.ok("flows", "prune"), "removed r\n");

    const { cwd } = await start(box, "a", "--worktree");
    await box.ok("stop", "a");
    const runner = box.spawn([
      "flows",
      "run",
      flow([{ id: "gate", type: "human", question: "Go?" }]),
    ], { cwd });
    await runner.waitFor("gate asks", "stderr");
    runner.kill("SIGKILL");
    await runner.exit();
    assertMatch((await box.run(["prune", "a"])).stderr, /the flow run .* works in it/);
  },
);

fleetTest(
  "nothing that a Git hook starts inherits that hook's repository",
  async ({ box, git }) => {
    const relaykit = RELAYKIT.map((word) => `'${word}'`).join(" ");
    const report = (file) =>
      `env | grep ^GIT_ >${box.path(file)}.part; mv ${box.path(file)}.part ${box.path(file)}`;
    const profile = {
      command: ["sh", "-c", `${report("agent")}; exec cat`],
      screen: { prompt: "> $" },
    };
    box.write(".config/relaykit/profiles/spy.jsonc", JSON.stringify(profile));
    const steps = [{ id: "a", type: "deterministic", command: report("step") }];
    const flow = box.write("flow.json", JSON.stringify({ version: "0.1.0", name: "f", steps }));
    const hook = `${
      report("hook")
    }\n${relaykit} new a --agent spy --worktree --detach\n${relaykit} flows run ${flow}`;
    box.write("shop/.git/hooks/post-commit", `#!/bin/sh\n${hook}\n`, 0o755);
    await git("worktree", "add", "--quiet", box.path("linked"));
    await git("-C", box.path("linked"), "commit", "--allow-empty", "-m", "work");
    assertMatch(textOf(box.path("hook")), /^GIT_DIR=/m);
    for (const child of ["agent", "step"]) {
      await until(() => existsSync(box.path(child)), child);
      assertEquals(textOf(box.path(child)).replace(/^GIT_(EXEC_PATH=.*|PAGER=cat)\n/gm, ""), "");
    }
  },
);

fleetTest("a Git that is too old is named, and nothing is made", async ({ box }) => {
  box.write("bin/git", "#!/bin/sh\necho git version 2.9.5\n", 0o755);
  const env = { PATH: `${box.path("bin")}:${box.env.PATH}` };
  const { stderr } = await box.run(["new", "--worktree", "--cwd", "shop"], { env });
  assertMatch(stderr, /needs Git 2\.32 or later, and this is 2\.9;/);
  assert(!existsSync(`${box.dataDir}/worktrees`));
});
