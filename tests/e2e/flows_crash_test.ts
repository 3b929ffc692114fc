import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { isHostAlive } from "../../lib/store/lock.ts";
import {
  agent,
  ALLOW,
  assertExit,
  assertRefused,
  command,
  completions,
  crash,
  dyingRunner,
  entries,
  flow,
  HOLD,
  NOTE,
  ran,
  reasons,
  release,
  replay,
  resume,
  socketOf,
  statuses,
  untilRan,
} from "../flows/runs.ts";
import { Peer } from "../support/peer.ts";
import { e2e } from "../support/sandbox.ts";
import { isAlive, textOf, until } from "../support/until.ts";

const PID = 'echo $$ >"$HOME/$FLOWS_STEP_ID.pid"';
const pidOf = (box, step) => Number(textOf(box.path(`${step}.pid`)));

e2e("a runner killed on either side of any journal entry repeats nothing", async (box) => {
  const steps = [
    command("a", NOTE),
    agent(box, "b", `${NOTE}; [ "$FLOWS_ATTEMPT" = 2 ]`, { dependsOn: ["a"], maxIterations: 2 }),
  ];
  async function killAndResume(side, seq) {
    const id = `${side}-${seq}`;
    const run = flow(box, steps, { id });
    const runner = dyingRunner(box, run, `${side} ${seq}`);
    assertEquals(await runner.exit(), 137, id);
    if (seq === 1) assertExit(await box.run(run), 0); // The journal had yet to appear.
    else {
      const kept = entries(box, id);
      assertEquals(kept.length, side === "after" ? seq : seq - 1, id);
      // A command that left no trace may have run before a power cut, so a person must decide.
      const parks = id === "after-2";
      assertExit(await box.run(["flows", "resume", id]), parks ? 3 : 0);
      if (parks) await box.ok("flows", "resume", id, "--decide", "a=rerun");
      assertEquals(entries(box, id).slice(0, kept.length), kept, id);
    }
    assertEquals(ran(box, id), ["a", "b", "b"], id);
    assertEquals(reasons(box, "b", id), ["verification_failed", "success"], id);
  }
  for (let seq = 1; seq <= 8; seq++) {
    await Promise.all(["before", "after"].map((side) => killAndResume(side, seq)));
  }
  assertEquals(entries(box, "after-8").map((entry) => entry.entry_type).slice(7), [
    "run.completed",
  ]);
});

e2e("a runner killed on either side of a marked step's completion loses no mark", async (box) => {
  await Promise.all(["before", "after"].map(async (id) => {
    const run = flow(box, [agent(box, `ask-${id}`, `${NOTE}; read -r _`)], { id });
    const runner = dyingRunner(box, run, `${id} 3`);
    box.use(await Peer.plain(await socketOf(runner, `ask-${id}`), "HELLO drive\n\r"));
    assertEquals(await runner.exit(), 137);
    assertRefused(await box.run(["flows", "resume", id]), "human_influenced_run");
    await box.ok("flows", "resume", id, ALLOW);
    assertEquals(completions(box, `ask-${id}`, id).map((done) => done.human_intervention), [true]);
    assertEquals(ran(box, id).length, 1);
  }));
});

e2e("a runner killed just after a keystroke loses no mark, even with its host", async (box) => {
  const runner = box.spawn(flow(box, [agent(box, "ask", `${NOTE}; read -r _`)]));
  await socketOf(runner, "ask");
  const person = await box.attach("r/ask");
  person.type("Q");
  await person.waitFor(/^Q/);
  await crash(runner);
  assertRefused(await resume(box), "human_influenced_run", 'step "ask"');
  await box.killHost("r/ask");
  assertRefused(await resume(box), "human_influenced_run", 'step "ask"');
  assertRefused(await replay(box), "human_influenced_run", 'step "ask"');

  assertExit(await resume(box, ALLOW), 3);
  const [{ completionReason, human_intervention }] = completions(box, "ask");
  assertEquals([completionReason, human_intervention, ran(box)], ["unknown", true, ["ask"]]);
});

e2e("a run whose runner is alive is neither resumed nor run again", async (box) => {
  const run = flow(box, [command("a", `${NOTE}; ${HOLD}`)]);
  const runner = box.spawn(run);
  await untilRan(box, "a");
  assertRefused(await resume(box), "run_in_progress");
  assertRefused(await box.run(run), "run_exists");
  assertStringIncludes((await replay(box)).stdout, "> a started");
  release(box);
  assertEquals(await runner.exit(), 0);
  assertExit(await resume(box), 0);
  assertEquals([ran(box), entries(box).length], [["a"], 4]);
});

for (const when of ["are still running", "have ended"]) {
  e2e(`resume adopts a command, an agent and a gate that ${when}`, async (box) => {
    const script = `${NOTE}; ${HOLD}; echo done`;
    const runner = box.spawn(flow(box, [
      command("job", script),
      agent(box, "hosted", script),
      command("gated", "echo done", { verification: { type: "subprocess_gate", command: script } }),
    ]));
    await untilRan(box, "job", "hosted", "gated");
    await crash(runner);
    Deno.removeSync(box.path("r.json"));
    if (when === "have ended") {
      release(box);
      await until(async () => {
        const { run, job, hosted } = await statuses(box);
        return `${[run, job, hosted]}` === "interrupted,unsettled,unsettled";
      });
    }
    const second = box.spawn(["flows", "resume", "r"], { cwd: "/" });
    if (when === "are still running") await socketOf(second, "hosted");
    release(box);
    assertEquals(await second.exit(), 0);
    assertEquals(ran(box).sort(), ["gated", "hosted", "job"]);
    assertEquals(completions(box, "job")[0].output, { exit_code: 0, stdout_tail: "done\n" });
    assertEquals(completions(box, "hosted")[0].output, "done\n");
  });
}

