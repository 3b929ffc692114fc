/** Set-up, `exec` and `land`, with sessions round them. */
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync } from "node:fs";
import { fleetTest } from "../support/fleet.ts";
import { e2e, RELAYKIT } from "../support/sandbox.ts";
import { isAlive, textOf, until } from "../support/until.ts";
import { sh } from "../tasks/shop.ts";

const start = (box, name, ...flags) =>
  box.json("new", name, "--detach", "--cwd", "shop", "--worktree", ...flags);
const IDENTITY = "git config user.name T; git config user.email t@t";

fleetTest(
  "a set-up shows its progress, and its failure holds every prompt for a person",
  async ({ box, git, notices }) => {
    const gate = box.path("gate");
    await git(
      "config",
      "relaykit.setup",
      `echo fetching; until [ -s ${gate} ]; do sleep 0.05; done; . ${gate}`,
    );
    const { cwd } = await start(box, "a", "--prompt", "mock-say first");
    await until(async () => /a +starting .*setting up: fetching/.test(await box.ok("ls")));
    assertMatch((await box.run(["land", "a"])).stderr, /is at work/);
    box.write("gate", "echo no network; exit 7");
    const waited = await box.run(["wait", "a"]);
    assertEquals(waited.code, 1);
    assertMatch(waited.stderr, /the set-up exited with status 7 \(no network\)/);
    assertEquals((await until(() => notices()[0])).event, "attention");
    await box.ok("send", "a", "mock-say second");
    await until(async () => (await box.json("inbox", "a")).behindFailure === 2);
    assertEquals((await box.json("ls"))[0].needsPerson, true);
    assertEquals(await box.json("log", "a", "--turns").catch(() => []), []);

    box.write("gate", 'echo "$RELAYKIT_SOURCE" >>ready');
    await box.ok("inbox", "a", "retry");
    await box.ok("wait", "a");
    assertMatch(await box.ok("log", "a"), /^[^>]*> mock-say first[^>]*> mock-say second[^>]*$/);
    await box.killHost("a");
    await box.ok("restart", "a");
    await box.ok("wait", "a");
    assertEquals(textOf(`${cwd}/ready`), `${box.path("shop")}\n`);
  },
);

fleetTest(
  "new shows a set-up's output; one that was cut short runs again, or is done without",
  async ({ box }) => {
    const failed = await box.run([
      "new",
      "a",
      "--cwd",
      "shop",
      "--setup",
      "echo one; echo two >&2; false",
      "--prompt",
      "mock-say on",
    ]);
    assertEquals(failed.code, 1);
    assertMatch(
      failed.stderr,
      /one\ntwo\n[^]*set-up exited with status 1[^]*inbox a retry[^]*inbox a flush/,
    );
    await box.ok("inbox", "a", "flush");
    await box.ok("wait", "a");
    assertStringIncludes(await box.ok("log", "a"), "The word is");

    const { cwd } = await start(
      box,
      "b",
      "--setup",
      "[ -e pid ] || { echo $$ >pid; exec sleep 600; }",
      "--prompt",
      "mock-say on",
    );
    const pid = await until(() => textOf(`${cwd}/pid`).trim());
    await box.killHost("b");
    await until(() => box.program(["sh", "-c", `ps -o stat= -p ${pid} | grep -qv Z`]).exit());
    await box.ok("restart", "b");
    await box.ok("wait", "b");
    assertStringIncludes(await box.ok("log", "b"), "The word is");
  },
);

fleetTest("exec runs a command or a shell where the agent works", async ({ box }) => {
  const { cwd } = await start(box, "a");
  const ran = await box.run([
    "exec",
    "a",
    "--",
    "sh",
    "-c",
    'echo "$PWD $1"; cat; exit 5',
    "-",
    "$x y",
  ], { stdin: "in" });
  assertEquals(ran, { code: 5, stdout: `${cwd} $x y\nin`, stderr: "" });
  const json = await box.run(["exec", "a", "--json", "--", "sh", "-c", "echo oh >&2; kill $$"]);
  assertEquals(JSON.parse(json.stdout), { code: 143, stdout: "", stderr: "oh\n" });
  assertEquals((await box.run(["exec", "a", "--", "no-such-program"])).code, 127);

  const terminal = box.terminal(["exec", "a"]);
  terminal.type("git branch --show-current; sh -c 'echo sleep$?; exec sleep 600'\r");
  await terminal.waitFor("sleep0");
  terminal.type("\x03");
  await terminal.waitFor("^C");
  terminal.type("exit 4\r");
  await terminal.waitFor("relaykit/a");
  assertEquals(await terminal.exit(), 4);
});

