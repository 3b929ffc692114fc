/** Every front end waits for a subagent, and gets the answer that follows its report. */
import { assertEquals, assertMatch } from "@std/assert";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { acpxFor } from "../acp/acpx.ts";
import { RESTARTED_CLIS } from "./clis.ts";
import { editJson, FEATURES } from "./features.ts";
import { realCli } from "./real_cli.ts";
import { finishes, nextWorks, start } from "./scenarios/play.ts";
import { prepared, startSession } from "./scenarios/session.ts";

const { subagent, write } = FEATURES.claude;

Deno.test("a flow, send --wait and acpx each wait for a subagent's work", async (t) => {
  await using cli = await realCli("claude");
  const { box, model, options } = cli;
  editJson(cli, ".claude/settings.json", (settings) => settings.permissions.allow = ["Write"]);
  /** A prompt whose subagent writes `file` some seconds after the model has said "Waiting." */
  const delegating = (file) => {
    const work = { wait: 3000, calls: [write(join(cli.cwd, file), "done")] };
    const task = model.script(work, { text: "Written." });
    return model.script({ calls: [subagent(task)] }, { text: "Waiting." }, { text: "Final." });
  };
  const written = (file) => readFileSync(join(cli.cwd, file), "utf8");

  await t.step("a flow", async () => {
    const steps = [
      { id: "work", type: "agent", cli: "claude", instruction: delegating("flow.txt") },
      {
        id: "keep",
        type: "deterministic",
        command: 'cp flow.txt seen.txt && printf %s "$FLOWS_INPUT" >input.json',
        input: { reply: { step: "work" } },
      },
    ];
    const file = box.write("flow.json", JSON.stringify({ version: "0.1.0", steps }));
    const { code, stderr } = await box.run(["flows", "run", file], options);
    assertEquals(code, 0, stderr);
    assertEquals(written("seen.txt"), "done");
    assertMatch(JSON.parse(written("input.json")).reply, /Final\.$/);
  });

  await t.step("send --wait", async () => {
    await cli.serve();
    const sent = await box.run(["send", "claude", delegating("send.txt"), "--wait"], options);
    assertEquals(sent.stdout, "Waiting.\n\nFinal.\n");
    assertEquals(written("send.txt"), "done");
    await box.ok("stop", "claude");
  });

  await t.step("acpx", async () => {
    const acpx = await acpxFor(box, "claude", cli.cwd);
    const { reply } = await acpx("--approve-all", "exec", delegating("acpx.txt")).result();
    assertEquals(reply, "Waiting.\n\nFinal.");
    assertEquals(written("acpx.txt"), "done");
  });
});

for (const name of ["qwen", "kimi"].filter((name) => RESTARTED_CLIS.includes(name))) {
  Deno.test(`${name} ends a turn only once its subagent in the background has reported`, async () => {
    await using cli = await prepared(name);
    await startSession(cli);
    const call = cli.features.subagent(cli.model.script({ wait: 6000, text: "Sub done." }));
    call.input.run_in_background = true;
    const turn = start(cli, { calls: [call] }, { text: "Waiting." }, { text: "Final." });
    await finishes(cli, turn, "Waiting.", "Final.");
    await nextWorks(cli);
  });
}
