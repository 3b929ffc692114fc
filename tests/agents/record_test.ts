/** What each real CLI tells the record of a turn: order, summaries, verdicts, commands and tokens. */
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { RESTARTED_CLIS } from "./clis.ts";
import { usageLimit } from "./limits.ts";
import { allowAll, callsOf, finishes, fresh, lastResult, nextWorks } from "./scenarios/play.ts";
import { openRequest, start, typeAsPerson } from "./scenarios/play.ts";
import { prepared, startSession } from "./scenarios/session.ts";
import { whyNot } from "./scenarios/table.ts";

const COMPACT = { gemini: "/compress", qwen: "/compress" };
const COLOURS = { text: "Which colour?", choices: ["Red", "Green", "Blue"] };

function resolutionOf({ client }, { request }) {
  return client.until(
    "its end",
    () => client.all("resolved").find((one) => one.request === request),
  );
}

function verdictOf({ client }, { request }) {
  return client.until(
    "a verdict",
    () => client.all("verdict").find((one) => one.request === request),
  );
}

/** The counts of the turn's model calls whose input the script has set, the smallest first. */
function tokensOf({ client }, turn) {
  const calls = new Map(client.all("tokens", turn).map((call) => [call.id, call]));
  return [...calls.values()].filter(({ input }) => input > 100)
    .map(({ input, cached, output }) => ({ input, cached, output }))
    .sort((one, other) => one.input - other.input);
}

