import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync } from "node:fs";
import { command, flow } from "../flows/runs.ts";
import { isAlive, textOf, until } from "../support/until.ts";
import { overSsh } from "./machines.ts";

overSsh("ls, send, screen and stop give what they give on the far side", async ({ box, near }) => {
  await box.serve("work", "printf '\\033[31mcafé\\033[0m\\n'; exec cat");
  const sent = await near.run(["send", "work", "hello", "--id", "one", "--json"]);
  assertEquals([sent.code, JSON.parse(sent.stdout).id], [0, "one"]);
  await box.screenShows("work", "hello\nhello");
  for (const args of [["ls"], ["ls", "--json"], ["screen", "work", "--ansi"], ["screen", "no"]]) {
    const [remote, local] = await Promise.all([near.run(args), box.run(args)]);
    // The two read the clock at different moments, and `ls` says for how long a state has held.
    const ageless = ({ stdout, ...rest }) => ({
      ...rest,
      stdout: stdout.replace(/ \d+s +/, " AGE "),
    });
    assertEquals(ageless(remote), ageless(local));
  }
  assertEquals(await near.run(["stop", "work"]), {
    code: 0,
    stdout: "",
    stderr: "work was stopped\n",
  });
  assertEquals((await box.json("ls"))[0].state, "ended");
});

overSsh("names, ids and messages never meet the remote shell", async ({ box, near }) => {
  const [mark, received] = [box.path("mark"), box.path("received")];
  const hostile = `'; touch ${mark}; ' "$(touch ${mark})" \`touch ${mark}\` \\ * ~ %h é`;
  await box.serve("work", `exec cat > ${received}`);
  for (const [operand, stdin] of [[`--${hostile}`, ""], ["-", `${hostile}\n`], ["-", "-"]]) {
    assertEquals((await near.run(["send", "work", "--", operand], { stdin })).code, 0);
  }
  await until(() => textOf(received) === `--${hostile}\n${hostile}\n-\n`, () => textOf(received));

  const attempts = [
    ["screen", hostile],
    ["stop", `a\n${hostile}`],
    ["attach", hostile],
    ["send", "work", "text", `--id=${hostile}`, `--data-dir=${box.path(hostile)}`],
  ];
  for (const { code, stderr } of await Promise.all(attempts.map((args) => near.run(args)))) {
    assert(code === 1 || code === 2, stderr);
    assertMatch(stderr, /^relaykit: .*(not a session name|no session).*\n$/);
  }
  assert(!existsSync(mark));
});

overSsh("a host name that could be an option or a command is refused", async (t) => {
  const { box, near, proxy } = t;
  const mark = box.path("mark");
  const attempts = [
    ["ls", `--ssh=-oProxyCommand=touch ${mark}`],
    ["attach", "work", "--ssh=-V"],
    ["ls", "--ssh=me@-V"],
    ["ls", `--ssh=$(touch\${IFS}${mark})`],
  ];
  for (const args of attempts) {
    const { code, stderr } = await box.run(args, { env: near.env });
    assertEquals(code, 2);
    assertStringIncludes(stderr, "--ssh takes [USER@]HOST");
  }
  assertEquals([existsSync(mark), proxy.accepted], [false, 0]);
});

overSsh("--data-dir and socket paths are the far side's", async ({ box, near }) => {
  const dir = box.path("other dätä");
  const { socket } = await box.serve("work", "echo elsewhere; cat", ["--data-dir", dir]);
  assertEquals((await near.run(["ls", "--json"])).stdout, "[]\n");
  assertMatch((await near.run(["ls", "--data-dir", dir])).stdout, /work +running/);
  await near.spawn(["attach", "work", "--data-dir", dir]).waitFor("elsewhere");
  await near.spawn(["attach", "--external-pty", socket]).waitFor("elsewhere");
});

overSsh("send --wait prints the reply, and leaves nothing behind if interrupted", async (t) => {
  const { box, near, sshd } = t;
  await box.serve("repl", ["python3", "-q"], ["--prompt-pattern", ">>> $"]);
  assertEquals(await near.run(["send", "repl", "6 * 7", "--wait"]), {
    code: 0,
    stdout: "42\n",
    stderr: "",
  });

  const pidFile = box.path("pid");
  sshd.install(`echo $$ > ${pidFile}\n${textOf(`${sshd.home}/.local/bin/relaykit`)}`);
  const waiting = near.spawn(["send", "repl", "import time; time.sleep(600)", "--wait"]);
  await box.screenShows("repl", "sleep(600)");
  assert(isAlive(+textOf(pidFile)));
  waiting.kill("SIGINT");
  assertEquals(await waiting.exit(), 130);
  await until(() => !isAlive(+textOf(pidFile)));
});

overSsh("a link that breaks under send says that the message may be queued", async (t) => {
  const { box, near, proxy } = t;
  await box.serve("repl", ["python3", "-q"], ["--prompt-pattern", ">>> $"]);
  const waiting = near.spawn(["send", "repl", "import time; time.sleep(600)", "--wait"]);
  await box.screenShows("repl", "sleep(600)");
  proxy.cut();
  assertEquals(await waiting.exit(), 75);
  assertStringIncludes(waiting.stderr, "the message may be queued");
});

overSsh("a session started through ssh outlives that login", async ({ box, near, sshd }) => {
  const serve = ".local/bin/relaykit sidechannel serve --name work --detach -- cat";
  assertEquals(await box.program([sshd.file("bin/ssh"), "far", `cd; ${serve}`]).exit(), 0);
  assertMatch((await near.run(["ls"])).stdout, /work +running/);
});

overSsh("a talkative shell, a login's settings and a jump host are no obstacle", async (t) => {
  const { box, near, sshd, proxy } = t;
  await box.serve("work", "echo ready; cat");
  sshd.install(`printf 'Welcome!\\nno line end'\n${textOf(`${sshd.home}/.local/bin/relaykit`)}`);
  sshd.configure(
    "Host far\nProxyJump gate\nRequestTTY force\nRemoteCommand tmux attach\n" +
      "PermitLocalCommand yes\nLocalCommand echo RELAYKIT-REMOTE 9 local",
  );
  await box.screenShows("work", "ready");
  assertEquals(await near.run(["screen", "work"]), { code: 0, stdout: "ready\n", stderr: "" });
  assertEquals(proxy.accepted, 2);
});

overSsh("recap tells of the far side's runs", async ({ box, near }) => {
  await box.run(flow(box, [command("a", "false")]));
  const { stdout } = await near.run(["recap", "r"]);
  assertMatch(stdout, /^run r: failed, 0 of 1 step[^]*see relaykit flows status r.* on /);
});
