/** The real CLIs over ACP. */
import { assert, assertEquals, assertMatch } from "@std/assert";
import { AcpClient, textOf } from "../acp/client.ts";
import { until } from "../support/until.ts";
import { FULLY_TESTED, NEVER_ASK_TRUST } from "./clis.ts";
import { replyTo } from "./mock_model.ts";
import { processesIn, realCli } from "./real_cli.ts";

for (const name of FULLY_TESTED) {
  Deno.test(`${name} asks an editor for trust, completes a turn and ends with it`, async () => {
    await using cli = await realCli(name, { trusted: false });
    const client = await AcpClient.start(cli.box, ["--agent", name], cli.options);
    const id = await client.open();
    const turn = client.prompt(id, "mock-say editor");
    if (!NEVER_ASK_TRUST.includes(name)) {
      const request = await client.permission();
      assertMatch(request.toolCall.title, /trust/i);
      request.choose("allow_always");
    }
    const { result, updates } = await turn;
    assertEquals([result.stopReason, result._meta.relaykit.source], ["end_turn", "exact"]);
    const exact = updates.filter(({ _meta }) => _meta.relaykit.source === "exact");
    assertEquals(textOf(exact), replyTo("editor"));
    await client.quit();
    const left = () => processesIn(cli.box.dir);
    await until(() => left().length === 0, () => left().join("\n"));
    if (name !== "claude" && name !== "codex") return;

    const next = await AcpClient.start(cli.box, ["--agent", name], cli.options);
    assertEquals(textOf((await next.reopen("load", id)).updates), replyTo("editor"));
    assertEquals(await next.reply(id, "mock-say again"), replyTo("again"));
    assert(cli.model.requests.at(-1).conversation.some(({ text }) => text === replyTo("editor")));
    await next.quit();
  });
}
