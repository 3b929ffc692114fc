import { assert, assertEquals, assertMatch } from "@std/assert";
import { LINE_LOGGER } from "../support/children.ts";
import { e2e, RELAYKIT } from "../support/sandbox.ts";
import { textOf } from "../support/until.ts";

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
