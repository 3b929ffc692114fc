import { assertEquals, assertMatch } from "@std/assert";
import { join } from "node:path";
import {
  agent,
  assertExit,
  assertRefused,
  command,
  completions,
  crash,
  flow,
  HOLD,
  NOTE,
  ran,
  reasons,
  release,
  resume,
  untilRan,
} from "../flows/runs.ts";
import { e2e, ROOT } from "../support/sandbox.ts";

const JUMPING_RUNNER = [
  ...[Deno.execPath(), "run", "-Aq", "--no-check", "--config", join(ROOT, "deno.json")],
  join(ROOT, "tests/flows/jumping_runner.ts"),
];

function flipByte(path, at) {
  const bytes = Deno.readFileSync(path);
  Deno.writeFileSync(path, bytes.with(at, bytes[at] ^ 0xff));
}

const DAMAGE = {
  "a byte of its log is flipped": (journal) => flipByte(`${journal}-wal`, 100),
  "its log is deleted": (journal) => Deno.removeSync(`${journal}-wal`),
  "it has no seal, and its log is deleted": (journal) => {
    for (const end of ["-wal", "-seal"]) Deno.removeSync(journal + end);
  },
};

for (const [what, damage] of Object.entries(DAMAGE)) {
  e2e(`a killed run repeats no step if ${what}`, async (box) => {
    const steps = [command("a", NOTE), command("b", `${NOTE}; ${HOLD}`, { dependsOn: ["a"] })];
    const runner = box.spawn(flow(box, steps));
    await untilRan(box, "b");
    await crash(runner);
    release(box);
    damage(`${box.dataDir}/runs/r/journal.sqlite`);
    assertRefused(await resume(box), "unreadable_journal");
    assertRefused(await resume(box), "unreadable_journal");
    assertEquals(ran(box), ["a", "b"]);
  });
}

e2e("a new run does not take the results of one whose journal was deleted", async (box) => {
  await box.ok(...flow(box, [command("a", "true")]));
  Deno.removeSync(`${box.dataDir}/runs/r/journal.sqlite`);
  assertRefused(await box.run(flow(box, [command("a", "sleep 1; false")])), "run_exists");
});

e2e("a step fails if its output cannot be saved, though it exits with 0", async (box) => {
  // The signal for a file that is too large stands in for a full disk, which the soak has.
  const savers = `$(pgrep -g 0 -x cat)`;
  const script = `until [ $(echo ${savers} | wc -w) = 2 ]; do sleep 0.02; done; ` +
    `trap '' PIPE; kill -XFSZ ${savers}; echo result; exit 0`;
  assertExit(await box.run(flow(box, [command("a", script)])), 1);
  assertMatch(completions(box, "a")[0].detail, /^its output could not be saved/);
});

e2e("a clock that jumps ahead times no step out", async (box) => {
  const script = `touch "$HOME/jump"; sleep 0.5`;
  const limit = { timeoutMs: 600_000 };
  const verification = { type: "subprocess_gate", command: `rm "$HOME/jump"; sleep 0.2` };
  const steps = [
    command("a", script, { ...limit, verification }),
    agent(box, "b", `sleep 0.5; ${script}`, { ...limit, dependsOn: ["a"] }),
  ];
  const env = { JUMP_MS: "3600000" };
  const runner = box.program([...JUMPING_RUNNER, ...flow(box, steps)], { env });
  assertEquals(await runner.exit(), 0, runner.stderr);
});

e2e("a clock that jumps back does not put a timeout off", async (box) => {
  const steps = [command("a", `touch "$HOME/jump"; sleep 2.5`, { timeoutMs: 500 })];
  const env = { JUMP_MS: "-3600000" };
  await box.program([...JUMPING_RUNNER, ...flow(box, steps)], { env }).exit();
  assertEquals(reasons(box, "a"), ["timeout"]);
});

e2e("a step's files are private, and its command keeps the user's umask", async (box) => {
  await box.ok(...flow(box, [command("a", "umask")]));
  assertEquals(parseInt(completions(box, "a")[0].output.stdout_tail, 8), Deno.umask());
  for (const dir of ["runs/r", "runs/r/steps/a/attempt-1"].map((dir) => join(box.dataDir, dir))) {
    for (const { name, isFile } of Deno.readDirSync(dir)) {
      if (isFile) assertEquals(Deno.statSync(join(dir, name)).mode & 0o777, 0o600, name);
    }
  }
});

e2e("a step's last output is waited for while it is slow to be saved", async (box) => {
  const savers = `$(pgrep -g 0 -x cat)`;
  const script = `until [ $(echo ${savers} | wc -w) = 2 ]; do sleep 0.02; done; pids=${savers}
kill -STOP $pids; echo result; { sleep 2; kill -CONT $pids; } >/dev/null 2>&1 &`;
  await box.ok(...flow(box, [command("a", script)]));
  assertEquals(completions(box, "a")[0].output.stdout_tail, "result\n");
});
