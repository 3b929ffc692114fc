import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { join } from "node:path";
import {
  agent,
  ALLOW,
  assertExit,
  assertRefused,
  command,
  completions,
  entries,
  flow,
  HOLD,
  NOTE,
  ran,
  release,
  replay,
  resume,
  socketOf,
  untilRan,
} from "../flows/runs.ts";
import { Peer } from "../support/peer.ts";
import { e2e, ROOT } from "../support/sandbox.ts";
import { textOf, until } from "../support/until.ts";

const LONG_DIR = `da ta é/${"x".repeat(70)}/${"y".repeat(70)}`;

e2e("the printed path shows the live terminal, and viewing leaves no mark", async (box) => {
  const script = `[ -t 0 ] && echo "a terminal, told $1"; ${HOLD}; echo later`;
  const runner = box.spawn(flow(box, [agent(box, "work", script)]));
  const socket = await socketOf(runner, "work");
  assertEquals(socket, join(box.dataDir, "runs/r/steps/work/pty.sock"));

  const byPath = box.terminal(["attach", "--external-pty", socket]);
  const byName = box.terminal(["attach", "r/work"]);
  const plain = box.use(await Peer.plain(socket, "HELLO view\n"));
  const readOnly = box.use(await Peer.plain(socket, "HELLO passthrough\n"));
  const viewers = [byPath, byName, plain, readOnly];
  for (const viewer of viewers) await viewer.waitFor("a terminal, told go");
  for (const viewer of viewers) await viewer.type("ignored\r");
  await box.ok("screen", "r/work");
  release(box);
  for (const viewer of viewers) await viewer.waitFor("later");

  assertEquals([await runner.exit(), await byPath.exit()], [0, 0]);
  const [done] = completions(box, "work");
  assertEquals(done.output, "a terminal, told go\nlater\n");
  assert(!("human_intervention" in done));
  assertExit(await replay(box), 0);
  assertExit(await resume(box), 0);
}, { dataDir: LONG_DIR });

e2e("a driver's keys reach the child and mark the step, and stay off the journal", async (box) => {
  const runner = box.spawn(flow(box, [
    agent(box, "ask", 'read -r word; echo "$word" >got'),
    command("print", 'echo "$FLOWS_INPUT" | tee passed', { input: { said: { step: "ask" } } }),
    command("apart", "echo plain", { dependsOn: ["ask"] }),
  ]));
  await socketOf(runner, "ask");
  (await box.attach("r/ask")).type("xyzzy\r");
  assertEquals(await runner.exit(), 0);
  assertEquals(textOf(box.path("got")), "xyzzy\n");
  assertStringIncludes(textOf(box.path("passed")), "xyzzy");
  assertMatch(runner.stdout, /ask succeeded .* \[human intervention\]/);

  const flags = (step) => completions(box, step).map((done) => done.human_intervention);
  assertEquals(["ask", "print", "apart"].map(flags), [[true], [undefined], [undefined]]);
  assertEquals(completions(box, "apart")[0].output.stdout_tail, "plain\n");
  assert(!textOf(join(box.dataDir, "runs/r/journal.sqlite")).includes("xyzzy"));
  assert(!(await replay(box, ALLOW, "--json")).stdout.includes("xyzzy"));
  assertStringIncludes((await replay(box, ALLOW)).stdout, "| xyzzy");
});

e2e("every way to type marks a step, also when no key is pressed", async (box) => {
  const ways = {
    plain: async (socket) => box.use(await Peer.plain(socket, "HELLO drive\n")).waitFor("ready"),
    drive: async (socket) => box.use(await Peer.framed(socket, { mode: "drive" })),
    passthrough: async (socket) => box.use(await Peer.framed(socket, { mode: "passthrough" })),
    send: () => box.ok("send", "r/send", "hello"),
  };
  const steps = Object.keys(ways).map((id) => agent(box, id, `echo ready; ${HOLD}`));
  const runner = box.spawn(flow(box, steps));
  for (const [id, open] of Object.entries(ways)) await open(await socketOf(runner, id));
  release(box);
  assertEquals(await runner.exit(), 0);
  for (const { id } of steps) assertEquals(completions(box, id)[0].human_intervention, true, id);
});

e2e("the outcome does not depend on the socket", async (box) => {
  const garbage = Uint8Array.from({ length: 1 << 16 }, (_, i) => i * 7919 >> 3);
  const abuses = {
    alone: () => {},
    deleted: (socket) => Deno.removeSync(socket),
    unbindable: () => runner.waitFor(/unbindable: .*without a socket/, "stderr"),
    async flooded(socket) {
      for (const greeting of Array(50).fill(["", "HELLO \0", "HELLO view\n"]).flat()) {
        const peer = await Peer.plain(socket, greeting);
        box.use(peer).type(garbage);
      }
    },
    async stalled(socket) {
      box.use(await Peer.plain(socket, "HELLO view\n", { stalled: true }));
      box.use(await Peer.framed(socket, {}, { stalled: true }));
    },
  };
  const ids = Object.keys(abuses);
  const verification = { type: "regex_match", pattern: "^1\n2\n[^]*\n150000$" };
  const steps = [
    agent(box, "first", HOLD.replace("released", "blocked")),
    ...ids.map((id) =>
      agent(box, id, `${HOLD}; seq 150000`, { verification, dependsOn: ["first"] })
    ),
  ];
  const runner = box.spawn([...flow(box, steps), "--agent-capacity", "5"]);
  await socketOf(runner, "first");
  box.write("data/runs/r/steps/unbindable/pty.sock/in the way", "");
  box.write("blocked", "");
  for (const id of ids) await abuses[id](await socketOf(runner, id));
  release(box);

  assertEquals(await runner.exit(), 0);
  const [alone] = completions(box, "alone");
  assertEquals([alone.completionReason, alone.human_intervention], ["success", undefined]);
  for (const id of ids) {
    assert(JSON.stringify(completions(box, id)) === JSON.stringify([alone]), id);
  }
});