e2e(
  "a lost attempt is retried if it has attempts left, and else parks for --decide",
  async (box) => {
    const script = `${PID}; ${NOTE}; ${HOLD}`;
    const runner = box.spawn(flow(box, [
      agent(box, "spare", script, { maxIterations: 2 }),
      agent(box, "again", script),
      command("skip", script),
      command("end", `${NOTE}; echo "$FLOWS_INPUT"`, {
        dependsOn: ["spare", "again"],
        input: { got: { step: "skip" } },
      }),
    ]));
    await untilRan(box, "spare", "again", "skip");
    await crash(runner);
    for (const step of ["r/spare", "r/again"]) await box.killHost(step);
    Deno.kill(-Number(textOf(join(box.sessionDir("r/skip"), "attempt-1/pid"))), "SIGKILL");
    await until(() => !["spare", "again", "skip"].some((step) => isAlive(pidOf(box, step))));
    release(box);

    const parked = await resume(box);
    assertExit(parked, 3);
    assertStringIncludes(parked.stdout, "resume r --decide again=rerun --decide skip=rerun");
    assertEquals(reasons(box, "spare"), ["unknown", "success"]);
    assertExit(await resume(box), 3);
    for (const wrong of ["spare=rerun", "nobody=skip", "again=maybe"]) {
      assertExit(await resume(box, "--decide", wrong), 2);
    }
    assertExit(await resume(box, "--decide", "again=rerun", "--decide", "skip=skip"), 0);
    assertEquals(ran(box).slice(3), ["spare", "again", "end"]);
    assertEquals(completions(box, "end")[0].output.stdout_tail, '{"got":null}\n');
  },
);

e2e("Ctrl+C stops the steps, and a resume starts them again at no cost", async (box) => {
  const script = `${PID}; ${NOTE}; ${HOLD}`;
  const gate = { type: "subprocess_gate", command: script };
  const runner = box.terminal(flow(box, [
    command("job", script),
    agent(box, "hosted", script),
    command("gated", "echo once >>work", { verification: gate }),
    command("later", NOTE, { dependsOn: ["job"] }),
  ]));
  await untilRan(box, "job", "hosted", "gated");
  runner.type("\x03");
  assertEquals(await runner.exit(), 130);
  assertStringIncludes(runner.text, "continue: relaykit flows resume r");
  assertEquals(["job", "hosted", "gated"].filter((step) => isAlive(pidOf(box, step))), []);
  assert(!isHostAlive(box.sessionDir("r/hosted")));
  assertEquals((await statuses(box)).run, "interrupted");

  release(box);
  assertExit(await resume(box), 0);
  for (const step of ["job", "hosted"]) {
    assertEquals(reasons(box, step), ["interrupted", "success"]);
  }
  assertEquals([textOf(box.path("work")), ran(box).length], ["once\n", 7]);
});

e2e("timeouts hold while no runner is alive", async (box) => {
  const script = `${PID}; ${NOTE}; ${HOLD}`;
  const limit = { timeoutMs: 1000 };
  const steps = [command("job", script, limit), agent(box, "hosted", script, limit)];
  // The first step to end takes the runner with it.
  const run = flow(box, [...steps, command("short", "true")]);
  assertEquals(await dyingRunner(box, run, "before 5").exit(), 137);
  await until(() => pidOf(box, "job") && !isAlive(pidOf(box, "job")));
  assertExit(await resume(box), 1);
  assertEquals([reasons(box, "job"), reasons(box, "hosted")], [["timeout"], ["timeout"]]);
});

e2e("a newer or damaged journal is refused, is left alone, and hides no other run", async (box) => {
  await box.ok(...flow(box, [command("a", "true")], { id: "good" }));
  const good = Deno.readFileSync(join(box.dataDir, "runs/good/journal.sqlite"));
  const journal = (id, bytes) => box.write(`data/runs/${id}/journal.sqlite`, bytes);
  const alter = (path, sql) => {
    const database = new DatabaseSync(path);
    database.exec(sql);
    database.close();
    return path;
  };
  const cases = {
    newer: [alter(journal("newer", good), "PRAGMA user_version = 4"), "upgrade relaykit"],
    cut: [journal("cut", good.subarray(0, 5000)), "malformed|missing"],
    odd: [
      alter(journal("odd", good), "INSERT INTO entries VALUES (5, 'step.decided', 'a', 1, 0, '{')"),
      "entry 5 is damaged",
    ],
    gap: [
      alter(journal("gap", good), "DROP TRIGGER no_delete; DELETE FROM entries WHERE seq = 3"),
      "entry 3 is missing",
    ],
  };
  for (const [id, [path, cause]] of Object.entries(cases)) {
    const before = Deno.readFileSync(path);
    for (const verb of ["resume", "replay"]) {
      assertRefused(await box.run(["flows", verb, id]), "unreadable_journal", `.*(${cause})`);
    }
    assertEquals(Deno.readFileSync(path), before, id);
  }
  const listed = await box.run(["flows", "status"]);
  assertExit(listed, 0);
  assertMatch(listed.stdout, /^good +succeeded +1\/1/m);
  assertEquals(listed.stderr.trim().split("\n").length, 4);
  assertRefused(await resume(box), "run_not_found");
});
