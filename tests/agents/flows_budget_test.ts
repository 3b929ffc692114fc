/** An `llm` step's tokens are the mock's, and a flow's budget stops at them. */
import { assertEquals, assertStringIncludes } from "@std/assert";
import { completions, flow, statuses } from "../flows/runs.ts";
import { WITHOUT_TOOLS } from "./mock_model.ts";
import { realCli } from "./real_cli.ts";

for (const name of ["claude", "codex", "gemini", "qwen", "opencode", "kilo", "pi"]) {
  Deno.test(`${name} tells an llm step's tokens, and why it failed`, async () => {
    await using cli = await realCli(name);
    const { box, model } = cli;
    const ask = (id, replies, more) => {
      const prompt = `${WITHOUT_TOOLS} ${model.script(...replies)}`;
      return { id, type: "llm", cli: name, prompt, ...more };
    };
    const steps = [
      ask("first", [{ text: "One.\n\nTwo.", inputTokens: 1000, cachedTokens: 300 }]),
      ask("second", [{ text: "Never." }], { dependsOn: ["first"] }),
    ];
    await box.run(flow(box, steps, { budget: { tokens: 500 } }), cli.options);
    const [{ output, usage: [{ input, cached, output: written }] }] = completions(box, "first");
    assertEquals(output, "One.\n\nTwo.");
    assertEquals({ input, cached, written }, { input: 700, cached: 300, written: 5 });
    assertEquals((await statuses(box)).run, "budget_exceeded");

    const refused = ask("refused", [], { prompt: `${WITHOUT_TOOLS} mock-fail credit` });
    const { code, stdout, stderr } = await box.run(flow(box, [refused], { id: "s" }), cli.options);
    assertEquals(code, 1, stdout + stderr);
    assertStringIncludes(stdout + stderr, "mock refuses");
  });
}
