/** The real CLIs over ACP. */
import { assert, assertEquals, assertMatch } from "@std/assert";
import { acpxCases, acpxFor } from "../acp/acpx.ts";
import { AcpClient, textOf } from "../acp/client.ts";
import { until } from "../support/until.ts";
import { CLI_NAMES } from "./clis.ts";
import { replyTo } from "./mock_model.ts";
import { processesIn, realCli } from "./real_cli.ts";

function noProcessIsLeft({ box }) {
  return until(() => processesIn(box.dir).length === 0, () => processesIn(box.dir).join("\n"));
}

for (const name of CLI_NAMES) {
  Deno.test(`${name} asks an editor for trust, completes a turn and ends with it`, async () => {
    await using cli = await realCli(name, { trusted: false });
    const client = await AcpClient.start(cli.box, ["--agent", name], cli.options);
    const id = await client.open();
    const turn = client.prompt(id, "mock-say editor");
    // OpenCode does not ask.
    if (name !== "opencode") {
      const request = await client.permission();
      assertMatch(request.toolCall.title, /trust/i);
      request.choose("allow_always");
    }
    const { result, updates } = await turn;
    assertEquals([result.stopReason, result._meta.relaykit.source], ["end_turn", "exact"]);
    const exact = updates.filter(({ _meta }) => _meta.relaykit.source === "exact");
    assertEquals(textOf(exact), replyTo("editor"));
    await client.quit();
    await noProcessIsLeft(cli);
    if (name !== "claude" && name !== "codex") return;

    const next = await AcpClient.start(cli.box, ["--agent", name], cli.options);
    assertEquals(textOf((await next.reopen("load", id)).updates), replyTo("editor"));
    assertEquals(await next.reply(id, "mock-say again"), replyTo("again"));
    assert(cli.model.requests.at(-1).conversation.some(({ text }) => text === replyTo("editor")));
    await next.quit();
  });
}

for (const name of ["claude", "codex"]) {
  Deno.test(`acpx drives ${name}`, async (t) => {
    await using cli = await realCli(name);
    const acpx = await acpxFor(cli.box, name, cli.cwd);
    const isStalled = () => cli.asked().includes("mock-stall long");
    for (const [what, test] of Object.entries(acpxCases(acpx, cli.cwd, replyTo, isStalled))) {
      await t.step(what, test);
    }
    await noProcessIsLeft(cli);
  });
}
