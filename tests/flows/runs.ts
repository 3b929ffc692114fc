/** Writes and runs flows in a sandbox. Every run is called `r` unless it is given an id. */
import { assert, assertEquals, assertMatch } from "@std/assert";
import { join } from "node:path";
import { openQuestion } from "../../lib/store/questions.ts";
import { StoredRun } from "../../lib/flows/journal/stored_run.ts";
import { ROOT } from "../support/sandbox.ts";
import { textOf, until } from "../support/until.ts";

export const ALLOW = "--allow-human-influenced";

export const command = (id, command, more) => ({ id, type: "deterministic", command, ...more });

/** An agent step whose program is a shell `script`, which gets the instruction as `$1`. */
export function agent(box, id, script, more) {
  const cli = box.write(`${id}.sh`, `#!/bin/sh\n${script}\n`, 0o755);
  return { id, type: "agent", cli, instruction: "go", ...more };
}

/** Shell that waits until the test calls {@link release}, or its sandbox is gone. */
export const HOLD = 'until [ -e "$HOME/released" ] || [ ! -d "$HOME" ]; do sleep 0.02; done';
export const release = (box) => box.write("released", "");

/** Shell that notes that its step ran. {@link ran} lists those steps in order. */
export const NOTE = 'echo "$FLOWS_STEP_ID" >>"$HOME/ran-$FLOWS_RUN_ID"';
export const ran = (box, id = "r") => textOf(box.path(`ran-${id}`)).split("\n").slice(0, -1);
export const untilRan = (box, ...steps) =>
  until(() => steps.every((step) => ran(box).includes(step)), `${steps} to run`);

/** Writes a flow, and gives the arguments that run it. */
export function flow(box, steps, { id = "r", ...top } = {}) {
  const file = box.write(`${id}.json`, JSON.stringify({ version: "0.1.0", ...top, steps }));
  return ["flows", "run", file, "--run-id", id];
}

export const resume = (box, ...flags) => box.run(["flows", "resume", "r", ...flags]);
export const replay = (box, ...flags) => box.run(["flows", "replay", "r", ...flags]);

/** The socket that a runner announces for `step`. */
export async function socketOf(runner, step) {
  return (await runner.waitFor(new RegExp(`^PTY (.*/${step}/pty\\.sock)$`, "m"), "stderr"))[1];
}

export function entries(box, id = "r") {
  using run = StoredRun.read(box.dataDir, id);
  return [...run.entries()];
}

/** The payload of each `step.completed` of `step`. */
export function completions(box, step, id = "r") {
  return entries(box, id).filter((e) => e.entry_type === "step.completed" && e.step_id === step)
    .map(({ payload }) => payload);
}

export const reasons = (box, step, id) =>
  completions(box, step, id).map(({ completionReason }) => completionReason);

export async function statuses(box) {
  const { status, steps } = await box.json("flows", "status", "r");
  return { run: status, ...Object.fromEntries(steps.map((step) => [step.id, step.status])) };
}

export function assertExit({ code, stdout, stderr }, expected) {
  assertEquals(code, expected, stdout + stderr);
}

/** Asserts the exit code 2, and one line on stderr that starts `REFUSED [kind] cause`. */
export function assertRefused(result, kind, cause = "") {
  assertExit(result, 2);
  assertMatch(result.stderr, new RegExp(`^REFUSED \\[${kind}\\] ${cause}.*\\n$`));
}

export async function crash(runner) {
  runner.kill("SIGKILL");
  await runner.exit();
}

export const human = (id, more) => ({ id, type: "human", question: `${id}?`, ...more });

/** Waits until the human step `name` has its question open, and gives that. */
export async function asked(box, name) {
  await until(() => openQuestion(box.dataDir, name), `${name} to ask`);
  return openQuestion(box.dataDir, name);
}

/** Answers the human step `name` once it asks. */
export async function answer(box, name, ...words) {
  await asked(box, name);
  await box.ok("answer", name, ...words);
}

/** What the command `step` printed in its last attempt. */
export const printed = (box, step, id) => completions(box, step, id).at(-1).output.stdout_tail;

/** Starts relaykit so that it is killed at `moment`, such as `after 3`. */
export function dyingRunner(box, args, moment) {
  const script = join(ROOT, "tests/flows/dying_runner.ts");
  const deno = [Deno.execPath(), "run", "-Aq", "--config", join(ROOT, "deno.json"), script];
  return box.program([...deno, ...args], { env: { DIE: moment } });
}

/** Makes `dir` a Git repository with one commit, and gives a way to run `git` in it. */
export function repository(dir) {
  const git = (...args) => {
    const who = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
    const { success, stdout, stderr } = new Deno.Command("git", {
      args: [...who, ...args],
      cwd: dir,
    })
      .outputSync();
    assert(success, new TextDecoder().decode(stderr));
    return new TextDecoder().decode(stdout).trim();
  };
  git("init", "-q", "-b", "main");
  git("add", "-A");
  git("commit", "-q", "--allow-empty", "-m", "First");
  return git;
}
