import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  agent,
  assertExit,
  command,
  completions,
  crash,
  flow,
  HOLD,
  human,
  NOTE,
  printed,
  reasons,
  release,
  repository,
  resume,
  socketOf,
  untilRan,
} from "../flows/runs.ts";
import { e2e } from "../support/sandbox.ts";
import { textOf, until } from "../support/until.ts";

const COMMIT = "git add -A && git -c user.name=A -c user.email=a@example.invalid commit -qm Work";

e2e("inputs, variables, directories and arguments arrive as they were given", async (box) => {
  box.write("a dir/sub/file", "");
  const text = "$(touch owned) 'é' \"x=y\"\n-n";
  const run = flow(box, [
    command("where", "echo sub"),
    {
      id: "outer",
      type: "group",
      cwd: "a dir",
      env: { A: "outer", B: "outer" },
      steps: [
        command("show", 'printf %s "$PWD|$A|$B|$N"', {
          cwd: { step: "where", path: ["stdout_tail"] },
          env: { B: { input: "text" }, N: { input: "n" } },
        }),
      ],
    },
    agent(box, "args", 'printf "[%s]" "$@" "$A"', { args: ["-x", "a b"], env: { A: "set" } }),
    command("nowhere", "true", { cwd: "absent" }),
  ], { inputs: { text: { description: "some words" }, n: { default: [1] } } });

  const refusals = [
    [[], "the flow needs --input text=VALUE (some words)"],
    [["--input", "txet=a"], 'did you mean "text"?'],
    [["--input", "text"], "takes NAME=VALUE"],
    [["--input", "text=a", "--input", "text=b"], "twice"],
  ];
  for (const [flags, expected] of refusals) {
    const result = await box.run([...run, ...flags]);
    assertExit(result, 2);
    assertStringIncludes(result.stderr, expected);
  }
  assert(!existsSync(box.dataDir));

  assertExit(await box.run([...run, "--input", `text=${text}`]), 1);
  assertEquals(printed(box, "show"), `${box.path("a dir/sub")}|outer|${text}|[1]`);
  assertEquals(completions(box, "args")[0].output, "[-x][a b][go][set]");
  assertMatch(completions(box, "nowhere")[0].detail, /absent: there is no such directory/);
});

e2e("a template stays literal, with a warning that shows the input to write", async (box) => {
  const steps = [
    command("draft", "true"),
    command("use", "printf %s '{{steps.draft.output}} {{.Id}}'"),
  ];
  const result = await box.run(flow(box, steps));
  assertExit(result, 0);
  assertEquals(printed(box, "use"), "{{steps.draft.output}} {{.Id}}");
  assertMatch(result.stderr, /^.*steps\[1\]\.command: warning: .*\n$/);
  assertStringIncludes(result.stderr, "input: { draft: { step: draft, path: [stdout_tail] } }");
});

e2e("steps get worktrees, which prune removes only when their work is safe", async (box) => {
  box.write("repo/sub/file", "first");
  const git = repository(box.path("repo"));
  git("branch", "relaykit/r/shared"); // As Ctrl+C leaves it, while Git makes the worktree.
  const run = flow(box, [
    command("own", `echo "$FLOWS_ITEM" >file; ${COMMIT}; printf %s "$FLOWS_BRANCH"`, {
      forEach: ["a", "b", "c"],
      worktree: true,
    }),
    command("write", "echo draft >new", { worktree: "shared" }),
    command("read", "cat new", { worktree: "shared", dependsOn: ["write"] }),
  ]);
  assertExit(await box.run(run, { cwd: box.path("repo/sub") }), 0);
  assertEquals(printed(box, "own.2"), "relaykit/r/own.2");
  assertEquals(git("show", "relaykit/r/own.2:sub/file"), "b");
  assertEquals(printed(box, "read"), "draft\n");
  assertEquals(git("status", "--porcelain"), "");

  assertMatch(
    (await box.run(["flows", "prune", "--all"])).stderr,
    /own\.1: it has 1 commit that no other/,
  );
  for (const item of [1, 2, 3]) git("branch", `kept-${item}`, `relaykit/r/own.${item}`);
  assertMatch((await box.run(["flows", "prune"])).stderr, /shared: it has uncommitted changes/);
  Deno.removeSync(join(box.dataDir, "runs/r/worktrees/shared/sub/new"));
  assertEquals(await box.ok("flows", "prune"), "removed r\n");
  assertEquals(git("branch", "--list", "relaykit/*"), "");
  assertEquals(git("worktree", "list").split("\n").length, 1);
});

