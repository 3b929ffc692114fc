/** A queue that is left alone on a real CLI gets through approvals, a usage limit and a crash. */
import { assert, assertEquals, assertMatch } from "@std/assert";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LocalSessions } from "../../lib/client/local/local_sessions.ts";
import { until } from "../support/until.ts";
import { usageLimit } from "./limits.ts";
import { makeRepository } from "./real_cli.ts";
import { prepared } from "./scenarios/session.ts";

const SOON_SECONDS = 4;
const soon = () => Math.floor(Date.now() / 1000) + SOON_SECONDS;

/** OpenCode, and Claude Code on a subscription, wait by themselves. The others give the turn up. */
const limitOf = (name) => () => {
  const waits = { "retry-after": `${SOON_SECONDS}` };
  if (name === "opencode") return { status: 429, error: "Rate limit reached", headers: waits };
  const limit = usageLimit(name, soon());
  return { ...limit, headers: { ...limit.headers, "x-should-retry": "false" } };
};

/** Claude Code takes a minute to go on, so the short form has only the quick one. */
const CASES = Deno.env.has("SHORT_AGENT_TESTS")
  ? [["codex"]]
  : [["codex"], ["opencode"], ["claude"], ["claude", "on a subscription "]];

for (const [name, account = ""] of CASES) {
  Deno.test(`${name} ${account}works through a queue overnight`, async (t) => {
    await using cli = await prepared(name);
    if (account) {
      delete cli.box.env.ANTHROPIC_API_KEY;
      cli.box.env.CLAUDE_CODE_OAUTH_TOKEN = "dummy-token-for-the-mock-model-only";
    }
    const { box, cwd, model, features, options } = cli;
    writeFileSync(join(cwd, "note.sh"), 'echo "$1" >> done.txt\n');
    makeRepository(cwd);
    const run = async (...args) => {
      const { code, stdout, stderr } = await box.run(args, options);
      assertEquals(code, 0, stderr);
      return stdout;
    };
    const turnsOf = async () => await (await new LocalSessions(box.dataDir).open(name)).turns();
    const note = (number) => ({ calls: [features.shell(`sh note.sh ${number}`)] });
    const done = (number) => ({ text: `Task ${number} is done.` });
    const crash = Promise.withResolvers();
    const stall = () => (crash.resolve(), { wait: 120_000 });
    const scripts = [
      [note(1), done(1)],
      [limitOf(name), note(2), done(2)],
      [note(3), done(3)],
      [note(4), stall, done(4)],
      [note(5), done(5)],
    ];

    await t.step("each task is done once, in order, and nobody answers", async () => {
      await run("new", name, "--agent", name, "--detach", "--allow-run", "sh note.sh *");
      await run("inbox", name, "hold");
      const prompts = scripts.map((steps, at) => `Task ${at + 1}: ${model.script(...steps)}`);
      for (const [at, prompt] of prompts.entries()) await run("send", name, prompt, `--id=${at}`);
      const limited = box.spawn(["send", name, prompts[1], "--id=1", "--wait"]);
      await run("inbox", name, "auto");
      await Promise.race([crash.promise, run("wait", name, "--for", "attention")]);
      await box.killHost(name);
      await run("restart", "--all");
      await run("wait", name);

      assertEquals(await limited.exit(), 0, limited.stderr);
      assertEquals(limited.stdout, `${done(2).text}\n`);
      assertEquals(readFileSync(join(cwd, "done.txt"), "utf8"), "1\n2\n3\n4\n5\n");
      const turns = await turnsOf();
      const finished = turns.filter(({ result }) => result === "finished");
      assertEquals(finished.map(({ reply }) => reply), [1, 2, 3, 4, 5].map((n) => done(n).text));
      const answers = turns.flatMap(({ requests }) => requests.map(({ by }) => by));
      assertEquals(answers, Array(5).fill({ kind: "rule", name: "sh note.sh *" }));
    });

    await t.step("recap tells the story", async () => {
      const recap = await run("recap");
      assertEquals(recap.match(/finished: Task/g).length, 5);
      assertMatch(recap, /Task 1: .*\n +finished: Task 1 is done/);
      if (name !== "opencode") assertMatch(recap, /Task 2: .*\n +failed: .*limit/);
      assertMatch(recap, /Task 4: .*\n +(interrupted|failed)/);
      assertMatch(recap, /finished: Task 5 is done/);
      assertMatch(recap, /changed: done\.txt/);
      assertMatch(recap, /rules allowed: run: sh note\.sh 1; /);
      assertMatch(recap, /cost: .*tokens/);
      assert(!recap.includes("waited for"), recap);
    });

    await t.step("a spent budget starts no turn, until a person raises it", async () => {
      await run("answer", name, "--budget", "40k");
      await run("inbox", name, "hold");
      await run("send", name, model.script({ text: "Dear.", inputTokens: 50_000 }));
      await run("send", name, model.script({ text: "Cheap." }));
      await run("inbox", name, "auto");
      await run("wait", name, "--for", "attention");
      assertMatch(await run("ls"), /budget of 40k is spent/);
      assertEquals((await turnsOf()).at(-1).reply, "Dear.");
      await run("answer", name, "--budget", "1M");
      await until(async () => (await turnsOf()).at(-1).reply === "Cheap.");
    });
  });
}
