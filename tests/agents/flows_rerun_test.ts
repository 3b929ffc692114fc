/** A real CLI in a flow that is run again from a step, in its own worktree, and with nobody there. */
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { findExecutable } from "../../lib/terminal/executable.ts";
import { pause } from "../../lib/wait.ts";
import { assertExit, command, completions, flow, printed, repository } from "../flows/runs.ts";
import { RELAYKIT, ROOT } from "../support/sandbox.ts";
import { textOf } from "../support/until.ts";
import { realCli } from "./real_cli.ts";

const LONG_MS = 120_000;

Deno.test("claude is steered, rerun from before that, and compared", async () => {
  await using cli = await realCli("claude");
  const { box, model, cwd, options } = cli;
  repository(cwd);
  const steps = [
    { id: "plan", type: "agent", cli: "claude", instruction: "mock-say planned" },
    { id: "build", type: "agent", continue: "plan", instruction: "mock-run asked.txt" },
  ];
  const allowed = (allowRun) => [steps[0], { ...steps[1], allowRun }];
  const steered = box.spawn(flow(box, allowed(["touch steered.txt"]), { id: "steered" }), { cwd });
  await steered.waitFor("build needs attention", "stderr", LONG_MS);
  const person = await box.attach("steered/build");
  await person.waitFor("Do you want to proceed?");
  person.type("\x1b");
  await person.waitFor("detach to end the step", LONG_MS);
  const call = { name: "Bash", input: { command: "touch steered.txt" } };
  const correction = model.script({ calls: [call] }, { text: "Did it your way." });
  person.type(correction);
  await person.waitFor(correction);
  await pause(300); // Or Enter would be part of a paste.
  person.type("\r");
  await person.waitFor("Did it your way.", LONG_MS);
  person.type("\x1dd");
  assertEquals(await steered.exit(LONG_MS), 0, steered.stdout + steered.stderr);

  const again = [
    ...flow(box, allowed(["touch *"]), { id: "alone" }),
    "--reuse=steered",
    "--from=build",
  ];
  const rerun = await box.run([...again, "--non-interactive"], options);
  assertExit(rerun, 0);
  assert(!rerun.stderr.includes("cannot fork"), rerun.stderr);
  const heard = model.requests.at(-1)!.json;
  assertStringIncludes(heard, "The word is **planned**");
  assert(!heard.includes("steered.txt"), "the rerun heard of the steering");
  assert(!existsSync(join(cwd, "asked.txt")), "the rerun wrote in the user's checkout");

  const [build] = (await box.json("flows", "compare", "steered", "alone")).steps;
  assertEquals(build.differs, ["output", "files", "mark"]);
  assertEquals(build.a.files, ["steered.txt"]);
  assertEquals(build.b.files, ["asked.txt"]);
  assertStringIncludes(build.a.output, "Did it your way.");
  assertEquals(build.b.human_intervention, false);
  assert(build.b.cost.tokens > 0);
  const shown = await box.ok("flows", "compare", "steered", "alone");
  assertMatch(shown, /\* files +steered\.txt +asked\.txt/);
});

Deno.test("a gate and a later step follow claude into its own worktree", async () => {
  await using cli = await realCli("claude");
  const { box, cwd, options } = cli;
  repository(cwd);
  const steps = [
    {
      id: "work",
      type: "agent",
      cli: "claude",
      args: ["--worktree", "apart"],
      allowRun: ["touch *"],
      instruction: "mock-run made",
      verification: { type: "artifact_exists", path: "made" },
    },
    { id: "more", type: "agent", continue: "work", instruction: "mock-run more" },
    command("list", "ls", { dependsOn: ["more"] }),
  ];
  assertExit(await box.run([...flow(box, steps), "--non-interactive"], options), 0);
  assertEquals(printed(box, "list"), "made\nmore\n");
  assertEquals(completions(box, "work")[0].files.changed.paths, ["made"]);
  assert(!existsSync(join(cwd, "made")));
});

for (const name of ["claude", "codex"] as const) {
  Deno.test(`in a fresh clone ${name} fails at once, and runs by the manual's recipe`, async () => {
    await using cli = await realCli(name, { trusted: false });
    const { box, cwd, options } = cli;
    repository(cwd);
    const work = { id: "work", type: "agent", cli: name, instruction: "mock-say there" };
    const run = flow(box, [work]);
    const refused = await box.run([...run, "--non-interactive"], options);
    assertExit(refused, 1);
    assertMatch(refused.stdout, /needs a person, and the run is not interactive[^]*trust/i);

    const [, recipe] = /```sh\n(# Trust[^`]*)```/.exec(textOf(join(ROOT, "docs/flows.md")))!;
    box.write("project/flow.yaml", textOf(run[2]));
    box.write("cli-bin/relaykit", `#!/bin/sh\nexec '${RELAYKIT.join("' '")}' "$@"\n`, 0o755);
    if (!existsSync(box.path("cli-bin/node"))) {
      symlinkSync(findExecutable("node", "/")!, box.path("cli-bin/node"));
    }
    const shell = box.program(["sh", "-ec", recipe], { cwd });
    assertEquals(await shell.exit(LONG_MS), 0, shell.stdout + shell.stderr);
    assertStringIncludes(cli.asked(), "mock-say there");
  });
}