e2e("prune keeps runs that are live, resumable or recent", async (box) => {
  await box.ok(...flow(box, [command("a", "true")], { id: "done" }));
  await box.run(flow(box, [command("a", "false")], { id: "failed" }));
  const orphaned = box.spawn(flow(box, [command("a", `${NOTE}; ${HOLD}`)]));
  const live = box.spawn(flow(box, [human("gate")], { id: "live" }));
  await Promise.all([untilRan(box, "a"), live.waitFor("gate asks", "stderr")]);
  await crash(orphaned);
  const prune = async (...flags) => (await box.json("flows", "prune", ...flags)).removed;
  assertEquals(await prune("--older-than", "1h", "--all"), []);
  assertExit(await box.run(["flows", "prune", "--older-than", "soon"]), 2);
  assertEquals(await prune("failed"), ["failed"]);
  assertEquals(await prune(), ["done"]);
  assertMatch((await box.run(["flows", "prune", "--all"])).stderr, /step "a" is still running/);
  await crash(live);
  assertEquals(await prune(), []);
  assertEquals(await prune("--all"), ["live"]);
  assert(!existsSync(join(box.dataDir, "questions/live")));
  release(box);
  await until(async () => (await prune("--all")).includes("r"));
});

e2e("recoveryMode says what follows when an agent is lost", async (box) => {
  box.write("repo/file", "first");
  repository(box.path("repo"));
  const script = `case $FLOWS_ATTEMPT in
    1) echo changed >file; ${COMMIT}; echo x >"stray-$FLOWS_STEP_ID"; ${NOTE}; ${HOLD};;
    *) cat file; ls; echo "$1";; esac`;
  const modes = ["reset", "inspect", "manual"];
  const steps = modes.map((recoveryMode) =>
    agent(box, recoveryMode, script, {
      recoveryMode,
      worktree: true,
      maxIterations: recoveryMode === "manual" ? 2 : 1,
    })
  );
  const runner = box.spawn(flow(box, steps), { cwd: box.path("repo") });
  await Promise.all(modes.map((mode) => socketOf(runner, mode)));
  await untilRan(box, ...modes);
  await crash(runner);
  for (const mode of modes) await box.killHost(`r/${mode}`);
  assertExit(await resume(box), 3);
  assertEquals(reasons(box, "manual"), ["unknown"]);
  assertMatch(completions(box, "reset")[1].output, /^firstfile\ngo\n/);
  assertMatch(
    completions(box, "inspect")[1].output,
    /^changed\n.*stray-inspect[^]*left no outcome/,
  );
  assertEquals(textOf(box.path("repo/file")), "first");
});

e2e("a flow that names no CLI takes the one in the nearest flows.json", async (box) => {
  box.write("project/tool", '#!/bin/sh\necho "tool $1"\n', 0o755);
  box.write("project/flows.json", '\ufeff{ "cli": "./tool", // ours\r\n "models": [] }');
  const steps = [{ id: "a", type: "agent", instruction: "go" }];
  const file = box.write("project/deep/flow.json", JSON.stringify({ version: "0.1.0", steps }));
  await box.ok("flows", "run", file, "--run-id", "r");
  assertEquals(completions(box, "a")[0].output, "tool go\n");
  assertEquals((await resume(box)).stderr, "");
});
