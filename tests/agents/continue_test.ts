import { assert, assertEquals, assertNotEquals, assertStringIncludes } from "@std/assert";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "../support/until.ts";
import { nextWorks, openRequest, start } from "./scenarios/play.ts";
import { prepared, probeServer, startSession } from "./scenarios/session.ts";
import { testCli } from "./suite.ts";

testCli("continue");

Deno.test("continue is followed where its log says little", async (t) => {
  await using cli = await prepared("continue");
  await startSession(cli, [], [probeServer(cli, { DELAY_MS: "5000" })]);
  const { box, client, model, home, cwd } = cli;

  await t.step("the first prompt waits for an MCP server", async () => {
    await nextWorks(cli);
    assert(model.requests[0].tools.includes("probe_tool"));
  });

  await t.step("a turn fails that Continue drops when an earlier turn's command ends", async () => {
    const command = "touch began; until [ -e stop ]; do sleep 0.1; done";
    const first = start(cli, { calls: [cli.features.shell(command)] });
    await client.insist(await openRequest(cli, first), "allow_once");
    await until(() => existsSync(join(cwd, "began")), "the command");
    client.ask({ type: "cancel", turn: first });
    assertEquals((await client.first("end", first)).result, "cancelled");

    const second = client.prompt("mock-stream on");
    await client.first("text", second);
    writeFileSync(join(cwd, "stop"), "");
    assertEquals((await client.first("end", second)).result, "failed");
    await nextWorks(cli);
  });

  await t.step("a prompt of 100 KB, which it reads in many pieces, arrives whole", async () => {
    const prompt = `${'A line\twith a tab, é, and "$\'" in it.\n'.repeat(2500)}mock-say long`;
    assertEquals((await client.turn(prompt)).result, "finished");
    assertEquals(cli.asked(), prompt);
  });

  await t.step("after /clear, the new session is the conversation", async () => {
    const before = client.all("conversation").at(-1).id;
    // A busy Continue may draw a command that comes in one piece with a letter to each row.
    client.type("/");
    await box.screenShows("continue", "to navigate");
    client.type("clear");
    await box.screenShows("continue", /│ .*\/clear/);
    await client.until("the draft", () => client.status.draft);
    client.type("\r");
    await box.screenShows("continue", "Chat history cleared");
    await nextWorks(cli);
    const { id } = client.all("conversation").at(-1);
    assertNotEquals(id, before);
    const saved = Deno.readTextFileSync(join(home, ".continue/sessions", `${id}.json`));
    assertStringIncludes(saved, cli.asked());
  });

  await t.step("the verbose log, which holds the key, ends with the session", async () => {
    const { evidence } = await box.json("agents", "explain", "continue");
    assertStringIncludes(Deno.readTextFileSync(evidence), "dummy-key");
    await box.ok("stop", "continue");
    assert(!existsSync(evidence));
    assert(!existsSync(join(home, ".continue/logs")));
    assert(existsSync(join(home, ".continue/config.yaml")));
  });
});
