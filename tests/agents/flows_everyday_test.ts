/** examples/everyday.yaml, unchanged, with real Claude Code and Codex. */
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { appendFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { openQuestion } from "../../lib/store/questions.ts";
import { findExecutable } from "../../lib/terminal/executable.ts";
import { assertRefused, entries, repository } from "../flows/runs.ts";
import { ROOT } from "../support/sandbox.ts";
import { until } from "../support/until.ts";
import { processesIn, realCli } from "./real_cli.ts";
import { rig } from "./rig.ts";

const EXAMPLE = join(ROOT, "examples/everyday.yaml");
const LONG_MS = 120_000;

/** A project whose test wants the file `answer` to hold 42, and a home with both CLIs in it. */
async function project() {
  const claude = await realCli("claude");
  const { box, cwd } = claude;
  const codex = box.use(await rig("codex", box.path("second")));
  const codexHome = join(codex.home, ".codex");
  const trust = `[projects.${JSON.stringify(cwd)}]\ntrust_level = "trusted"\n`;
  appendFileSync(join(codexHome, "config.toml"), trust);
  const review = codex.model.script({ text: "No bugs.\n\nVerdict: ship" });
  Deno.writeTextFileSync(join(codexHome, "AGENTS.md"), review);
  symlinkSync(findExecutable("npm", "/")!, box.path("cli-bin/npm"));
  Object.assign(box.env, {
    CODEX_HOME: codexHome,
    MOCK_KEY: codex.env.MOCK_KEY,
    PATH: `${box.path("second/cli-bin")}:${box.env.PATH}`,
    npm_config_update_notifier: "false",
  });

  const test = 'grep -qx 42 answer || { echo "expected 42" >&2; exit 1; }';
  box.write("project/package.json", JSON.stringify({ scripts: { test } }));
  const git = repository(cwd);
  git("config", "user.name", "Test");
  git("config", "user.email", "test@example.invalid");
  git("init", "-q", "--bare", box.path("origin.git"));
  git("remote", "add", "origin", box.path("origin.git"));
  const write = (content: string) => (
    { calls: [{ name: "Write", input: { file_path: join(cwd, "answer"), content } }] }
  );
  const read = { calls: [{ name: "Read", input: { file_path: join(cwd, "answer") } }] };
  return Object.assign(claude, { codex, git, write, read });
}

/** Starts the flow, and says yes at its gate. Gives the process that exits as the run does. */
async function startAndApprove({ box, cwd }, task: string, { detach = false } = {}) {
  const run = ["flows", "run", EXAMPLE, "--run-id=r", `--input=task=${task}`];
  if (detach) assertEquals((await box.run([...run, "--detach"], { cwd })).stdout, "r\n");
  const runner = box.spawn(detach ? ["flows", "wait", "r"] : run, { cwd });
  await until(() => openQuestion(box.dataDir, "r/approve"), "the question", LONG_MS);
  assertMatch(await box.ok("answer", "r/approve"), /Build this plan\?[^]*Write the answer\./);
  await box.ok("answer", "r/approve", "yes");
  return runner;
}

async function assertShipped({ box, git, codex }, runner, task: string) {
  assertEquals(await runner.exit(LONG_MS), 0, runner.stdout + runner.stderr);
  assertEquals(git("--git-dir", box.path("origin.git"), "show", "main:answer"), "42");
  assertEquals(git("log", "-1", "--format=%s"), task);
  assertStringIncludes(codex.model.requests[0].json, "Review the uncommitted changes");
  await until(() => processesIn(box.dir).length === 0, () => processesIn(box.dir).join("\n"));
}

const startedSteps = (box) =>
  entries(box).filter((e) => e.entry_type === "step.attempt.started").map((e) => e.step_id);

Deno.test("the everyday flow is under 60 lines", () => {
  assert(Deno.readTextFileSync(EXAMPLE).split("\n").length < 60);
});

Deno.test("the everyday flow runs detached, and unattended but for its gate", async () => {
  await using cli = await project();
  const { box, model, write, read } = cli;
  const script = model.script(
    { text: "Write the answer." },
    ...[write("41\n"), { text: "Built it." }],
    ...[read, write("42\n"), { text: "Fixed it." }],
  );
  const task = `Answer "$(it)" ${script}`;
  await assertShipped(cli, await startAndApprove(cli, task, { detach: true }), task);
  const expected = ["plan", "approve", "build", "test.1", "fix.1", "test.2", "review", "ship"];
  assertEquals(startedSteps(box), expected);
  const atFix = model.requests.at(-1)!.json;
  for (const earlier of ["Write the answer.", "Built it.", "expected 42"]) {
    assertStringIncludes(atFix, earlier);
  }
  assertStringIncludes(await box.ok("flows", "replay", "r"), "run r succeeded");
});

Deno.test("the everyday flow takes an Esc and a correction in mid-step", async () => {
  await using cli = await project();
  const { box, model, write } = cli;
  const task = model.script(
    { text: "Write the answer." },
    { text: Array.from({ length: 1000 }, (_, line) => `Going the wrong way ${line}\n\n`) },
    ...[write("42\n"), { text: "Did as you said." }],
  );
  const runner = await startAndApprove(cli, task);
  await runner.waitFor(/^PTY .*\/build\//m, "stderr", LONG_MS);
  const person = await box.attach("r/build");
  await person.waitFor("Going the wrong way 3", LONG_MS);
  person.type("\x1b");
  await person.waitFor("interrupted: type a correction");
  person.type("Just write 42");
  await person.waitFor("Just write 42");
  person.type("\r");
  await person.waitFor("detach to end the step", LONG_MS);
  assertEquals(startedSteps(box).at(-1), "build");
  person.type("\x1dd");

  await assertShipped(cli, runner, task);
  assertStringIncludes(model.requests.at(-1)!.json, "Just write 42");
  assertEquals(startedSteps(box), ["plan", "approve", "build", "test.1", "review", "ship"]);
  assertRefused(await box.run(["flows", "replay", "r"]), "human_influenced_run", 'step "build"');
  const replayed = await box.ok("flows", "replay", "r", "--allow-human-influenced");
  assertMatch(replayed, /build succeeded .*human intervention[^]*Did as you said\./);
  assert(!JSON.stringify(entries(box)).includes("Just write 42"));
});
