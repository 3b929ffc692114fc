import { assert, assertEquals, assertMatch } from "@std/assert";
import { existsSync } from "node:fs";
import { LINE_LOGGER } from "../support/children.ts";
import { e2e, RELAYKIT } from "../support/sandbox.ts";
import { SHELL_AGENT } from "../support/shell_agent.ts";
import { textOf, until } from "../support/until.ts";

/** A user with no account, whose home anyone can enter and whose umask hides nothing. */
function user(box, uid) {
  const home = box.path(`home-${uid}`);
  Deno.mkdirSync(home);
  Deno.chownSync(home, uid, uid);
  const become = ["setpriv", `--reuid=${uid}`, `--regid=${uid}`, "--clear-groups"];
  const env = {
    HOME: home,
    XDG_CACHE_HOME: "",
    RELAYKIT_DATA_DIR: "",
    PATH: `${box.dir}:/usr/bin:/bin`,
  };
  return async (script, ...args) => {
    const shell = box.program([...become, "sh", "-c", `umask 0; ${script}`, "sh", ...args], {
      env,
      cwd: home,
    });
    shell.closeStdin();
    return { code: await shell.exit(), stdout: shell.stdout, stderr: shell.stderr };
  };
}

e2e("another user can neither connect nor read any state", async (box) => {
  Deno.chmodSync(box.dir, 0o755);
  box.write("relaykit", Deno.readFileSync(RELAYKIT[0]), 0o755);
  const [owner, other] = [user(box, 64_001), user(box, 64_002)];
  const home = box.path("home-64001");
  const flow = box.write(
    "flow.json",
    '{"version":"0.1.0","steps":[{"id":"a","type":"agent","cli":"echo","instruction":"secret"}]}',
  );
  const sockets = [`${home}/open.sock`, `${home}/${"long ".repeat(30)}/far.sock`];
  const started = await owner(
    `set -e; mkdir "\${2%/*}"
    relaykit sidechannel serve --detach --name near --socket "$1" --record out.cast -- sh -c "$3"
    relaykit sidechannel serve --detach --name far --socket "$2" -- sh -c "$3"
    relaykit send near secret; relaykit screen far; relaykit flows run "$4"`,
    ...[...sockets, LINE_LOGGER.replace("lines.log", "/dev/null"), flow],
  );
  assertEquals(started.code, 0, started.stderr);

  const readable = await other(`find "$1" ! -type d \\( -readable -o -writable \\)`, home);
  assertEquals(readable.stdout, "");
  const data = `${home}/.local/state/relaykit`;
  for (
    const way of [...sockets.map((path) => ["--external-pty", path]), ["near", "--data-dir", data]]
  ) {
    const { code, stdout, stderr } = await other('relaykit attach --mode drive "$@"', ...way);
    assertEquals([code, stdout], [77, ""], stderr);
  }
  for (
    const line of ["ls", "screen near", "send near x", "inbox near", "stop near", "flows status"]
  ) {
    const { code, stdout, stderr } = await other(`relaykit ${line} --data-dir "$1"`, data);
    assert(code !== 0 && stdout === "", line);
    assertMatch(stderr, /^relaykit: .*[Pp]ermission denied.*\n$/);
  }
  assertMatch(
    (await other('XDG_CACHE_HOME="$1/.cache" relaykit --version', home)).stderr,
    /another user|cannot create/,
  );
  const links = await other("find /tmp -maxdepth 2 -path '/tmp/relaykit-*' -user 64001 -readable");
  assertEquals([links.stdout, textOf(`${home}/out.cast`).includes("ready")], ["", true]);
  assertEquals((await owner("relaykit stop near && relaykit stop far")).code, 0);
});

/** Two users, the built executable on their PATH, and a directory in which both can write. */
function neighbours(box) {
  Deno.chmodSync(box.dir, 0o755);
  box.write("relaykit", Deno.readFileSync(RELAYKIT[0]), 0o755);
  Deno.mkdirSync(box.path("shared"));
  Deno.chmodSync(box.path("shared"), 0o1777);
  return { owner: user(box, 64_001), other: user(box, 64_002), shared: box.path("shared") };
}

