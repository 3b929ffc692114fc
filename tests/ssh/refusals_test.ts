import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { RELAYKIT } from "../support/sandbox.ts";
import { textOf } from "../support/until.ts";
import { overSsh } from "./machines.ts";

/** Both ways of using `ssh` end with `code`, and with a last line that matches. */
async function assertRefused(near, code, message) {
  for (const result of await Promise.all([near.run(["ls"]), near.run(["attach", "work"])])) {
    assertMatch(result.stderr.trimEnd().split("\n").at(-1), message);
    assertEquals([result.code, result.stdout], [code, ""]);
  }
}

overSsh("a failed login is final, at first and on reconnecting", async (t) => {
  const { box, near, sshd, proxy } = t;
  await box.serve("work", "cat");
  sshd.configure("LogLevel QUIET");
  const terminal = await near.attach("work");
  sshd.makeKey("stranger");
  sshd.configure("LogLevel QUIET");
  Deno.copyFileSync(sshd.file("stranger.pub"), sshd.file("user.pub"));
  proxy.cut();
  assertEquals([await terminal.exit(), proxy.accepted], [77, 2]);
  assertStringIncludes(terminal.text, "the login to far failed");
  await assertRefused(near, 77, /^relaykit: the login to far failed; check that 'ssh far' works$/);
});

overSsh("a changed host key is final, at first and on reconnecting", async (t) => {
  const { box, near, sshd } = t;
  await box.serve("work", "cat");
  const terminal = await near.attach("work");
  await sshd.halt();
  sshd.makeKey("host");
  await sshd.listen();
  assertEquals(await terminal.exit(), 77);
  assertStringIncludes(terminal.text, "the host key of far has changed");
  assert(!terminal.raw.includes("@@@"));
  await assertRefused(near, 77, /^relaykit: the host key of far has changed/);
});

overSsh("the first login may ask about the host and for a passphrase", async (t) => {
  const { box, near, sshd } = t;
  await box.serve("work", "cat");
  sshd.makeKey("user", "open sesame");
  Deno.removeSync(sshd.file("known_hosts"));
  const terminal = near.terminal(["attach", "work", "--mode", "drive"]);
  await terminal.waitFor("continue connecting");
  terminal.type("yes\r");
  await terminal.waitFor("Enter passphrase");
  terminal.type("open sesame\r");
  await terminal.waitFor("work | drive");
  terminal.type("hello\r");
  await terminal.waitFor("hello\nhello");
  assertEquals(await terminal.detach(), 0);
});

overSsh("Ctrl+C at the first login's prompt ends it, with the terminal as it was", async (t) => {
  const { box, near, sshd } = t;
  sshd.makeKey("user", "open sesame");
  for (const command of ["ls", "attach work"]) {
    const script = `trap : INT; was=$(stty -g); "$@" ${command} --ssh far; echo "code $?"
      [ "$was" = "$(stty -g)" ] && echo restored`;
    const terminal = box.programInTerminal(["sh", "-c", script, "sh", ...RELAYKIT], near);
    await terminal.waitFor("Enter passphrase");
    terminal.type("\x03");
    await terminal.waitFor("code 130\nrestored");
  }
});

overSsh("reconnecting never prompts, not even for a jump host", async (t) => {
  const { box, near, sshd, proxy } = t;
  await box.serve("work", "cat");
  sshd.configure("Host far\nProxyJump gate");
  const terminal = await near.attach("work");
  sshd.makeKey("user", "open sesame");
  proxy.cut();
  assertEquals(await terminal.exit(), 77);
  assertStringIncludes(terminal.text, "reconnecting cannot ask for a password");
  assert(!terminal.raw.includes("passphrase"));
});

overSsh("a far side without relaykit says where to install it", async ({ near, sshd }) => {
  Deno.removeSync(`${sshd.home}/.local/bin/relaykit`);
  await assertRefused(near, 1, /^relaykit: relaykit is not on far; install it there, in ~/);
});

overSsh("releases that cannot talk say so, whichever is the newer", async ({ near, sshd }) => {
  const real = textOf(`${sshd.home}/.local/bin/relaykit`);
  sshd.install(`echo 'RELAYKIT-REMOTE 3 {"novel":true}'; cat >/dev/null`);
  await assertRefused(near, 77, /speaks remote protocol 3, not 2; install the same release/);
  sshd.install(`set -- sidechannel unheard-of\n${real}`);
  await assertRefused(near, 77, /does not know --ssh; install the same release/);
  sshd.install(`head -1 | sed 's/"version":2/"version":3/' | (\n${real})`);
  await assertRefused(near, 77, /on far: the request is not understood; use the same release/);
});

overSsh(
  "an unreachable machine is a temporary failure, and a missing session is not",
  async (t) => {
    const { near, proxy } = t;
    const missing = await near.run(["attach", "work"]);
    assertEquals(missing.code, 1);
    assertMatch(missing.stderr, /^relaykit: on far: .*"work".*\n$/);
    proxy.down = true;
    await assertRefused(near, 75, /^relaykit: cannot reach far \(.+\)$/);
  },
);
