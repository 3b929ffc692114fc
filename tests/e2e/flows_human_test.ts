import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { answerQuestion, openQuestion, openQuestions } from "../../lib/store/questions.ts";
import { StoredRun } from "../../lib/flows/journal/stored_run.ts";
import { snapshot } from "../flows/scratch.ts";
import {
  answer,
  asked,
  assertExit,
  command,
  completions,
  crash,
  dyingRunner,
  entries,
  flow,
  human,
  NOTE,
  printed,
  ran,
  resume,
  statuses,
  untilRan,
} from "../flows/runs.ts";
import { e2e } from "../support/sandbox.ts";
import { textOf, until } from "../support/until.ts";

const ship = command("ship", NOTE, { dependsOn: ["gate"] });

e2e("a question shows its inputs, holds up only its branch, and marks nothing", async (box) => {
  const runner = box.spawn([
    ...flow(box, [
      command("plan", "printf 'one\\ntwo \\033]0;title\\a'"),
      human("gate", {
        choices: ["2", "later"],
        input: { plan: { step: "plan" } },
      }),
      command("other", NOTE, { dependsOn: ["plan"] }),
      command("ship", 'printf %s "$FLOWS_INPUT"', { input: { said: { step: "gate" } } }),
    ]),
    "--agent-capacity=1",
  ]);
  await untilRan(box, "other");
  await runner.waitFor("answer with: relaykit answer r/gate CHOICE", "stderr");
  const queue = await box.ok("answer");
  assertMatch(queue, /r\/gate[^]*gate\?[^]*one\n.*two[^]*later/);
  assert(!(queue + runner.stderr).includes("\x1b"));
  assertMatch(await box.ok("flows", "status"), /running, waiting for a person at gate/);
  assertMatch(await box.ok("flows", "status", "r"), /gate +human +waiting .*asks: gate\?/);

  const wrong = await box.run(["answer", "r/gate", "latre"]);
  assertExit(wrong, 2);
  assertStringIncludes(wrong.stderr, 'did you mean "later"?');
  assertExit(await box.run(["answer", "r/gate", "later", "--request", "another"]), 1);
  await box.ok("answer", "r/gate", "2", "--text", "a note");
  assertEquals(await runner.exit(), 0);
  assertEquals(JSON.parse(printed(box, "ship")), { said: { choice: "2", note: "a note" } });
  assertMatch(
    await box.ok("flows", "replay", "r"),
    /gate succeeded .*"2", answered by .*\n.*a note/,
  );
  assertExit(await box.run(["answer", "r/gate", "later"]), 1);
  assertEquals(openQuestions(box.dataDir), []);
});

e2e("no stops all that depends on it, but for a step that waits for a no", async (box) => {
  const runner = box.spawn(flow(box, [
    human("gate"),
    ship,
    command("onYes", NOTE, { when: { step: "gate", equals: "yes" } }),
    command("afterYes", NOTE, { dependsOn: ["onYes"] }),
    command("onNo", NOTE, { when: { step: "gate", equals: "no" } }),
  ]));
  await answer(box, "r/gate", "deny");
  assertEquals(await runner.exit(), 1);
  assertEquals(ran(box), ["onNo"]);
  assertEquals((await statuses(box)).run, "declined");

  const again = box.spawn(["flows", "resume", "r", "--decide", "gate=rerun"]);
  await answer(box, "r/gate", "YES");
  assertEquals(await again.exit(), 0);
  assertEquals(ran(box).sort(), ["afterYes", "onNo", "onYes", "ship"]);
});

e2e("a loop asks again after a no, and passes the note on", async (box) => {
  const input = { objection: { step: "gate", path: ["note"], previous: true } };
  const runner = box.spawn(flow(box, [{
    id: "agree",
    type: "loop",
    until: { step: "gate", passed: true },
    maxIterations: 3,
    steps: [
      command("plan", 'printf %s "$FLOWS_INPUT"', { input }),
      human("gate", { dependsOn: ["plan"] }),
      ship,
    ],
  }]));
  await answer(box, "r/gate.1", "no", "--text", "too big");
  await asked(box, "r/gate.2");
  await crash(runner);
  assertMatch((await resume(box, "--decide", "gate.1=skip")).stderr, /in a round that is over/);
  await box.ok("answer", "r/gate.2", "yes");
  assertExit(await resume(box), 0);
  assertEquals(printed(box, "plan.2"), '{"objection":"too big"}');
  assertEquals(ran(box), ["ship.2"]);
});

e2e("a question outlives Ctrl+C and a kill, and the first of many answers counts", async (box) => {
  const runner = box.spawn(
    flow(box, [human("gate", { choices: [..."abcd"], declines: [] }), ship]),
  );
  const { request } = await asked(box, "r/gate");
  runner.kill("SIGINT");
  assertEquals(await runner.exit(), 130);
  const second = box.spawn(["flows", "resume", "r"]);
  await second.waitFor("gate asks", "stderr");
  await crash(second);

  const results = await Promise.all(
    [..."abcd"].map((choice) => box.run(["answer", "r/gate", choice, "--request", request])),
  );
  assertEquals(results.map(({ code }) => code).sort(), [0, 1, 1, 1]);
  const winner = results.findIndex(({ code }) => code === 0);
  assertStringIncludes(results[winner].stderr, "relaykit flows resume r");
  assertEquals((await statuses(box)).gate, "unsettled");
  assertExit(await resume(box), 0);
  assertEquals(completions(box, "gate").map(({ output }) => output.choice), ["abcd"[winner]]);
});