e2e("replay and resume refuse a marked step, and each proceeds with the flag", async (box) => {
  const runner = box.spawn(flow(box, [
    command("first", "echo early"),
    agent(box, "ask", `${NOTE}; read -r _`, { dependsOn: ["first"] }),
    command("last", `${NOTE}; ${HOLD}`, { dependsOn: ["ask"] }),
  ]));
  box.use(await Peer.plain(await socketOf(runner, "ask"), "HELLO drive\nyes\r"));
  await untilRan(box, "last");
  runner.kill("SIGINT");
  assertEquals(await runner.exit(), 130);
  release(box);

  const before = entries(box);
  const refused = await replay(box);
  assertRefused(refused, "human_influenced_run", 'step "ask"');
  assertStringIncludes(refused.stdout, "| early");
  assertExit(await replay(box, "--at", "first"), 0);
  assertRefused(await resume(box), "human_influenced_run", 'step "ask"');
  assertExit(await replay(box, ALLOW), 0);
  assertStringIncludes(await box.ok("flows", "status", "r"), "human intervention");
  assertEquals(entries(box), before);

  assertExit(await resume(box, ALLOW), 0);
  assertEquals(entries(box)[before.length].payload, { allow_human_influenced: ["ask"] });
  assertEquals(ran(box), ["ask", "last", "last"]);

  await box.ok("prune");
  assertRefused(await resume(box), "human_influenced_run");
  // The override lasted one invocation, and the journal is a witness without the mark.
  Deno.removeSync(join(box.sessionDir("r/ask"), "drive-mark.json"));
  assertRefused(await resume(box), "human_influenced_run");
  assertRefused(await replay(box, "--json"), "human_influenced_run");
});

e2e("a mark made in one attempt holds for its retry", async (box) => {
  const script = '[ "$FLOWS_ATTEMPT" = 2 ] || { read -r _; exit 1; }';
  const runner = box.spawn(flow(box, [agent(box, "ask", script, { maxIterations: 2 })]));
  box.use(await Peer.plain(await socketOf(runner, "ask"), "HELLO drive\n\r"));
  assertEquals(await runner.exit(), 0);
  assertEquals(completions(box, "ask").map((done) => done.human_intervention), [true, true]);
});

e2e("a mark that cannot be read refuses", async (box) => {
  await box.ok(...flow(box, [agent(box, "work", "true")]));
  box.write("data/runs/r/steps/work/drive-mark.json", '{"vers');
  for (const verb of [resume, replay]) {
    assertRefused(await verb(box), "human_influenced_run", 'step "work" .*cannot be read');
  }
});

e2e("a step that cannot be marked cannot be typed into", async (box) => {
  const runner = box.spawn(flow(box, [agent(box, "work", HOLD)]));
  const socket = await socketOf(runner, "work");
  const obstacle = box.write("data/runs/r/steps/work/drive-mark.json/in the way", "");
  await box.use(await Peer.plain(socket, "HELLO drive\nxyzzy\r")).untilClosed();
  assertEquals(box.use(await Peer.framed(socket, { mode: "drive" })).answer.reason, "mark");
  assertExit(await box.run(["send", "r/work", "xyzzy"]), 1);
  Deno.removeSync(join(obstacle, ".."), { recursive: true });
  release(box);
  assertEquals(await runner.exit(), 0);
  assertEquals(completions(box, "work")[0].output, "");
});

e2e("the first example of the manual does what it says", async (box) => {
  const block = /```sh\n([^]*?)```/.exec(textOf(join(ROOT, "docs/flows.md")))[1];
  const [run, attach, refused, allowed] = block.trim().split("\n")
    .map((line) => line.replace(/ *#.*/, "").split(" ").slice(1));
  const runner = box.terminal(run, { cwd: ROOT });
  await runner.waitFor(/> ask running, \d.*\n +relaykit attach demo\/ask\n/);
  const person = box.terminal(attach);
  await person.waitFor(/What is your name\?[^]*^>/m);
  person.type("Ada\r");
  assertEquals([await person.exit(), await runner.exit()], [0, 0]);
  await until(() => runner.text.includes("run demo succeeded"));
  assert(!runner.text.includes("running"), runner.text);
  assertRefused(await box.run(refused), "human_influenced_run", 'step "ask"');
  assertStringIncludes(await box.ok(...allowed), "Hello, Ada.");
});
