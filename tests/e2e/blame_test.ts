import { assertEquals, assertMatch } from "@std/assert";
import { fleetTest } from "../support/fleet.ts";
import { serveShell } from "../support/shell_agent.ts";

fleetTest("blame names turns, and its notes outlast a prune", async ({ box, git }) => {
  const blame = (...args) => box.run(["blame", ...args], { cwd: box.path("shop") });
  await git("tag", "start");
  await serveShell(box, "a");
  await box.ok("send", "a", "printf 'two\\033[2J\\nthree\\n' >>tracked", "--wait");
  const lines =
    "-                   1: one\na  turn 1  pattern  2: two␛[2J\na  turn 1  pattern  3: three\n";
  assertEquals((await blame("tracked")).stdout, lines);
  assertMatch((await blame("tracked", "-L", "3")).stdout, /three\n\nTurn 1, .*\n {2}> printf/);
  const [first, second] = JSON.parse((await blame("tracked", "-L", "1,2", "--json")).stdout);
  assertEquals(first.session, null);
  assertEquals(second.turn, 1);

  await git("commit", "-qam", "work");
  assertMatch((await blame("--notes", "start..")).stdout, /^1 of 1 commits/);
  await box.ok("stop", "a");
  await box.ok("prune", "--all");
  assertEquals((await blame("tracked")).stdout, lines);
  assertEquals((await blame("--check", "start..HEAD")).code, 0);
  box.write("shop/mine", "by hand\n");
  await git("add", "mine");
  await git("commit", "-qm", "mine");
  const { code, stdout } = await blame("--check", "start..HEAD");
  assertEquals(code, 1);
  assertMatch(stdout, /^- +mine:1: by hand\n\n1 of 3 added lines .* no proof/);

  Deno.symlinkSync("absent", box.path("shop/dangling"));
  for (
    const [args, cause] of [
      [["absent"], /there is no file absent/],
      [["dangling"], /dangling is a link to absent, which does not exist/],
      [["."], /is a directory/],
      [["tracked", "-L", "9"], /has lines 1 to 3/],
      [["tracked", "-L", "x"], /-L takes lines/],
      [["--check", "nowhere..HEAD"], /names no commits/],
      [[], /give one of/],
    ]
  ) assertMatch((await blame(...args)).stderr, cause);
});

fleetTest("a line of a turn in which a request was answered is steered", async ({ box }) => {
  await box.ok("new", "a", "--detach", "--cwd", "shop", "--prompt", "mock-run made");
  await box.ok("wait", "a", "--for", "attention");
  box.write("shop/tracked", "in the turn\n");
  await box.ok("answer", "a", "allow");
  await box.ok("wait", "a");
  assertMatch(
    await box.ok("blame", "shop/tracked"),
    /^a +turn 1 .* steered +1: in the turn\n[^]*\? run: touch made \(allowed by a script/,
  );
});