const CASES = {
  async "words and calls come in the model's order, each with its summary, result and tokens"(cli) {
    const { shell, edit } = cli.features;
    const file = join(cli.cwd, "a.txt");
    writeFileSync(file, "one\nold line\nthree\n");
    const command = "touch made; echo oops >&2; exit 3";
    const edits = edit(file, "old line", "new line").map((call) => ({
      text: "Edit.",
      calls: [call],
    }));
    const running = {
      text: "Run.",
      calls: [shell(command)],
      inputTokens: 1111,
      cachedTokens: 1000,
    };
    const turn = start(cli, running, ...edits, { text: "Done.", inputTokens: 222 });
    await allowAll(cli, turn);
    await finishes(cli, turn, "Run.", ...edits.map(({ text }) => text), "Done.");

    const order = cli.client.events.filter((event) => event.turn === turn)
      .map(({ type, status }) => type === "text" ? "w" : status === "started" ? "c" : "").join("");
    assertEquals(order.replace(/(.)\1+/g, "$1"), `${"wc".repeat(edits.length + 1)}w`);
    assertEquals(cli.client.all("tool", turn)[0].command, command);
    assertEquals(callsOf(cli, turn)[0].status, "failed");
    const [run, change] = cli.client.all("request", turn);
    assertEquals(run.summary, `run: ${command}`);
    assertEquals((await resolutionOf(cli, run)).verdict, "allowed");
    assertEquals(change.summary, "edit: a.txt");
    assertStringIncludes(change.text, "\n-old line\n+new line");
    assertEquals(change.text.match(/new line/g).length, 1);
    assertEquals(tokensOf(cli, turn), [
      { input: 111, cached: 1000, output: 5 },
      { input: 222, cached: 0, output: 5 },
    ]);
    assertMatch(cli.client.all("tokens", turn)[0].model, /^(mock-model|gemini-)/);
  },

  async "a subagent's tokens are counted"(cli) {
    const { subagent, subagentEnd = { text: "Sub done." }, afterSubagent } = cli.features;
    const task = cli.model.script({ wait: 500, ...subagentEnd, inputTokens: 444 });
    const after = afterSubagent.map((text) => ({ text }));
    const turn = start(cli, { calls: [subagent(task)], inputTokens: 333 }, ...after);
    await allowAll(cli, turn);
    await cli.client.until("its tokens", () => tokensOf(cli, turn).length > 1);
    assertEquals(tokensOf(cli, turn).map(({ input }) => input), [333, 444]);
  },

  async "an answer at the terminal has its verdict"(cli) {
    const { client, features } = cli;
    const allowed = start(cli, { calls: [features.shell("touch yes; false")] }, { text: "Ran." });
    const first = await openRequest(cli, allowed);
    client.type("\r");
    assertEquals((await verdictOf(cli, first)).verdict, "allowed");
    await finishes(cli, allowed, "Ran.");

    const denied = start(cli, { calls: [features.shell("touch no")] });
    const second = await openRequest(cli, denied);
    client.type("\x1b");
    if (cli.name === "kilo") {
      await cli.box.screenShows(cli.name, "what to do differently");
      client.type("\r");
    }
    assertEquals((await verdictOf(cli, second)).verdict, "denied");
    await client.first("end", denied);
    assertEquals(callsOf(cli, denied)[0].status, "failed");
    assert(!existsSync(join(cli.cwd, "no")));
  },

  async "a question that the model goes on from at once is logged as answered"(cli) {
    const turn = start(cli, { calls: [cli.features.ask([COLOURS])] }, { text: "Thanks." });
    const request = await openRequest(cli, turn);
    cli.client.ask({ type: "answer", request: request.request, option: "4", text: "teal" });
    const { option, verdict } = await resolutionOf(cli, request);
    assertEquals({ option, verdict }, { option: "4", verdict: "answered" });
    await finishes(cli, turn, "Thanks.");
  },

  async "a person's shell line and command are shown as what they were"(cli) {
    const { client, name } = cli;
    const word = fresh("said");
    const compact = COMPACT[name] ?? "/compact";
    const before = client.all("prompt").length;
    // Claude Code has its model answer a shell line.
    if (name === "claude") cli.model.unprompted({ text: "Seen." });
    for (const [text, kind] of [[`!echo ${word}`, "shell"], [compact, "command"]]) {
      const prompt = await typeAsPerson(cli, text);
      assertEquals({ text: prompt.text, kind: prompt.kind }, { text, kind });
      assertEquals((await client.first("end", prompt.turn)).result, "finished");
      // These two stay in their shell mode.
      if (kind === "shell" && compact === "/compress") client.type("\x1b");
    }
    await nextWorks(cli);
    assertEquals(client.all("prompt").length, before + 3);
  },

  async "a command is sent as one, and waited for"({ box, client, model, name }) {
    const before = model.compactions;
    await box.ok("send", name, "--command", COMPACT[name] ?? "/compact", "--wait");
    assertEquals(client.all("prompt").at(-1).kind, "command");
    await client.until("a compaction", () => model.compactions > before);
  },

  async "a refusal's reason reaches the model before what is queued"(cli) {
    const { box, client, model, name } = cli;
    const refused = start(cli, { calls: [cli.features.shell("touch never")] }, { text: "I see." });
    await openRequest(cli, refused);
    const queued = start(cli, { text: "Queued." });
    const asked = model.requests.length;
    await box.ok("answer", name, "deny", "--text", "Use yarn, café");
    await finishes(cli, queued, "Queued.");
    // A CLI that goes on has first told its model of the refusal.
    const told = cli.features.goesOnAfterDenial ? asked + 1 : asked;
    assertStringIncludes(model.requests[told].json, "Use yarn, café");
    assert(model.requests.length > told + 1);
    const goesOn = name === "claude" || cli.features.goesOnAfterDenial;
    assertEquals(client.all("end", refused)[0].result, goesOn ? "finished" : "cancelled");
    assert(!existsSync(join(cli.cwd, "never")));
  },

  async "a usage limit fails the turn"(cli) {
    const resetsAt = Math.floor(Date.now() / 1000) + 7200;
    const turn = start(cli, ...Array(12).fill(usageLimit(cli.name, resetsAt)));
    const { result, error, limit } = await cli.client.first("end", turn);
    assertEquals(result, "failed");
    assertMatch(error, /limit/);
    assert(limit);
    if (cli.name === "codex") assertEquals(limit.resetAt, resetsAt * 1000);
  },
};

/** The feature that a case needs, where not every CLI has it. */
const NEEDS = [[/subagent/, "subagent"], [/question/, "ask"]];

