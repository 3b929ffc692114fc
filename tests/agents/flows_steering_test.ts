/** Each real CLI as a flow's step: corrected by a person, sent a message, and continued. */
import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { pause, pollUntil } from "../../lib/wait.ts";
import { completions, flow } from "../flows/runs.ts";
import { RESTARTED_CLIS } from "./clis.ts";
import { FEATURES } from "./features.ts";
import { realCli } from "./real_cli.ts";

const LONG_MS = 120_000;

/**
 * Two CLIs want a second Esc soon after the first, and on a busy machine they can miss a pair. Each
 * pair gets time to show, since one that comes after the turn has stopped opens a menu in Copilot.
 */
async function interrupt(name: string, person): Promise<void> {
  if (!["opencode", "kilo", "copilot"].includes(name)) return person.type("\x1b");
  const hasStopped = () => !/esc (esc |again to )?interrupt/.test(person.text);
  await person.until(async () => {
    person.type("\x1b");
    await pause(200);
    person.type("\x1b");
    return await pollUntil(hasStopped, 8000);
  }, "the turn to stop");
}

for (const name of RESTARTED_CLIS) {
  Deno.test(`${name} acts on a correction and a message, and a later step remembers both`, async () => {
    await using cli = await realCli(name);
    const { box, model, cwd } = cli;
    const steps = [
      { id: "work", type: "agent", cli: name, instruction: "mock-stream wrong" },
      { id: "later", type: "agent", continue: "work", instruction: "mock-say later" },
    ];
    const runner = box.spawn(flow(box, steps), { cwd });
    await runner.waitFor(/^PTY /m, "stderr");
    const person = await box.attach("r/work");
    if (FEATURES[name].drawsRepliesWhole) {
      await person.until(() => cli.asked().includes("wrong"), "the model's request", LONG_MS);
      await person.waitFor("esc to interrupt");
    } else await person.waitFor("streamed wrong 3", LONG_MS);
    await interrupt(name, person);
    await person.waitFor("interrupted: type a correction", LONG_MS);
    if (name === "qwen") {
      // It has put the prompt back in its box.
      person.type("\x15");
      await person.waitFor("Type your message");
    }

    const answered = Promise.withResolvers<void>();
    const correction = model.script({ wait: answered.promise, text: "Corrected." });
    person.type(correction);
    await person.waitFor(correction);
    await pause(300); // Or Enter would be part of a paste.
    person.type("\r");
    await person.until(() => cli.asked().includes(correction), "the correction", LONG_MS);
    await box.ok("send", "r/work", "mock-say sent");
    person.type("\x1dd");
    await person.exit();
    answered.resolve();

    assertEquals(await runner.exit(LONG_MS), 0, runner.stdout + runner.stderr);
    for (const earlier of ["Corrected.", "The word is **sent**"]) {
      assertStringIncludes(model.requests.at(-1)!.json, earlier);
    }
    assertEquals(completions(box, "later")[0].output_withheld, true);
    const replayed = await box.ok("flows", "replay", "r", "--allow-human-influenced");
    assertMatch(
      replayed,
      /work succeeded[^]*Corrected\.[^]*\*\*sent\*\*[^]*later succeeded.*\n.*\n.*# Reply\n.*\n.*\*\*later\*\*/,
    );
  });
}

for (const name of ["claude", "codex", "qwen", "continue"] as const) {
  Deno.test(`a step fails if ${name} does not have the conversation that it is to go on in`, async () => {
    await using cli = await realCli(name);
    const resume = crypto.randomUUID();
    const step = { id: "work", type: "agent", cli: name, instruction: "mock-say it", resume };
    assertEquals((await cli.box.run(flow(cli.box, [step]), cli.options)).code, 1);
    assertStringIncludes(completions(cli.box, "work")[0].detail, resume);
    assertEquals(cli.model.requests, []);
  });
}

for (const name of ["claude", "codex"] as const) {
  Deno.test(`an approval of ${name} is answered by command, journaled, and marks nothing`, async () => {
    await using cli = await realCli(name);
    const { box, cwd } = cli;
    const step = { id: "work", type: "agent", cli: name, instruction: "mock-run made" };
    const runner = box.spawn(flow(box, [step]), { cwd });
    await runner.waitFor("relaykit answer r/work", "stderr", LONG_MS);
    await box.ok("answer", "r/work", "allow");
    assertEquals(await runner.exit(LONG_MS), 0, runner.stdout + runner.stderr);
    assertMatch(
      await box.ok("flows", "replay", "r"),
      /was chosen, by a [^]*touch made[^]*work succeeded/,
    );
  });
}
