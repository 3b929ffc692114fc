import { assert, assertEquals, assertMatch } from "@std/assert";
import {
  agent,
  command,
  completions,
  flow,
  HOLD,
  NOTE,
  ran,
  release,
  resume,
  socketOf,
  statuses,
} from "../flows/runs.ts";
import { LINE_LOGGER } from "../support/children.ts";
import { e2e } from "../support/sandbox.ts";
import { textOf, until } from "../support/until.ts";
import { survivors } from "./chaos.ts";
import { smallDisk } from "./machine.ts";

async function assertFails(box, args, cause) {
  const { code, stderr } = await box.run(args);
  assertEquals(code, 1, stderr);
  assertMatch(stderr, /^relaykit: [^\n]*\n$/);
  assertMatch(stderr, cause);
}

e2e(
  "a full disk refuses new work with its cause, and harms nothing that runs or is stored",
  async (box) => {
    await using disk = await smallDisk(box);
    const { dir } = await box.serve("work", `${LINE_LOGGER}`, [
      "--record",
      `${box.dataDir}/work.cast`,
    ]);
    await box.ok("inbox", "work", "hold");
    await box.ok("send", "work", "before");
    const terminal = await box.attach("work", "passthrough");
    await disk.fill();

    await assertFails(box, ["send", "work", "refused"], /inbox.*full/);
    await assertFails(box, ["sidechannel", "serve", "--detach", "--", "cat"], /No space left/);
    const typed = `${"long line ".repeat(300)}\n`.repeat(2) + "last\n";
    terminal.type(typed.replaceAll("\n", "\r"));
    // Only what the host has read while the disk is full can fail to be recorded.
    await box.screenShows("work", "got last");
    assertEquals(textOf(box.path("lines.log")), typed);
    await disk.free();

    await box.ok("inbox", "work", "auto");
    await terminal.waitFor("got before");
    assertMatch(await box.ok("play", `${box.dataDir}/work.cast`, "--idle-limit", "0"), /^ready/);
    assertMatch((await box.json("stop", "work")).recordingError, /No space left/);
    assert(textOf(`${dir}/session.json`) && !textOf(box.path("lines.log")).includes("refused"));
  },
);

e2e("on a full disk a session can still be stopped, and its client is told", async (box) => {
  await using disk = await smallDisk(box);
  await box.serve("work", LINE_LOGGER);
  const terminal = await box.attach("work");
  await disk.fill();
  await box.ok("stop", "work");
  assertEquals([await terminal.exit(), box.hostPid("work")], [0, undefined]);
});

e2e(
  "on a full disk a step cannot be driven, and its run resumes with nothing repeated",
  async (box) => {
    await using disk = await smallDisk(box);
    const steps = [
      command("a", NOTE),
      agent(box, "b", `${NOTE}; ${HOLD}`, { dependsOn: ["a"], maxIterations: 2 }),
    ];
    const runner = box.spawn(flow(box, steps));
    await socketOf(runner, "b");
    await disk.fill();
    const refused = await box.run(["attach", "r/b", "--mode", "drive"]);
    assertEquals(refused.code, 77);
    assertMatch(refused.stderr, /can only be viewed.*No space left/);
    release(box);
    assertEquals(await runner.exit(), 1);
    assertMatch(runner.stderr, /full|No space left/);
    await disk.free();
    assertEquals((await resume(box)).code, 0);
    assertEquals([ran(box).filter((step) => step === "a"), (await statuses(box)).b], [
      ["a"],
      "succeeded",
    ]);
  },
);

e2e("a read-only disk can be read, and refuses changes with its cause", async (box) => {
  await using disk = await smallDisk(box);
  await box.serve("work", LINE_LOGGER);
  await box.ok("send", "work", "hello");
  await box.screenShows("work", "got hello");
  await box.killHost("work", "SIGTERM");
  await box.ok(...flow(box, [command("a", "echo out")]));
  await disk.remount("ro");

  assertMatch(await box.ok("ls"), /work +interrupted/);
  assertMatch(await box.ok("screen", "work"), /got hello/);
  assertMatch(await box.ok("flows", "replay", "r"), /out/);
  for (
    const args of [
      ["send", "work", "x"],
      ["stop", "work"],
      ["sidechannel", "serve", "--", "true"],
      flow(box, [command("a", "true")], { id: "s" }),
    ]
  ) {
    await assertFails(box, args, /read-?only/i);
  }
});

e2e("a step that fills the disk, prints and frees it does not succeed", async (box) => {
  await using _disk = await smallDisk(box);
  const filler = `${box.dataDir}/filler`;
  const script = `cat /dev/zero >${filler} 2>/dev/null; echo result; sleep 0.3; rm ${filler}`;
  assertEquals((await box.run(flow(box, [command("a", script)]))).code, 1);
  assertMatch(completions(box, "a")[0].detail, /could not be saved: No space left/);
});

e2e("a step that ends on a full disk has its exit status, and leaves no watchdog", async (box) => {
  await using disk = await smallDisk(box);
  const runner = box.spawn(flow(box, [command("a", `${NOTE}; ${HOLD}`, { timeoutMs: 600_000 })]));
  await until(() => ran(box).length === 1);
  runner.kill();
  await disk.fill();
  release(box);
  await until(() => survivors(box).length === 0, () => `the end of ${survivors(box)}`);
  await disk.free();
  assertEquals((await resume(box)).code, 0);
  assertEquals(ran(box), ["a"]);
});
