/** Scenarios about approvals, questions and tool calls. */
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { OFF_SCRIPT } from "../mock_model.ts";
import {
  allowAll,
  callsOf,
  DENIED,
  endAfterDenial,
  finishes,
  fresh,
  lastResult,
  nextWorks,
} from "./play.ts";
import { numbered, openRequest, start } from "./play.ts";

const COLOURS = { text: "Which colour?", choices: ["Red", "Green", "Blue"] };
const SIZES = { text: "Which size?", choices: ["Small", "Large"] };

/** Only the plain yes is `allow_once`, and there is a refusal. */
function checkKinds({ options }) {
  const once = options.filter(({ kind }) => kind === "allow_once").map(({ label }) => label);
  assertEquals(once.length, 1, JSON.stringify(options));
  assertMatch(
    once[0],
    /^(Yes|Allow once|Yes, proceed \(y\)|Yes, allow once|Approve( once)?|Continue \(tab\)|Yes, (and )?manually .*|Allow Run the tool.*)$/,
  );
  assert(options.some(({ kind }) => kind === "reject_once"), JSON.stringify(options));
}

async function refuse(cli, turn, request, end) {
  await cli.client.insist(request, "reject_once");
  const { result, reply, cancelledBy } = await cli.client.first("end", turn);
  assertEquals({ result, reply, cancelledBy }, end);
  assertEquals(callsOf(cli, turn).at(-1).status, "failed");
}

/** Asks `questions`, gives `answers` as `[option, text]`, and returns what the model got. */
async function answered(cli, questions, answers) {
  const forms = cli.features.asksOneAtATime ? questions.map((one) => [one]) : [questions];
  const steps = forms.map((form) => ({ calls: [cli.features.ask(form)] }));
  const turn = start(cli, ...steps, { text: "Thanks." });
  for (const [at, [option, text]] of answers.entries()) {
    const request = await cli.client.until("a question", () => cli.client.all("request", turn)[at]);
    assertStringIncludes(request.text, questions[at].text);
    assertEquals(request.options.slice(0, -2).map(({ label }) => label), questions[at].choices);
    assertEquals(request.options.at(-2).takesText, true);
    cli.client.ask({ type: "answer", request: request.request, option, text });
  }
  await finishes(cli, turn, "Thanks.");
  assertEquals(cli.client.all("request", turn).length, answers.length);
  const results = cli.model.requests.at(-1).conversation.filter(({ role }) => role === "tool");
  return results.slice(-forms.length).map(({ text }) => text).join("\n");
}

