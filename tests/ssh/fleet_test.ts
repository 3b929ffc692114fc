import { assertEquals, assertMatch } from "@std/assert";
import { installScripted } from "../fixtures/scripted_tui_profiles.ts";
import { repository } from "../support/fleet.ts";
import { overSsh } from "./machines.ts";

overSsh(
  "an agent is started, answered and reviewed on another machine",
  async ({ box, near, sshd }) => {
    installScripted(`${sshd.home}/.config`);
    const git = await repository(box, box.path("shop"));
    const ok = async (...args) => {
      const { code, stdout, stderr } = await near.run(args);
      assertEquals(code, 0, stderr);
      return stdout;
    };
    await ok(
      "new",
      "a",
      "--agent",
      "scripted-exact",
      "--cwd",
      box.path("shop"),
      "--worktree",
      "--detach",
    );
    await ok("send", "a", "mock-run made");
    await ok("wait", "a", "--for", "attention");
    assertMatch(
      await ok("answer"),
      /touch made[^]*relaykit answer a OPTION --request \S+ --ssh far/,
    );
    await ok("answer", "a", "allow");
    await ok("wait", "a");
    assertMatch(await ok("diff", "a", "--turn", "1"), /b\/made/);
    assertMatch(await ok("undo", "a"), /deleted +made\n.*--redo --ssh far/);
    assertMatch(await ok("log", "a"), /The tool has answered/);

    await ok("undo", "a", "--redo");
    const ran = await near.run([
      "exec",
      "a",
      "--",
      "sh",
      "-c",
      'ls; echo "$0"; cat; exit 3',
      "$it's",
    ], { stdin: "in" });
    assertEquals(ran.stdout, "made\ntracked\n$it's\nin");
    assertEquals(ran.code, 3);
    assertMatch(await ok("fork", "a", "b", "--detach", "--prompt", "mock-say on"), /^b\n/);
    await git("config", "user.name", "T");
    await git("config", "user.email", "t@t");
    const failed = await near.run(["land", "a", "--check", "echo one; echo two; false"]);
    assertMatch(failed.stderr, /\none\ntwo\n[^]*relaykit send a '.*' --ssh far/);
    assertMatch(await ok("land", "a"), /landed a on main/);
    assertEquals(await ok("prune", "a"), "removed a\n");
  },
);

overSsh(
  "top shows several machines, and one that is lost slows none of them",
  async ({ box, near, proxy }) => {
    await box.serve("there", "echo over there; exec cat");
    const top = box.terminal(["top", "--ssh", "far", "--ssh", "me@-V"], { env: near.env });
    await top.waitFor(/far:there +running[^]*me@-V: unreachable[^]*over there/);
    proxy.down = true;
    proxy.cut();
    await top.waitFor("far: unreachable");
    await box.serve("here", "exec cat", ["--data-dir", near.env.RELAYKIT_DATA_DIR]);
    await top.waitFor(/here +running/);
    proxy.down = false;
    await top.waitFor(/far:there +running/, 60_000);
    top.type("q");
    assertEquals(await top.exit(), 0);
  },
);
