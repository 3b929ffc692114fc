/** A session is one program in one directory, with one queue and one log. */
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync } from "node:fs";
import { findProfile, profileNames } from "../../lib/agent/profiles/lookup.ts";
import { PROFILE_OF_PROGRAM } from "../../lib/agent/clis/catalogue.ts";
import { acpTest, textOf as said } from "../acp/client.ts";
import { scripted } from "../agent/scripted.ts";
import { e2e, linuxE2e, RELAYKIT } from "../support/sandbox.ts";
import { isAlive, textOf, until } from "../support/until.ts";

const SERVE = ["sidechannel", "serve", "--detach"];
const EXACT = ["--agent", "scripted-exact"];
const OTHER_NAMESPACE = ["unshare", "--map-root-user", "--pid", "--fork"];
const events = async (box, ...args) =>
  (await box.ok("log", ...args, "--json")).split("\n").slice(0, -1).map((line) => JSON.parse(line));

e2e(
  "an interrupted agent comes back in its own directory, and no shell gets its prompts",
  async (box) => {
    const { logged } = await scripted(box, "scripted-exact", [], ["--model", "m"]);
    await box.ok("send", "a", "mock-say first", "--wait");
    await box.killHost("a");
    await box.ok("send", "a", "`touch ran` mock-say second", "--id", "two");

    const refused = await box.run([...SERVE, "--name", "a", "--", "sh"]);
    assertEquals(refused.code, 1);
    assertMatch(refused.stderr, /not for another program; 'relaykit restart a'/);
    const served = await box.run([...SERVE, "--name", "a"], { cwd: "/" });
    assertStringIncludes(served.stderr, `its own directory, ${box.dir}`);
    assertMatch(
      await box.ok("send", "a", "`touch ran` mock-say second", "--id", "two", "--wait"),
      /second/,
    );
    assertEquals(logged("resumed"), [false, true]);
    assertEquals(logged("model"), ["m", "m"]);
    assertEquals((await box.json("ls"))[0].cwd, box.dir);
    assert(!existsSync(box.path("ran")));

    await box.killHost("a");
    await box.serve("a", [], [...EXACT, "--model", "other"]);
    await until(() => logged("model").at(-1) === "other");
  },
);

e2e("a program learns its session's name and data directory", async (box) => {
  const dir = box.path("elsewhere");
  await box.serve("me", 'echo "$RELAYKIT_SESSION $RELAYKIT_DATA_DIR" >told', ["--data-dir", dir]);
  await until(() => textOf(box.path("told")) === `me ${dir}\n`);
});

e2e(
  "history outlasts a stop and a reuse of the name, until it is old enough to prune",
  async (box) => {
    const { serve } = await scripted(box, "scripted-exact");
    await box.ok("send", "a", "mock-say apple", "--id", "job", "--wait");
    await box.ok("stop", "a");
    const before = await events(box, "a");
    await serve();
    const follower = box.spawn([
      "log",
      "a",
      "--json",
      "--follow",
      "--after",
      `${before.at(-1).seq}`,
    ]);
    assertMatch(await box.ok("send", "a", "mock-say pear", "--id", "job", "--wait"), /pear/);
    await follower.waitFor("**pear**");
    await box.ok("stop", "a");
    assertEquals(await follower.exit(), 0);
    const followed = follower.stdout.trim().split("\n").map((line) => JSON.parse(line));
    assertEquals(await events(box, "a"), [...before, ...followed]);
    assertMatch(
      await box.ok("log", "a"),
      /from a script\n> mock-say apple\nThe word is \*\*apple[^]*pear/,
    );
    assert(!(await box.ok("log", "a", "--last")).includes("apple"));

    assertEquals(await box.json("prune", "--older-than", "1h"), { removed: [] });
    assertEquals((await box.run(["prune", "--older-than", "soon"])).code, 2);
    assertEquals(await box.json("prune", "--older-than", "1ms"), { removed: ["a"] });
  },
);

linuxE2e("send and stop work from another PID namespace, and signal no bystander", async (box) => {
  await box.serve("work", "exec cat");
  const host = box.hostPid("work");
  // In the new namespace, a process that reports any signal takes the number of the host.
  const script = `echo ${host - 1} >/proc/sys/kernel/ns_last_pid
    sh -c 'trap "touch signalled" URG CONT; while :; do sleep 0.05; done' &
    test $! = ${host} && "$@" send work hello && until [ -e go ]; do sleep 0.05; done &&
    "$@" stop work && kill -0 $!`;
  const inside = box.program([
    ...OTHER_NAMESPACE,
    "--mount-proc",
    "sh",
    "-c",
    script,
    "sh",
    ...RELAYKIT,
  ]);
  await box.screenShows("work", "hello\nhello");
  box.write("go", "");
  assertEquals(await inside.exit(), 0, inside.stderr);
  await until(() => !isAlive(host));
  assert(!existsSync(box.path("signalled")));
});