for (const name of RESTARTED_CLIS) {
  Deno.test(`${name} tells the record what happened`, async (t) => {
    await using cli = await prepared(name);
    await startSession(cli, cli.features.everydayArgs);
    for (const [behaviour, test] of Object.entries(CASES)) {
      if (NEEDS.some(([words, needs]) => words.test(behaviour) && whyNot(name, { needs }))) {
        continue;
      }
      if (!await t.step(behaviour, () => test(cli))) return;
    }
    if (name !== "claude" && name !== "codex") return;
    await t.step("a command that it does not know fails", async () => {
      const { code, stderr } = await cli.box.run([
        "send",
        name,
        "--command",
        "/nosuch x",
        "--wait",
      ]);
      assertEquals(code, 1);
      assertMatch(stderr, /(Unknown|Unrecognized) command:? '?\/nosuch/);
    });
  });

  if (whyNot(name, { needs: "ask" })) continue;
  Deno.test(`${name} asks its questions at 44 columns`, async (t) => {
    await using cli = await prepared(name);
    cli.box.write("cli-home/.claude/commands/fix.md", "Fix $ARGUMENTS");
    await startSession(cli, [], [], { size: { cols: 44, rows: 30 } });
    const multiple = cli.features.multipleChoice === true;
    const ask = { calls: [cli.features.ask([{ ...COLOURS, multiple }])] };
    await t.step("one is answered", async () => {
      const turn = start(cli, ask, { text: "Thanks." });
      const { request, options } = await openRequest(cli, turn);
      assertEquals(options.slice(0, 3).map(({ label }) => label), COLOURS.choices);
      cli.client.ask({ type: "answer", request, option: multiple ? "1,3" : "3" });
      await finishes(cli, turn, "Thanks.");
      assertStringIncludes(lastResult(cli), "Blue");
    });
    await t.step("one is cancelled", async () => {
      const turn = start(cli, ask, { wait: 60_000, text: "Too late." });
      await openRequest(cli, turn);
      cli.client.ask({ type: "cancel", turn });
      assertEquals((await cli.client.first("end", turn)).result, "cancelled");
    });
    if (name !== "claude") return;
    await t.step(
      "a command of the user's prompts the model",
      async () => {
        const sent = cli.model.script({ text: "Fixed." });
        assertEquals(
          await cli.box.ok("send", name, "--command", `/fix ${sent}`, "--wait"),
          "Fixed.\n",
        );
      },
    );
    await t.step("a plan that follows a sentence is shown", async () => {
      const steps = cli.features.plan("# Tidy up\n\n1. Sweep");
      const turn = start(cli, ...steps.slice(0, -1), { ...steps.at(-1), text: "Plan." });
      const { summary, text } = await openRequest(cli, turn);
      assertEquals({ summary, text }, { summary: "plan: Tidy up", text: "# Tidy up\n\n1. Sweep" });
    });
  });
}

Deno.test("opencode, cancelled while it waits to retry, is cancelled", async () => {
  await using cli = await prepared("opencode");
  await startSession(cli);
  const turn = start(cli, {
    status: 429,
    error: "Rate limit reached",
    headers: { "retry-after": "7200" },
  });
  const { resetAt } = await cli.client.until("its wait", () => cli.client.status?.limit);
  assert(resetAt > Date.now() + 3_600_000);
  cli.client.ask({ type: "cancel", turn });
  assertEquals((await cli.client.first("end", turn)).result, "cancelled");
});

Deno.test("claude on a subscription waits at a limit until it is cancelled, and shows no menu", async () => {
  await using cli = await prepared("claude");
  delete cli.box.env.ANTHROPIC_API_KEY;
  cli.box.env.CLAUDE_CODE_OAUTH_TOKEN = "dummy-token-for-the-mock-model-only";
  await startSession(cli);
  const { client } = cli;
  const soon = Math.floor(Date.now() / 1000) + 3600;
  const turn = start(cli, usageLimit("claude", soon));
  assertEquals((await client.first("end", turn)).limit, { resetAt: soon * 1000, waits: true });
  await client.until("its wait", () => client.status.limit?.waits);
  client.ask({ type: "cancel", turn });
  await cli.box.screenShows("claude", "Automatic continue cancelled");
  assertEquals(client.status.limit, undefined);

  const far = soon + 3 * 86_400;
  const { limit } = await client.first("end", start(cli, usageLimit("claude", far)));
  assertEquals(limit, { resetAt: far * 1000 });
  await client.until("relaykit's own wait", () => client.status.state === "limited");
  await cli.box.ok("cancel", "claude");
  await nextWorks(cli);
  assertEquals(client.all("request"), []);
});
