/** `Runs` and `Run`, as a program that uses the library has them. */
import { assert, assertEquals, assertMatch, assertRejects } from "@std/assert";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { isWithinBudget, uncounted } from "../../lib/flows/file/budget.ts";
import { openRuns } from "../../lib/flows/open.ts";
import { activeRuns } from "../../lib/store/run_cards.ts";
import { openQuestions } from "../../lib/store/questions.ts";
import { isAlive, textOf, until } from "../support/until.ts";
import { project } from "./project.ts";
import { command, human } from "./runs.ts";

const stepIn = ({ steps }, id) => steps.find((step) => step.id === id);
const asks = (run) => until(() => run.reported.some(({ type }) => type === "question"));
const attendant = { report() {} };

Deno.test("a status names items, tells a recorded failure, and keeps every attempt", async () => {
  using p = await project();
  const status = await p.run("r", [
    command("each", "true", { forEach: ["api", { name: "web" }] }),
    command("red", "exit 3", { onNonZero: "record" }),
    command("flaky", 'echo "take $FLOWS_ATTEMPT"; [ "$FLOWS_ATTEMPT" = 2 ]', { maxIterations: 2 }),
    command("short", "echo all green", { verification: { output_contains: "green" } }),
    command("lacking", "echo red", { verification: { output_contains: "green" } }),
  ]);
  assertEquals(stepIn(status, "each.1").item, "api");
  assertEquals(stepIn(status, "each.2").item, '{"name":"web"}');
  assertEquals(stepIn(status, "red").exit_code, 3);
  assertEquals(stepIn(status, "flaky").history.map(({ reason }) => reason), [
    "exited with 1",
    undefined,
  ]);
  assertEquals((await status.run.step("flaky")).attempts.map(({ text }) => text), [
    "take 1\n",
    "take 2\n",
  ]);
  assertEquals(stepIn(status, "short").status, "succeeded");
  assertEquals(stepIn(status, "lacking").reason, 'the output does not contain "green"');
});

Deno.test("a journal and a command's output are followed as they grow", async () => {
  using p = await project();
  const script = 'echo "out $FLOWS_ATTEMPT"; printf "\\351" >&2; [ "$FLOWS_ATTEMPT" = 2 ] && ' +
    "until [ -e go ]; do sleep 0.02; done";
  const run = await p.start("r", [command("work", script, { maxIterations: 2 })]);
  const events = Array.fromAsync(run.events({ follow: true }), ({ entry }) => entry.seq);
  const seen = { stdout: [], stderr: [] };
  for await (const { attempt, stream, bytes } of run.output("work", { follow: true })) {
    seen[stream].push(...bytes);
    if (attempt === 2) p.write("go", "");
  }
  assertMatch(new TextDecoder().decode(Uint8Array.from(seen.stdout)), /out 2\n$/);
  assertEquals(seen.stderr.at(-1), 0o351);
  assertEquals((await run.wait()).status, "succeeded");
  assertEquals(await events, [1, 2, 3, 4, 5, 6]);
});

Deno.test("a cancel ends every process and question, says who, and can be resumed", async () => {
  using p = await project();
  const pid = (name) => textOf(join(p.dir, name)).trim();
  const run = await p.start("r", [
    command("server", "sleep 600 >/dev/null 2>&1 & echo $! >../background"),
    command("work", '[ "$FLOWS_ATTEMPT" = 2 ] || { echo $$ >../busy; sleep 600; }', {
      dependsOn: ["server"],
    }),
    human("ask"),
  ], { answer: null });
  await Promise.all([asks(run), until(() => pid("busy"))]);
  assertEquals(activeRuns(p.dataDir).map(({ state }) => state), ["running"]);

  const other = await openRuns({ dataDir: p.dataDir, from: { kind: "person" } });
  const cancelled = await (await other.open("r")).cancel();
  assertEquals(cancelled.status, "cancelled");
  assertEquals(cancelled.cancelled_by, "a person");
  assertEquals([pid("background"), pid("busy")].filter(isAlive), []);
  assertEquals(openQuestions(p.dataDir), []);
  assertEquals(activeRuns(p.dataDir), []);
  assertEquals((await run.wait()).status, "cancelled");

  await run.resume({ attendant });
  await until(() => openQuestions(p.dataDir).length > 0);
  await run.answer("ask", { option: "yes" });
  const late = await assertRejects(() => run.answer("ask", { option: "no" }));
  assertEquals(late.code, "already-answered");
  assertMatch(late.message, /"yes" by a script/);
  assertEquals((await run.wait()).status, "succeeded");
  assertEquals((await run.cancel()).status, "succeeded");
});

Deno.test("a run that is not interactive fails at a question, which no agent may skip", async () => {
  using p = await project();
  const steps = [human("ask"), command("ship", "touch shipped", { dependsOn: ["ask"] })];
  const status = await p.run("r", steps, { nonInteractive: true });
  assertEquals(status.status, "failed");
  assertMatch(stepIn(status, "ask").reason, /it asks "ask\?".*not interactive.*"when"/);

  const decisions = { ask: "skip" };
  const agents = await openRuns({ dataDir: p.dataDir, from: { kind: "agent", name: "helper" } });
  const refused = await assertRejects(async () =>
    (await agents.open("r")).resume({ decisions, attendant })
  );
  assertEquals(refused.code, "agent-cannot-answer");
  assert(!existsSync(join(p.cwd, "shipped")));
  await status.run.resume({ decisions, attendant });
  assertEquals((await status.run.wait()).status, "succeeded");
});

Deno.test("a budget limits tokens and dollars, and knows what it could not count", () => {
  const spent = { ms: 0, input: 60, output: 50, dollars: 0.11 };
  for (
    const budget of ["$0.10/run", { tokens: 100 }, { maxTokensOut: 49 }, { maxDollars: "0.1" }]
  ) {
    assert(!isWithinBudget(budget, spent), JSON.stringify(budget));
  }
  assert(isWithinBudget({ tokens: 110, maxTokensIn: 60, dollars: 1 }, spent));
  assertEquals(uncounted({ tokens: 1 }, undefined), "tokens");
  assertEquals(uncounted("$1/run", { tokens: 1, unpriced: ["m"] }), "dollars");
  assertEquals(uncounted({ wallclock: "1h" }, undefined), undefined);
});