e2e("stop says so when it cannot end a frozen host", async (box) => {
  await box.serve("work", "exec cat");
  Deno.kill(box.hostPid("work"), "SIGSTOP");
  const inside = box.program([...OTHER_NAMESPACE, ...RELAYKIT, "stop", "work"]);
  assertEquals(await inside.exit(), 1);
  assertStringIncludes(inside.stderr, "cannot be signalled from here");
});

e2e(
  "a host that loses its lock is still stopped, and one that loses its directory ends",
  async (box) => {
    for (const name of ["unlocked", "homeless"]) {
      await box.serve(name, `echo $$ >${name}; exec cat`);
      const pids = [box.hostPid(name), await until(() => Number(textOf(box.path(name))))];
      if (name === "homeless") Deno.removeSync(box.dataDir, { recursive: true });
      else {
        Deno.removeSync(`${box.sessionDir(name)}/lock`);
        assertStringIncludes((await box.run([...SERVE, "--name", name])).stderr, "is running");
        await box.ok("stop", name);
        assert(!isAlive(pids[1]));
      }
      await until(() => !pids.some(isAlive));
    }
    assert(!existsSync(box.dataDir));
  },
);

e2e("unnamed sessions that start at once each get a name", async (box) => {
  await Promise.all([1, 2, 3].map(() => box.ok(...SERVE, "--", "cat")));
  assertEquals((await box.json("ls")).map(({ name }) => name), ["cat", "cat-2", "cat-3"]);
});

e2e(
  "an agent without its profile gets a hint, and a message that it did not take is uncertain",
  async (box) => {
    const programs = profileNames(box.dir).map((
      name,
    ) => [findProfile(name, box.dir).command[0], name]);
    assertEquals([...PROFILE_OF_PROGRAM], programs);
    // Like a CLI that is still starting, it shows what is typed and passes over Enter.
    const deaf = box.write(
      "claude",
      "#!/bin/sh\nstty raw -echo igncr; printf '> '; exec cat\n",
      0o755,
    );
    assertMatch((await box.run([...SERVE, "--", deaf])).stderr, /without --agent claude/);
    for (const text of ["one", "two"]) await box.ok("send", "claude", text);
    await until(async () => (await box.json("ls"))[0].obstacle?.kind === "draft");
    const { messages } = await box.json("inbox", "claude");
    assertEquals(messages.map(({ state }) => state), ["uncertain", "queued"]);
  },
);

e2e("send --wait --json says so in JSON when the host dies", async (box) => {
  const { client } = await scripted(box, "scripted-exact");
  const send = box.spawn(["send", "a", "mock-stall on", "--wait", "--json", "--id", "cut"]);
  await client.first("conversation");
  await box.killHost("a");
  assertEquals(await send.exit(), 1);
  const { turn, result, error } = JSON.parse(send.stdout);
  assertEquals({ turn, result }, { turn: "cut", result: "failed" });
  assertMatch(error, /host went away/);
});

acpTest("an editor waits its turn behind a held inbox, and everyone is told why", async (t) => {
  const client = await t.start(...EXACT);
  const id = await client.open();
  await t.box.ok("inbox", id, "hold");
  const send = t.box.spawn(["send", id, "mock-say script", "--wait"]);
  await send.waitFor(/on hold.*relaykit attach acp-/, "stderr");
  const reply = client.reply(id, "mock-say editor");
  await client.says(id, "the inbox is on hold");
  assertMatch(await t.box.ok("ls"), /hold, 2 pending[^]*on hold .*relaykit attach acp-/);
  await t.box.ok("inbox", id, "auto");
  assertMatch(await reply, /\*\*editor\*\*\.$/);
  assertEquals(t.seen("prompt"), ["mock-say script", "mock-say editor"]);
  const prompts = (await events(t.box, id)).filter(({ type }) => type === "prompt");
  assertEquals(prompts.map(({ from }) => from.kind), ["script", "editor"]);
});

acpTest("an id that is used again after a reload gets its own reply", async (t) => {
  const client = await t.start(...EXACT);
  const sessionId = await client.open();
  const send = (word) => t.box.ok("send", sessionId, `mock-say ${word}`, "--id", "job", "--wait");
  await send("apple");
  await client.call("session/close", { sessionId });
  await client.reopen("load", sessionId);
  assertMatch(await send("pear"), /pear/);
  assertMatch(await send("pear"), /pear/);

  await client.call("session/close", { sessionId });
  assertEquals(await t.box.json("prune"), { removed: [] });
  assertEquals(await t.box.json("prune", "--all"), { removed: [sessionId] });
});

acpTest(
  "a load in mid-turn shows the calls that have finished, and the one that waits",
  async (t) => {
    const owner = await t.start(...EXACT);
    const id = await owner.open();
    const turn = owner.prompt(id, "mock-twice file");
    (await owner.permission()).choose("allow_once");
    await owner.permission();
    const guest = await t.start(...EXACT);
    const { updates } = await guest.reopen("load", id);
    assertEquals(updates.filter((update) => update.sessionUpdate === "tool_call").length, 2);
    assertEquals(said(updates, "user_message_chunk"), "mock-twice file");
    (await guest.permission()).choose("allow_once");
    assertEquals((await turn).result.stopReason, "end_turn");
  },
);