fleetTest(
  "land hands a problem to the agent, then ends the task and keeps its record",
  async ({ box }) => {
    const repo = box.path("shop");
    sh(repo, IDENTITY);
    const { cwd } = await start(box, "a", "--prompt", "mock-run made");
    await box.ok("wait", "a", "--for", "attention");
    assertMatch((await box.run(["land", "a"])).stderr, /"a" is at work; .*'relaykit answer a'/);
    await box.ok("answer", "a", "allow");
    await box.ok("wait", "a");
    await start(box, "cut", "--prompt", "mock-stream on");
    await box.screenShows("cut", "streamed on 1");
    await box.killHost("cut");
    assertMatch((await box.run(["land", "cut"])).stderr, /in the middle of a turn/);
    await box.ok("prune", "cut", "--force");

    sh(repo, `git config relaykit.check "test -e 'fixed'"`);
    const failed = await box.run(["land", "a"]);
    assertEquals(failed.code, 1);
    const [, send] = /To hand this to the agent: relaykit (send a .*)\n$/.exec(failed.stderr);
    assertEquals(await box.program(["sh", "-c", `"$@" ${send}`, "-", ...RELAYKIT]).exit(), 0);
    await box.ok("wait", "a");
    assertStringIncludes(await box.ok("log", "a", "--last"), "test -e 'fixed'");

    sh(cwd, "touch fixed");
    assertMatch(await box.ok("land", "a", "--keep"), /^landed a on main/);
    assertEquals(sh(repo, "git log -1 --format=%s; ls"), "mock-run made\nfixed\nmade\ntracked");
    sh(cwd, "touch more");
    assertEquals((await box.json("land", "a", "-m", "Add more")).removed.path, cwd);
    assertEquals(sh(repo, "git log -1 --format=%s; git branch"), "Add more\n* main");
    assertMatch(await box.ok("ls"), /\na +landed /);
    assertMatch(await box.ok("diff", "a", "--turn", "1"), /b\/made/);
    assertMatch(await box.ok("land", "a"), /main has all the work of a already/);
    assertMatch((await box.run(["exec", "a"])).stderr, /its work is on main/);

    const outcome = `${box.sessionDir("a")}/outcome.json`;
    Deno.writeTextFileSync(outcome, JSON.stringify({ ...JSON.parse(textOf(outcome)), endedAt: 1 }));
    await box.ok("new", "plain", "--detach", "--cwd", "shop");
    assertMatch(await box.ok("ls"), /^NAME.*\nplain .*\n\n1 more ended over a day ago/);
    assertMatch(await box.ok("ls", "--all"), /\na +landed /);
    assertMatch((await box.run(["land", "plain"])).stderr, /no worktree of its own/);
  },
);

fleetTest(
  "a reader that passes through keeps no worktree from going as it lands",
  async ({ box }) => {
    sh(box.path("shop"), IDENTITY);
    const { cwd } = await start(box, "a");
    sh(cwd, "commit made");
    // It comes in the last step of the survey, as the page's own `git` may when the session has ended.
    const [real, landed] = [sh("/", "command -v git"), `${box.sessionDir("a")}/landed.json`];
    const reader = `mkdir "$HOME/read" && { cd '${cwd}'; sleep 1 & } >/dev/null 2>&1`;
    box.write(
      "bin/git",
      `#!/bin/sh
     case $* in *--no-empty-directory) [ -e '${landed}' ] && (${reader});; esac 2>/dev/null
     exec '${real}' "$@"`,
      0o755,
    );
    const env = { PATH: `${box.path("bin")}:${box.env.PATH}` };
    const { stdout } = await box.run(["land", "a", "--json"], { env });
    assert(existsSync(box.path("read")), "no reader came");
    assertEquals(JSON.parse(stdout).kept, undefined);
    assert(!existsSync(cwd));
  },
);

fleetTest(
  "land --pr pushes, and describes the work; a second try finds the request",
  async ({ box }) => {
    const repo = box.path("shop");
    sh(
      repo,
      `${IDENTITY}; git clone -q --bare . ../origin; git remote add origin "$PWD/../origin"`,
    );
    const { cwd } = await start(box, "a", "--prompt", "mock-say $(apple)");
    await box.ok("wait", "a");
    sh(cwd, "echo new >new");
    sh(repo, "commit unpushed");
    const gh = (script) => box.write("bin/gh", `#!/bin/sh\n${script}\n`, 0o755);
    box.env.PATH = `${box.path("bin")}:${box.env.PATH}`;
    gh("echo 'run gh auth login' >&2; exit 4");
    assertMatch((await box.run(["land", "a", "--pr"])).stderr, /is pushed, but .*gh auth login/);

    gh(`printf '%s\\n' "$@" >'${box.path("asked")}'; echo https://example.test/pull/1`);
    assertStringIncludes(
      await box.ok("land", "a", "--pr", "--keep", "--check", "test -e unpushed"),
      "pull/1",
    );
    assertMatch(
      textOf(box.path("asked")),
      /^pr\ncreate\n--base\nmain\n--head\nrelaykit\/a\n--title\nmock-say \$\(apple\)\n--body\n> mock-say \$\(apple\)\n\n\w/,
    );
    gh('[ "$2" = list ] && echo https://example.test/pull/1');
    assertEquals((await box.json("land", "a", "--pr")).pullRequest, "https://example.test/pull/1");
    assertEquals(sh(repo, "git -C ../origin ls-tree --name-only relaykit/a"), "new\ntracked");
    assertEquals(sh(repo, "ls; git branch"), "tracked\nunpushed\n* main");
    assert(!existsSync(cwd));
  },
);

