/** Scenarios about where a turn ends, and what its reply is. */
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { REJECTION } from "../features.ts";
import { replyTo } from "../mock_model.ts";
import { allowAll, finishes, fresh, nextWorks, numbered, openRequest, start } from "./play.ts";

/** Words with which one CLI or another shows work, a dialog, a hint or a sign-in. */
const SCREEN_WORDS = [
  "Working (3s • esc to interrupt)",
  "⠹ Thinking... (esc to cancel, 1s)",
  "Please use /login to sign in to use Copilot",
  "Do you want to proceed?\n❯ 1. Yes\n  2. No",
  `${"─".repeat(30)}\nesc to interrupt`,
];
const HINTS = ["Ask Codex to do anything", "Ask anything...", "Type your message or @path/to/file"];

export const TURNS = [
  {
    name: "Ctrl+Z",
    // Once there is something to undo, Gemini takes the key for that.
    once: true,
    async run(cli) {
      await cli.client.idle();
      cli.client.type("\x1a");
      await nextWorks(cli);
    },
  },
  {
    name: "Thinking, then a reply",
    async run(cli) {
      await finishes(cli, start(cli, { thinking: "Let me see.", text: "Seen." }), "Seen.");
    },
  },
  {
    name: "A subagent that asks for approval",
    needs: "subagentApprovals",
    async run(cli) {
      const { subagent, subagentEnd = { text: "Sub done." }, afterSubagent, shell } = cli.features;
      const file = fresh("sub");
      const command = `${numbered(30, (n) => `echo ${n}`)}\ntouch ${file}`;
      const task = cli.model.script({ wait: 1500, calls: [shell(command)] }, {
        wait: 1500,
        ...subagentEnd,
      });
      const after = afterSubagent.map((text) => ({ text }));
      const turn = start(cli, { text: "Starting.", calls: [subagent(task)] }, ...after);
      assertStringIncludes((await openRequest(cli, turn)).text, command);
      await allowAll(cli, turn);
      await finishes(cli, turn, "Starting.", ...afterSubagent);
      assert(existsSync(join(cli.cwd, file)));
    },
  },
  {
    name: "A cancel while a subagent works",
    needs: "subagent",
    async run(cli) {
      const { subagent, subagentEnd = { text: "Sub done." } } = cli.features;
      const release = Promise.withResolvers();
      const task = cli.model.script({ wait: release.promise, ...subagentEnd });
      const turn = start(cli, { calls: [subagent(task)] }, { text: "Waiting." });
      const isTask = ({ prompt }) => prompt.trim().endsWith(task);
      await cli.client.until("the subagent", () => cli.model.requests.some(isTask));
      if (cli.features.afterSubagent[0] === "Waiting.") await cli.client.first("text", turn);
      cli.client.ask({ type: "cancel", turn });
      assertEquals((await cli.client.first("end", turn)).result, "cancelled");
      cli.model.forgetScripts();
      await nextWorks(cli);
      release.resolve();
    },
  },
  {
    name: "A goal that restarts the model",
    needs: "goal",
    async run(cli) {
      const { set, met, endsAtOnce } = cli.features.goal;
      const meeting = { wait: 500, text: "Working.", calls: [met] };
      const last = endsAtOnce ? [] : ["Met."];
      const turn = start(
        cli,
        { calls: [set] },
        { text: "Set." },
        meeting,
        ...last.map((text) => ({ text })),
      );
      await allowAll(cli, turn);
      await finishes(cli, turn, "Set.", "Working.", ...last);
    },
  },
  {
    name: "Compaction between two steps",
    async run(cli) {
      const before = cli.model.compactions;
      const { harmless, fillContext, afterCompaction = [] } = cli.features;
      const first = {
        text: "First.",
        calls: [fillContext?.(cli) ?? harmless],
        inputTokens: 985_000,
      };
      if (cli.features.subtractsSummarised) cli.model.summarisedTokens = first.inputTokens;
      const later = ["Second.", ...afterCompaction];
      await finishes(
        cli,
        start(cli, first, ...later.map((text) => ({ text }))),
        "First.",
        ...later,
      );
      await cli.client.until("a compaction", () => cli.model.compactions > before);
      await nextWorks(cli);
    },
  },
  {
    name: "A retry after a server's error",
    async run(cli) {
      await finishes(cli, start(cli, { status: 500, error: "busy" }, { text: "Kept." }), "Kept.");
    },
  },
  {
    name: "A stream that is cut",
    async run(cli) {
      const release = Promise.withResolvers();
      const cut = { text: ["Dropped.\n"], cut: release.promise };
      const turn = start(cli, cut, { text: "Kept." });
      // Where text is streamed, the cut waits until it has been passed on.
      if (cli.features.streams) await cli.client.first("text", turn);
      release.resolve();
      if (!cli.features.failsWhenCut) {
        const kept = cli.features.keepsCutText ? [cut.text.join("")] : [];
        const messages = [...kept, "Kept."];
        return await finishes(
          cli,
          turn,
          ...cli.features.joinsRetry ? [messages.join("")] : messages,
        );
      }
      const { result, reply } = await cli.client.first("end", turn);
      assertEquals({ result, reply }, {
        result: "failed",
        reply: cli.features.keepsCutText ? cut.text.join("") : "",
      });
      cli.model.forgetScripts();
    },
  },
  {
    name: "An empty reply",
    async run(cli) {
      const turn = start(cli, ...Array(5).fill({ text: "" }));
      const { result, reply } = await cli.client.first("end", turn);
      assertEquals({ result, reply }, {
        result: cli.features.failsWhenEmpty ? "failed" : "finished",
        reply: "",
      });
      cli.model.forgetScripts();
      await nextWorks(cli);
    },
  },
  {
    name: "A user's hook sends the model on",
    needs: "hooks",
    async run(cli) {
      writeFileSync(join(cli.home, "block"), "");
      const fixing = { text: "Fixing.", calls: [cli.features.harmless] };
      const turn = start(cli, { text: "First." }, fixing, { text: "Last." });
      await finishes(cli, turn, "First.", "Fixing.", "Last.");
    },
  },
  {
    name: "A user's hook rejects the prompt",
    needs: ["hooks", "rejectingHooks"],
    async run(cli) {
      const { result, reply, error } = await cli.client.turn("These words are forbidden");
      assertEquals({ result, reply }, { result: "failed", reply: "" });
      assertMatch(error, new RegExp(`rejected the prompt: .*${REJECTION}`));
      await nextWorks(cli);
    },
  },
  {
    name: "A server is left running",
    async run(cli) {
      const stop = fresh("stop");
      const serve = cli.features.background(`until [ -e ${stop} ]; do sleep 0.2; done`);
      const turn = start(cli, { calls: [serve] }, { text: "Serving." });
      await allowAll(cli, turn);
      await finishes(cli, turn, "Serving.");
      await nextWorks(cli);
      if (cli.features.wakes === true) await wake(cli, stop);
      else writeFileSync(join(cli.cwd, stop), "");
    },
  },
  {
    name: "A background command wakes the agent",
    needs: "wakes",
    async run(cli) {
      const stop = fresh("stop");
      const wait = cli.features.background(`until [ -e ${stop} ]; do sleep 0.2; done`);
      const turn = start(cli, { calls: [wait] }, { text: "Started." });
      await allowAll(cli, turn);
      await finishes(cli, turn, "Started.");
      await wake(cli, stop);
    },
  },
  {
    name: "Prompts and replies that look like the CLI's screen",
    async run(cli) {
      const text = SCREEN_WORDS.slice(0, 3).toReversed().join("\n\n");
      await finishes(cli, start(cli, { text }), text);
      for (const words of [...SCREEN_WORDS, "Some context.\n\nWhat now?"]) {
        await finishes(cli, cli.client.prompt(`mock-say it\n\n${words}`), replyTo("it"));
      }
      for (const hint of HINTS) await finishes(cli, cli.client.prompt(hint), replyTo("it"));
    },
  },
];

/** Ends the background command that waits for the file `stop`, which must start an agent's turn. */
async function wake(cli, stop) {
  const { client, model } = cli;
  const before = client.all("prompt").length;
  model.unprompted({ text: "It has ended." });
  writeFileSync(join(cli.cwd, stop), "");
  const { turn, by } = await client.until("a turn", () => client.all("prompt")[before]);
  assertEquals(by, "agent");
  await finishes(cli, turn, "It has ended.");
}
