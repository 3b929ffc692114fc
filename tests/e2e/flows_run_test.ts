import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  agent,
  assertExit,
  command,
  completions,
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
import { snapshot } from "../flows/scratch.ts";
import { e2e, RELAYKIT } from "../support/sandbox.ts";
import { isAlive, textOf } from "../support/until.ts";

e2e("a refused flow names each fault's place, runs nothing and writes nothing", async (box) => {
  const lines = [
    "version: 0.1.0",
    "steps:",
    "  - { id: a, type: deterministic, command: touch made }",
    "  - { id: b, type: agent, cli: absent-cli, instruction: go, dependOn: [a] }",
  ];
  box.write("f.yaml", lines.join("\n"));
  for (const verb of ["check", "run"]) {
    const result = await box.run(["flows", verb, "f.yaml"]);
    assertExit(result, 2);
    const [cli, key, last] = result.stderr.split("\n");
    assertMatch(cli, /^f\.yaml:4:27: steps\[1\]\.cli: cannot run "absent-cli"/);
    assertMatch(key, /^f\.yaml:4:61: steps\[1\]\.dependOn: unknown key.*dependsOn/);
    assertMatch(last, /^REFUSED \[invalid_flow\] f\.yaml has 2 faults/);
  }
  const { faults } = JSON.parse((await box.run(["flows", "check", "f.yaml", "--json"])).stdout);
  assertEquals(faults.map(({ field }) => field), ["steps[1].cli", "steps[1].dependOn"]);
  assertExit(await box.run(flow(box, [command("a", "touch made")]).with(-1, "../up")), 2);
  assertEquals([existsSync(box.dataDir), existsSync(box.path("made"))], [false, false]);
});

e2e("branches run side by side, up to the capacity", async (box) => {
  const branches = ["a", "b", "c"].map((id) => command(id, `${NOTE}; ${HOLD}`));
  const steps = [command("join", NOTE, { dependsOn: ["a", "b", "c"] }), ...branches];
  const runner = box.spawn([...flow(box, steps), "--agent-capacity", "2"]);
  await untilRan(box, "a", "b");
  assertEquals(await statuses(box), {
    run: "running",
    join: "pending",
    a: "running",
    b: "running",
    c: "pending",
  });
  release(box);
  assertEquals(await runner.exit(), 0);
  assertEquals(ran(box).slice(2), ["c", "join"]);
});

e2e("inputs and instructions arrive as text, in the step's directory", async (box) => {
  const nasty = "-n $(touch made) `touch made` '\"\\ é\n世界";
  box.write("source.json", JSON.stringify({ list: [nasty] }));
  box.write("sub dir/file", "");
  const input = { x: { step: "source", path: ["json", "list", 0] } };
  await box.ok(...flow(box, [
    command("source", "cat source.json", {
      verification: { type: "json_schema", schema: { required: ["list"] } },
    }),
    command("job", 'printf %s "$FLOWS_INPUT"', { input }),
    agent(
      box,
      "hosted",
      'printf "$#:%s" "$1" >told; printf "\\033[31mred\\033[0m\\033]0;title\\007"',
      { input, instruction: nasty, cwd: "sub dir" },
    ),
  ]));
  const json = JSON.stringify({ x: nasty });
  assertEquals(completions(box, "job")[0].output.stdout_tail, json);
  assertEquals(textOf(box.path("sub dir/told")), `1: ${nasty}\n\nInputs, as JSON:\n${json}`);
  assertEquals(completions(box, "hosted")[0].output, "red");
  assert(!existsSync(box.path("made")));
});

e2e("inputs too large for a variable come in a file, and are never cut", async (box) => {
  const input = { x: { step: "big" } };
  const result = await box.run(flow(box, [
    agent(box, "big", "seq 30000"),
    command("file", 'cp "$FLOWS_INPUT_FILE" copy', { input }),
    command("variable", 'echo "$FLOWS_INPUT"', { input }),
    agent(box, "hosted", 'cmp copy "${1##* file }"', { input, dependsOn: ["file"] }),
  ]));
  assertExit(result, 1);
  assertEquals(JSON.parse(textOf(box.path("copy"))).x.split("\n").length, 30_001);
  assertMatch(completions(box, "variable")[0].detail, /too large for FLOWS_INPUT/);
  assertEquals(reasons(box, "hosted"), ["success"]);
});

e2e("each kind of check fails an attempt, and is told to the next", async (box) => {
  const checks = [
    [{ type: "exit_code" }, "exited with 7"],
    [{ type: "output_contains", value: "42" }, 'does not contain "42"'],
    [{ type: "regex_match", pattern: "\\d+}$" }, "does not match /"],
    [{ type: "json_schema", schema: { required: ["n"] } }, "required property 'n'"],
    [{ type: "subprocess_gate", command: "grep 42 || ! echo no answer" }, "no answer"],
  ];
  const script =
    `if [ "$FLOWS_ATTEMPT" = 1 ]; then echo {}; [ $FLOWS_STEP_ID != exit_code ] || exit 7
    else printf %s "$FLOWS_FEEDBACK$1" >"$FLOWS_STEP_ID.told"; echo '{"n": 42}'; fi`;
  const steps = checks.map(([verification]) =>
    command(verification.type, script, { verification, maxIterations: 3 })
  );
  const hosted = agent(box, "hosted", script, { output: { required: ["n"] }, maxIterations: 2 });
  await box.ok(...flow(box, [...steps, hosted]));
  for (const [{ type: id }, told] of [...checks, [{ type: "hosted" }, "required property 'n'"]]) {
    assertEquals(reasons(box, id), ["verification_failed", "success"], id);
    assertStringIncludes(textOf(box.path(`${id}.told`)), told);
    const [, failed, retried] = entries(box).filter((entry) => entry.step_id === id);
    assert(retried.at_ms >= failed.payload.next_attempt_at_ms);
  }
  assertEquals(completions(box, "hosted")[1].output, { n: 42 });
});

