/** Scenarios that start the CLI in a way of their own. */
import { assert, assertEquals, assertMatch } from "@std/assert";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { until } from "../../support/until.ts";
import { replyTo } from "../mock_model.ts";
import { processesIn } from "../real_cli.ts";
import { allowAll, finishes, nextWorks, start } from "./play.ts";
import { probeServer, startSession } from "./session.ts";

export const LAUNCHES = [
  {
    name: "Vim keys, a status line of the user's, no title",
    needs: "settings",
    async run(cli) {
      await startSession(cli, cli.features.settings(cli));
      const slow = { wait: 4000, text: "First.", calls: [cli.features.shell("touch made")] };
      const turn = start(cli, slow, { wait: 4000, text: "Second." });
      await allowAll(cli, turn);
      await finishes(cli, turn, "First.", "Second.");
      const stalled = cli.client.prompt("mock-stall now");
      await cli.client.until("the model's request", () => cli.asked().includes("mock-stall"));
      cli.client.ask({ type: "cancel", turn: stalled });
      assertEquals((await cli.client.first("end", stalled)).result, "cancelled");
      await nextWorks(cli);
      await finishes(cli, cli.client.prompt("did\n\nmock-say it"), replyTo("it"));
    },
  },
  {
    name: "An MCP server is slow to start",
    async run(cli) {
      await startSession(cli, [], [probeServer(cli, { DELAY_MS: "12000" })]);
      await nextWorks(cli);
    },
  },
  {
    name: "A restart repeats no prompt, and says if the conversation is gone",
    async run(cli) {
      const { box, name, model } = cli;
      const args = cli.features.firstPrompt?.("mock-say launch") ?? [];
      cli.client = await cli.serve("--", ...args);
      // Kimi Code takes no first prompt as an argument.
      if (args.length === 0) cli.client.prompt("mock-say launch");
      await cli.client.until("the first prompt's turn", () => cli.asked().includes("launch"));
      await cli.client.idle();
      await nextWorks(cli);
      await cli.crash();

      const asked = model.requests.length;
      cli.client = await cli.serve("--", ...args);
      await nextWorks(cli);
      assertEquals(model.requests.length, asked + 1);
      assert(model.requests.at(-1).conversation.some(({ text }) => text === replyTo("launch")));
      assertEquals(cli.client.status.notice, undefined);
      await cli.crash();

      // The CLI outlives its host for a moment, and may still be saving.
      const left = () => processesIn(box.dir);
      await until(() => left().length === 0, () => `the end of ${left().join("\n")}`);
      rmSync(join(cli.home, cli.features.transcripts), { recursive: true });
      cli.client = await cli.serve("--", ...args);
      const notice = await cli.client.until("a notice", () => cli.client.status?.notice);
      assertMatch(notice, /did not find the conversation \S+, so messages are held/);
      const held = start(cli, { text: "Held." });
      await cli.client.until("attention", () => cli.client.status.state === "attention");
      assertMatch(await box.ok("inbox", name), /hold|held/);
      assertEquals(model.requests.length, asked + 1);
      await box.ok("inbox", name, "auto");
      await finishes(cli, held, "Held.");
      assertEquals(model.requests.length, asked + 2);
    },
  },
];
