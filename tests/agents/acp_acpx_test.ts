/** The real client acpx, through relaykit, on real CLIs. */
import { assertEquals } from "@std/assert";
import { acpxCases, acpxFor } from "../acp/acpx.ts";
import { until } from "../support/until.ts";
import { replyTo } from "./mock_model.ts";
import { processesIn, realCli } from "./real_cli.ts";

for (const name of ["claude", "codex"]) {
  Deno.test(`acpx drives ${name}`, async (t) => {
    await using cli = await realCli(name);
    const acpx = await acpxFor(cli.box, name, cli.cwd);
    const isStalled = () => cli.asked().includes("mock-stall long");
    for (const [what, test] of Object.entries(acpxCases(acpx, cli.cwd, replyTo, isStalled))) {
      await t.step(what, test);
    }
    await t.step("set-mode", async () => {
      try {
        for (const args of [["sessions", "new"], ["prompt", "mock-say a"], ["set-mode", "plan"]]) {
          const { process } = acpx(...args);
          assertEquals(await process.exit(120_000), 0, process.stdout + process.stderr);
        }
        const rows = await cli.box.json("ls");
        assertEquals(rows.flatMap(({ agent }) => agent?.mode ?? []), ["plan"]);
      } finally {
        await acpx("sessions", "close").process.exit();
      }
    });
    const left = () => processesIn(cli.box.dir);
    await until(() => left().length === 0, () => left().join("\n"));
  });
}