e2e("a failed step holds back only what depends on it, and can be rerun", async (box) => {
  const failed = await box.run(flow(box, [
    command("bad", "test -e mended || { echo the cause >&2; exit 3; }"),
    command("after", NOTE, { dependsOn: ["bad"] }),
    command("apart", NOTE),
  ]));
  assertExit(failed, 1);
  assertMatch(failed.stdout, /bad failed after .*: exited with 3\n +\| the cause\n/);
  assert(!failed.stdout.includes("\x1b"));
  assertExit(await resume(box), 1);
  box.write("mended", "");
  assertExit(await resume(box, "--decide", "bad=rerun"), 0);
  assertEquals(ran(box), ["apart", "after"]);
});

e2e("a timeout or a stop ends a step's whole process tree", async (box) => {
  const script = `sleep 600 & echo $! >>pids; ${NOTE}; wait`;
  const runner = box.spawn(flow(box, [
    command("job", script, { timeoutMs: 1000 }),
    agent(box, "hosted", script, { timeoutMs: 1000 }),
    agent(box, "stopped", script),
  ]));
  await untilRan(box, "stopped");
  await box.ok("stop", "r/stopped");
  assertEquals(await runner.exit(), 1);
  assertEquals(["job", "hosted", "stopped"].flatMap((id) => reasons(box, id)), [
    "timeout",
    "timeout",
    "stopped",
  ]);
  assertEquals(textOf(box.path("pids")).trim().split("\n").filter(isAlive), []);
});

e2e("an agent whose recording reaches 1 GiB is stopped", async (box) => {
  const runner = box.spawn(flow(box, [agent(box, "work", HOLD)]));
  await socketOf(runner, "work");
  Deno.truncateSync(join(box.sessionDir("r/work"), "attempt-1/recording.cast"), 1024 ** 3);
  assertEquals(await runner.exit(), 1);
  assertMatch(completions(box, "work")[0].detail, /printed 1 GiB/);
});

e2e("a host that is killed under a live runner parks its step", async (box) => {
  const runner = box.spawn(
    flow(box, [agent(box, "work", `trap "" HUP; echo $$ >pid; ${NOTE}; ${HOLD}`)]),
  );
  await socketOf(runner, "work");
  await untilRan(box, "work");
  await box.killHost("r/work");
  assertEquals(await runner.exit(), 3);
  assert(!isAlive(textOf(box.path("pid")).trim()));
});

e2e("a run goes on when the reader of its progress has left", async (box) => {
  const run = flow(box, [command("a", HOLD), agent(box, "b", NOTE, { dependsOn: ["a"] })]);
  const script = '"$@" | { read -r _; exec <&-; touch released; }';
  await box.program(["sh", "-c", script, "sh", ...RELAYKIT, ...run]).exit();
  assertEquals(await statuses(box), { run: "succeeded", a: "succeeded", b: "succeeded" });
});

e2e("replay shows, plays and prints a run, and executes and writes nothing", async (box) => {
  const draw = `${NOTE}; printf "\\033[31mtake $FLOWS_ATTEMPT\\033[0m\\n"; [ $FLOWS_ATTEMPT = 2 ]`;
  const live = await box.ok(
    ...flow(box, [
      command("a", `${NOTE}; printf "one\\033[2J"`),
      agent(box, "b", draw, { dependsOn: ["a"], maxIterations: 2 }),
    ]),
    "--json",
  );
  const before = snapshot(box.dataDir);

  assertEquals((await replay(box, "--json")).stdout, live);
  const lines = live.trim().split("\n").map((line) => JSON.parse(line));
  assertEquals(Object.keys(lines[0]), [
    "seq",
    "entry_type",
    "step_id",
    "attempt",
    "at_ms",
    "payload",
  ]);
  assertEquals(lines.map(({ seq }) => seq), [1, 2, 3, 4, 5, 6, 7, 8]);

  const { stdout } = await replay(box);
  assertMatch(stdout, /a succeeded[^]*\| one[^]*b failed[^]*\| take 1[^]*\| take 2[^]*r succeeded/);
  assert(!stdout.includes("\x1b"));
  assertMatch((await replay(box, "--at", "a")).stdout, /\| one.*\n$/);
  assertExit(await replay(box, "--at", "c"), 2);
  const played = (await replay(box, "--play", "--speed", "100")).stdout;
  for (const take of [1, 2]) assertStringIncludes(played, `\x1b[31mtake ${take}`);
  assertExit(await replay(box, "--play", "--json"), 2);
  assertEquals([snapshot(box.dataDir), ran(box)], [before, ["a", "b", "b"]]);

  Deno.removeSync(join(box.sessionDir("r/b"), "attempt-1/recording.cast"));
  const partly = await replay(box, "--play");
  assertExit(partly, 0);
  assertStringIncludes(partly.stderr, "no recording");
  assertStringIncludes(partly.stdout, "\x1b[31mtake 2");
});