fleetTest("from top, a task gets a shell, an undo, a fork and a landing", async ({ box }) => {
  const repo = box.path("shop");
  sh(repo, `${IDENTITY}; git config relaykit.check 'echo looking; test -e fixed'`);
  const { cwd } = await start(box, "a", "--prompt", "mock-run made");
  await box.ok("wait", "a", "--for", "attention");
  await box.ok("answer", "a", "allow");
  const top = box.terminal(["top"], { cols: 120 });
  await top.waitFor(/a +idle .*The tool has answered/);
  top.type("uy");
  await top.waitFor("undid turn 1 of a: made");
  top.type("Uy");
  await top.waitFor("redid turn 1 of a: made");
  top.type("f\x1b[200~mock-say pear\x1b[201~\r");
  await top.waitFor("a-fork goes on from a after turn 1");

  top.type("l");
  await top.waitFor("Land a on main?");
  top.type("s");
  await top.waitFor(/looking\n[^]*has not landed[^]*Press Enter/);
  top.type("\r");
  await top.waitFor("need you");
  top.type("s");
  await top.until(() => /[$#]$/.test(top.text.trim()), "a shell's prompt");
  top.type("touch fixed; exit\r");
  await top.waitFor("need you");
  assert(existsSync(`${cwd}/fixed`));
  top.type("ly");
  await top.waitFor(/a +landed [^]*landed a on main/);
  assertEquals(sh(repo, "ls"), "fixed\nmade\ntracked");

  const outcome = `${box.sessionDir("a")}/outcome.json`;
  Deno.writeTextFileSync(outcome, JSON.stringify({ ...JSON.parse(textOf(outcome)), endedAt: 1 }));
  Deno.utimeSync(`${box.sessionDir("a")}/lock`, new Date(), new Date());
  await top.waitFor("e shows 1 that ended long ago");
  assert(!/ a +landed /.test(top.text));
  top.type("e");
  await top.waitFor(/ a +landed /);
});

e2e("the help opens with the way from new to land", async (box) => {
  assertMatch(await box.ok("--help"), /^Carry a task to main:\n {2}new .*\n(.+\n)* {2}land /m);
});

fleetTest("work that a failure or a limit has cut short lands only by force", async ({ box }) => {
  sh(box.path("shop"), IDENTITY);
  for (
    const [name, prompt, why] of [
      ["limited", "mock-limit 7200", /waits at a usage limit/],
      ["failed", "mock-fail credit", /failed in its last turn \(mock refuses credit\)/],
      ["died", "mock-exit 3", /failed in its last turn/],
    ]
  ) {
    await start(box, name, "--setup", `touch limited half-${name}`);
    const sender = box.spawn(["send", name, prompt, "--wait"]);
    if (name === "limited") await sender.waitFor(why, "stderr");
    else assertEquals(await sender.exit(), 1);
    await until(async () => why.test((await box.run(["land", name])).stderr), "the refusal");
    assert(!existsSync(box.path(`shop/half-${name}`)));
  }
  await box.ok("land", "died", "--force");
  assert(existsSync(box.path("shop/half-died")));
  sh(box.path("shop"), "git branch -m trunk");
  assertMatch(
    (await box.run(["diff", "failed", "--base"])).stderr,
    /base of "failed", main, is gone/,
  );
});

fleetTest("a prompt that comes during a landing waits, and stops it", async ({ box, seen }) => {
  sh(box.path("shop"), IDENTITY);
  const { cwd } = await start(box, "a");
  Deno.writeTextFileSync(`${cwd}/work`, "");
  const gate = box.path("gate");
  const landing = box.spawn(["land", "a", "--check", `until [ -e ${gate} ]; do sleep 0.05; done`]);
  await landing.waitFor("Checking", "stderr");
  await box.ok("send", "a", "mock-say late");
  assertEquals((await box.json("ls"))[0].obstacle.text, "its work is being landed");
  box.write("gate", "");
  assertEquals(await landing.exit(), 1);
  assertMatch(landing.stderr, /has prompts waiting/);
  await box.ok("wait", "a");
  assertEquals(seen("prompt"), ["mock-say late"]);
});

fleetTest("a landing that is killed holds no prompt back", async ({ box, seen }) => {
  sh(box.path("shop"), IDENTITY);
  const { cwd } = await start(box, "a");
  Deno.writeTextFileSync(`${cwd}/work`, "");
  const landing = box.spawn(["land", "a", "--check", "echo $$ >&2; exec sleep 999"]);
  await landing.waitFor(/^\d+$/m, "stderr");
  await box.ok("send", "a", "mock-say late");
  landing.kill("SIGKILL");
  await box.ok("wait", "a");
  assertEquals(seen("prompt"), ["mock-say late"]);
  const check = landing.stderr.match(/^\d+$/m)[0];
  await until(() => !isAlive(check), "the check to end with its landing");
});
