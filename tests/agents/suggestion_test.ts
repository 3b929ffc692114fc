/** A real CLI's suggested next prompt holds nothing up, and a person's draft of the same words does. */
import { assertEquals } from "@std/assert";
import { pause } from "../../lib/wait.ts";
import { until } from "../support/until.ts";
import { RESTARTED_CLIS } from "./clis.ts";
import { SUGGESTION } from "./mock_model.ts";
import { nextWorks } from "./scenarios/play.ts";
import { prepared, startSession } from "./scenarios/session.ts";

const HOME_KEY = "\x01";
/** Longer than relaykit keeps from typing after a person's key. */
const HOLDS_MS = 2000;
const SUGGESTS_MS = 10_000, TRIES = 3;

/** On a busy machine, Claude Code now and then draws no suggestion after a turn. */
async function workUntilItSuggests(cli, name) {
  const suggests = async () => (await cli.box.ok("screen", name)).includes(SUGGESTION);
  for (let tries = 1; tries < TRIES; tries++) {
    await nextWorks(cli);
    if (await until(suggests, "a suggestion", SUGGESTS_MS).catch(() => false)) return;
  }
  await nextWorks(cli);
  await cli.box.screenShows(name, SUGGESTION);
}

for (const name of ["claude", "qwen"].filter((name) => RESTARTED_CLIS.includes(name))) {
  for (const env of [{}, { NO_COLOR: "1" }]) {
    Deno.test(`${name} suggests a prompt ${env.NO_COLOR ? "without" : "in"} colour`, async () => {
      await using cli = await prepared(name);
      Object.assign(cli.box.env, env, { CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: "1" });
      await startSession(cli);
      const { box, client } = cli;
      await nextWorks(cli);
      await workUntilItSuggests(cli, name);
      await workUntilItSuggests(cli, name);

      client.type(SUGGESTION);
      await client.until("the draft", () => client.status.draft);
      client.type(HOME_KEY);
      const asked = cli.model.requests.length;
      const send = box.spawn(["send", name, cli.model.script({ text: "Later." }), "--wait"]);
      await send.waitFor("draft", "stderr");
      await pause(HOLDS_MS);
      assertEquals(client.status.draft, true);
      assertEquals(cli.model.requests.length, asked);
      client.type("\r");
      assertEquals(await send.exit(90_000), 0);
      assertEquals(send.stdout, "Later.\n");
      assertEquals(client.all("prompt").find(({ by }) => by === "person").text, SUGGESTION);
    });
  }
}