e2e("another user who binds a socket's path is sent nothing", async (box) => {
  const { owner, other, shared } = neighbours(box);
  const socket = `${shared}/work.sock`;
  await owner(
    `relaykit sidechannel serve --detach --name work --socket "$1" -- sh -c 'echo ready; cat'`,
    socket,
  );
  const ways = [["work"], ["--external-pty", socket]];
  const attaches = ways.map((way, i) =>
    owner(`yes | head -1 | relaykit attach --mode drive "$@" >out${i}`, ...way)
  );
  await until(() => ways.every((_, i) => textOf(box.path(`home-64001/out${i}`)).includes("ready")));
  await owner(`kill $(cat .local/state/relaykit/sessions/work/lock)`);
  await until(() => !existsSync(socket));
  const listening = other(`timeout 4 socat -u UNIX-LISTEN:"$1",fork,mode=777 -`, socket);
  for (const { code, stderr } of await Promise.all(attaches)) {
    assertEquals(code, 77, stderr);
    assertMatch(stderr, /another user \(64002\) is listening/);
  }
  assertEquals((await listening).stdout, "");
});

e2e("a socket that is shared on purpose can be named outright", async (box) => {
  const { owner, other, shared } = neighbours(box);
  const socket = `${shared}/work.sock`;
  await owner(
    `relaykit sidechannel serve --detach --socket "$1" -- head -1 && chmod 666 "$1"`,
    socket,
  );
  const { code, stdout, stderr } = await other(
    `echo hello | relaykit attach --mode drive --external-pty "$1"`,
    socket,
  );
  assertEquals(code, 0, stderr);
  assertMatch(stdout, /hello/);
});

e2e("a data directory or a link that another user has made is refused", async (box) => {
  const { owner, other, shared } = neighbours(box);
  await owner("mkdir mine; echo precious >mine/file");
  const mine = box.path("home-64001/mine");
  await other(
    `cd "$1"; mkdir -p data/sessions/work; ln -s "$2/file" data/sessions/work/lock; ln -s "$2" link
    mkdir sessions runs`,
    ...[shared, mine],
  );
  const flow = box.write(
    "flow.json",
    '{"version":"0.1.0","steps":[{"id":"a","type":"deterministic","command":"true"}]}',
  );
  for (
    const dataDir of [`${shared}/data`, `${shared}/data/deeper`, `${shared}/link/data`, shared]
  ) {
    for (const line of ["sidechannel serve --name work", "send work x", `flows run ${flow}`]) {
      const { code, stderr } = await owner(`relaykit ${line} --data-dir "$1"`, dataDir);
      assertEquals(code, 77, `${line} in ${dataDir}: ${stderr}`);
      assertMatch(stderr, /belongs to another user/);
    }
  }
  await owner(`ln -s "$1/link" own-link`, shared);
  for (const cache of [`${shared}/link`, `${shared}/data`, box.path("home-64001/own-link/")]) {
    const { code, stderr } = await owner('XDG_CACHE_HOME="$1" relaykit --version', cache);
    assertEquals(code, 1, cache);
    assertMatch(stderr, /belongs to another user/);
  }
  assertEquals(textOf(`${mine}/file`), "precious\n");
  assertEquals(
    (await owner("ln -s mine linked; XDG_CACHE_HOME=$PWD/linked relaykit --version")).code,
    0,
  );
});

e2e("a diff names what cannot be read, and undo begins nothing that it cannot end", async (box) => {
  Deno.chmodSync(box.dir, 0o755);
  box.write("relaykit", Deno.readFileSync(RELAYKIT[0]), 0o755);
  const owner = user(box, 64_001);
  const started = await owner(
    `set -e; git init -q shop; cd shop; mkdir dir closed; echo one | tee a dir/b >closed/c
    relaykit sidechannel serve --detach --name a --prompt-pattern "$1" -- sh -c "$2"
    relaykit send a --wait 'echo two | tee a dir/b >secret; chmod 0 secret closed; chmod 555 dir'`,
    ...[SHELL_AGENT.promptPattern, SHELL_AGENT.command[2]],
  );
  assertEquals(started.code, 0, started.stderr);
  const diff = JSON.parse((await owner("relaykit diff a --json")).stdout);
  assertEquals(diff.leftOut, ["closed/*", "closed/c", "secret"]);
  assertMatch((await owner("relaykit undo a")).stderr, /nothing was changed: .* write in dir;/);
  assertEquals(textOf(box.path("home-64001/shop/a")), "two\n");
  await owner("relaykit stop a");
});