e2e("a question that times out fails, and takes no late answer", async (box) => {
  assertExit(await box.run(flow(box, [human("gate", { timeoutMs: 100 }), ship])), 1);
  assertEquals(completions(box, "gate")[0].completionReason, "timeout");
  assertExit(await box.run(["answer", "r/gate", "yes"]), 1);
  assertEquals(ran(box), []);
});

e2e(
  "a kill at any journal write of a loop, a fan-out and a gate repeats and loses nothing",
  async (box) => {
    const steps = [
      {
        id: "green",
        type: "loop",
        until: { step: "test", passed: true },
        maxIterations: 3,
        steps: [
          command("test", `${NOTE}; echo a; echo b; [ $FLOWS_ROUND = 2 ]`, { onNonZero: "record" }),
          command("fix", NOTE, { when: { step: "test", passed: false } }),
        ],
      },
      human("gate", { choices: ["first", "again"], declines: [], dependsOn: ["green"] }),
      command("each", NOTE, { forEach: { step: "test" }, dependsOn: ["gate"] }),
    ];

    /** Runs `runner` to its end. Only the first time that it asks does it get the answer "first". */
    async function attend(id, runner, answers) {
      const timer = setInterval(() => {
        if (!openQuestion(box.dataDir, `${id}/gate`)) return;
        answers.push(answers.length === 0 ? "first" : "again");
        answerQuestion(box.dataDir, `${id}/gate`, { option: answers.at(-1), by: "test" });
      }, 10);
      return await runner.exit().finally(() => clearInterval(timer));
    }
    function phasesOf(id) {
      using run = StoredRun.read(box.dataDir, id);
      return [
        run.state.status,
        ...[...run.state.steps].map(([id, { phase }]) => `${id} ${phase.is}`),
      ];
    }

    assertEquals(await attend("whole", box.spawn(flow(box, steps, { id: "whole" })), []), 0);
    const whole = entries(box, "whole");
    assertEquals(whole.length, 20);

    async function killAndResume(side, seq) {
      const id = `${side}-${seq}`;
      const answers = [];
      const run = flow(box, steps, { id });
      assertEquals(await attend(id, dyingRunner(box, run, `${side} ${seq}`), answers), 137, id);
      const kept = seq === 1 ? [] : entries(box, id);
      const code = await attend(id, box.spawn(seq === 1 ? run : ["flows", "resume", id]), answers);
      if (code === 3) {
        // A command that left no trace may have run before a power cut, so a person must decide.
        const { steps } = await box.json("flows", "status", id);
        const parked = steps.filter(({ status }) => status === "parked").map((step) => step.id);
        assertEquals(parked.filter((step) => ran(box, id).includes(step)), [], id);
        const decisions = parked.map((step) => `--decide=${step}=rerun`);
        assertEquals(
          await attend(id, box.spawn(["flows", "resume", id, ...decisions]), answers),
          0,
          id,
        );
      } else assertEquals(code, 0, id);
      assertEquals(entries(box, id).slice(0, kept.length), kept, id);
      assertEquals(ran(box, id).sort(), ["each.1", "each.2", "fix.1", "test.1", "test.2"], id);
      assertEquals(answers, ["first"], id);
      assertEquals(completions(box, "gate", id).map(({ output }) => output.choice), ["first"], id);
      assertEquals(phasesOf(id), phasesOf("whole"), id);

      const before = snapshot(`${box.dataDir}/runs/${id}`);
      const replayed = await box.ok("flows", "replay", id, "--json");
      assertEquals(
        replayed.trim().split("\n").map((line) => JSON.parse(line)),
        entries(box, id),
        id,
      );
      assertEquals(snapshot(`${box.dataDir}/runs/${id}`), before, id);
      assertEquals(ran(box, id).length, 5, id);
    }
    for (let seq = 1; seq <= whole.length; seq++) {
      await Promise.all(["before", "after"].map((side) => killAndResume(side, seq)));
    }
  },
);

e2e("a question notifies once, also across a restart of its runner", async (box) => {
  const notify = ["sh", "-c", `cat >>${box.path("notices")}`];
  box.write(".config/relaykit/settings.jsonc", JSON.stringify({ notify }));
  const runner = box.spawn(flow(box, [human("gate")]));
  await until(() => textOf(box.path("notices")).endsWith("\n"));
  await crash(runner);
  const second = box.spawn(["flows", "resume", "r"]);
  await second.waitFor("gate asks", "stderr");
  const { event, session, request } = JSON.parse(textOf(box.path("notices")));
  assertEquals(event, "attention");
  await box.ok("answer", session, "allow", "--request", request);
  assertEquals(await second.exit(), 0);
  await until(() => textOf(box.path("notices")).includes("run r succeeded"));
  assertEquals(textOf(box.path("notices")).match(/"event":"\w+"/g), [
    '"event":"attention"',
    '"event":"finished"',
  ]);
});