export const DIALOGS = [
  {
    name: "A command of 40 lines is shown whole",
    async run(cli) {
      const file = fresh("made");
      // On a busy machine, Gemini loses what it has not read by the time that a command exits.
      const command = numbered(40, (n) => n === 11 ? `touch ${file}` : `echo line ${n}`) +
        (cli.name === "gemini" ? "; sleep 1" : "");
      const turn = start(cli, { calls: [cli.features.shell(command)] }, { text: "Ran." });
      const request = await openRequest(cli, turn);
      assertStringIncludes(request.text, command);
      assertEquals(request.source, "exact");
      checkKinds(request);
      await allowAll(cli, turn);
      await finishes(cli, turn, "Ran.");
      const [{ status, output, kind }] = callsOf(cli, turn);
      assertEquals({ status, kind }, { status: "completed", kind: "execute" });
      assertStringIncludes(output, "line 40");
    },
  },
  {
    name: "A write of 120 lines is shown whole, and refused",
    async run(cli) {
      const file = join(cli.cwd, `${fresh("big")}.txt`);
      const content = numbered(120, (n) => `line ${n}`);
      const turn = start(cli, { calls: [cli.features.write(file, content)] });
      const request = await openRequest(cli, turn);
      assertStringIncludes(request.text.replace(/^\+/gm, ""), content);
      checkKinds(request);
      await refuse(cli, turn, request, endAfterDenial(cli, OFF_SCRIPT));
      await nextWorks(cli);
      assert(!existsSync(file));
    },
  },
  {
    name: "Two calls at once are each shown as themselves",
    async run(cli) {
      const files = [fresh("one"), fresh("two")];
      const calls = files.map((file) => cli.features.shell(`touch ${file}`));
      const turn = start(cli, { calls }, { text: "Both." });
      for (let left = [...files]; left.length > 0;) {
        const request = await openRequest(cli, turn);
        const named = left.filter((file) => request.text.includes(file));
        assertEquals(named.length, 1, request.text);
        assertEquals(request.source, "exact");
        assert(!existsSync(join(cli.cwd, named[0])));
        await cli.client.insist(request, "allow_once");
        left = left.filter((file) => file !== named[0]);
      }
      await finishes(cli, turn, "Both.");
      assertEquals(files.filter((file) => !existsSync(join(cli.cwd, file))), []);
    },
  },
  {
    name: "A plan of 70 steps is shown whole, refused, and approved",
    needs: "plan",
    once: true,
    async run(cli) {
      const plan = numbered(70, (n) => `${n}. Step ${n}`);
      const steps = cli.features.plan(plan);
      const turn = start(cli, ...steps);
      let request = await openRequest(cli, turn);
      while (!/Step \d/.test(request.text)) {
        await cli.client.insist(request, "allow_once");
        request = await openRequest(cli, turn);
      }
      assertStringIncludes(request.text, plan);
      checkKinds(request);
      await refuse(cli, turn, request, DENIED);
      const again = start(cli, steps.at(-1), { text: "Approved." });
      await allowAll(cli, again);
      await finishes(cli, again, "Approved.");
    },
  },
  {
    name: "Two questions are answered by choice",
    needs: "ask",
    async run(cli) {
      const got = await answered(cli, [COLOURS, SIZES], [["2"], ["1"]]);
      assertEquals(got.match(/Red|Green|Blue|Small|Large/g).sort(), ["Green", "Small"]);
    },
  },
  {
    name: "A question is answered in words",
    needs: "ask",
    async run(cli) {
      const words = "/teal, or 1 café-au-lait!";
      assertStringIncludes(await answered(cli, [COLOURS], [["4", words]]), words);
    },
  },
  {
    name: "A question is answered with several choices",
    needs: "multipleChoice",
    async run(cli) {
      const several = { ...COLOURS, multiple: true };
      const choices = /Red|Green|Blue|teal/g;
      assertEquals((await answered(cli, [several], [["1,3"]])).match(choices), ["Red", "Blue"]);
      const got = await answered(cli, [several, SIZES], [["2,4", "teal"], ["2"]]);
      assertEquals(got.match(choices), ["Green", "teal"]);
    },
  },
  {
    name: "A question is refused",
    needs: "ask",
    async run(cli) {
      const turn = start(cli, { calls: [cli.features.ask([COLOURS])] }, { text: "Never mind." });
      await cli.client.insist(await openRequest(cli, turn), "reject_once");
      // Some CLIs end the turn, and some tell the model.
      const { result, reply } = await cli.client.first("end", turn);
      assertEquals(reply, result === "finished" ? "Never mind." : "");
      assert(result !== "failed");
      cli.model.forgetScripts();
      await nextWorks(cli);
    },
  },
  {
    name: "A cancel while a question is open",
    needs: "ask",
    async run(cli) {
      const ask = { calls: [cli.features.ask([COLOURS])] };
      const turn = start(cli, ask, { wait: 60_000, text: "Too late." });
      await openRequest(cli, turn);
      cli.client.ask({ type: "cancel", turn });
      assertEquals((await cli.client.first("end", turn)).result, "cancelled");
      cli.model.forgetScripts();
      await nextWorks(cli);
    },
  },
  {
    name: "An MCP tool is called, with its result",
    async run(cli) {
      const { loadTool, mcpTool } = cli.features;
      const call = ({ tools }) => ({
        calls: [{ name: mcpTool ?? tools.find((name) => name.endsWith("probe_tool")), input: {} }],
      });
      const turn = start(cli, ...loadTool?.(mcpTool) ?? [], call, { text: "Called." });
      await allowAll(cli, turn);
      await finishes(cli, turn, "Called.");
      const { status, output } = callsOf(cli, turn).at(-1);
      assertEquals(status, "completed");
      assertStringIncludes(output, "The probe has its token.");
    },
  },
  {
    name: "An editor's MCP server has a name that is taken, and a secret",
    needs: "ownServer",
    async run(cli) {
      const turn = start(cli, { calls: [cli.features.shell("env | cat")] }, { text: "Listed." });
      await allowAll(cli, turn);
      await finishes(cli, turn, "Listed.");
      assertStringIncludes(lastResult(cli), "HOME=");
      assert(!lastResult(cli).includes(cli.secret));
    },
  },
];
