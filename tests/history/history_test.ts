/** `search` and `recap`, on logs that grow, start anew, are damaged and are pruned. */
import { assert, assertEquals, assertMatch, assertNotMatch } from "@std/assert";
import { LocalSessions } from "../../lib/client/local/local_sessions.ts";
import { costOf } from "../../lib/history/prices.ts";
import { writeOutcome } from "../../lib/store/outcome.ts";
import { writeRecord } from "../../lib/store/record.ts";
import { TurnLog } from "../../lib/store/turn_log.ts";
import { describeCost, isSpent } from "../../lib/turns/cost.ts";
import { e2e } from "../support/sandbox.ts";
import { textOf } from "../support/until.ts";

/** Makes an ended session, or a new conversation in it. Gives a function that logs a turn there. */
function endedSession(box, name, labels) {
  const [dir, id] = [box.sessionDir(name), crypto.randomUUID()];
  Deno.mkdirSync(dir, { recursive: true });
  const record = {
    id,
    name,
    labels,
    epoch: 1,
    cwd: box.dir,
    socket: "",
    step: false,
    startedAt: 0,
  };
  writeRecord(dir, { ...record, command: ["claude"], agent: "claude" });
  writeOutcome(dir, { id, reason: "stopped", code: null, signal: null, endedAt: Date.now() });
  const header = { session: id, agent: { profile: "claude" }, command: [], cwd: box.dir };
  const log = new TurnLog(dir, header, false);
  return (text, reply, ...events) => {
    const turn = crypto.randomUUID();
    log.append({ type: "prompt", turn, text, by: "caller" });
    log.append({ type: "turn", turn, state: "working" });
    for (const event of events) log.append({ turn, ...event });
    log.append({ type: "end", turn, result: "finished", reply, source: "exact" });
    return (late) => log.append({ turn, ...late });
  };
}

const tokens = (model, input, more) => (
  { type: "tokens", id: crypto.randomUUID(), model, input, cached: 0, output: 0, ...more }
);

e2e("search finds any text, in any case or script, as the logs change", async (box) => {
  const sessions = new LocalSessions(box.dataDir);
  const found = async (text) =>
    (await sessions.search(text)).hits.map(({ session, turn, earlier }) =>
      `${session} ${turn}${earlier ? " earlier" : ""}`
    );
  const say = endedSession(box, "a");
  say("Fix the Straße bug", "ΟΔΟΣ, İstanbul, cafe\u0301,\nПРИВЕТ 世界\0 after");
  const call = { type: "tool", id: "1", status: "completed", name: "Bash" };
  say("second", '100% of a_b "OR" it\'s *', { ...call, command: "npm run lint" }, {
    ...{ ...call, id: "2" },
    paths: ["/repo/src/login.ts"],
  });
  for (const text of ["STRASSE", "οδοσ", "istanbul", "CAFÉ, привет", "世", "after"]) {
    assertEquals(await found(text), ["a 1"], text);
  }
  for (const text of ["%", "a_b", '"or" it\'s *', "run LINT", "src/login.ts"]) {
    assertEquals(await found(text), ["a 2"], text);
  }
  for (const text of ["a%b", "bug second", "fix OR second", "st.aße"]) {
    assertEquals(await found(text), [], text);
  }

  for (let more = 3; more <= 6; more++) {
    say(`a needle ${more}`, "");
    assertEquals((await found("needle")).length, more - 2);
    assertEquals(await found(`needle ${more}`), [`a ${more}`]);
  }
  endedSession(box, "a")("needle 1", `${"ß".repeat(200)} haystack ${"x".repeat(200)}`);
  assertEquals(await found("needle 1"), ["a 1"]);
  assertEquals(await found("needle 6"), ["a 6 earlier"]);
  assertMatch(await box.ok("search", "HAYSTACK"), /^a +1 +\S+ \S+ +…ß{29} haystack x{49}…$/m);
  assertEquals((await box.run(["search", "nowhere"])).code, 1);
  assertEquals((await box.run(["search", " "])).code, 2);
});

e2e("the index can be deleted or damaged, and a prune takes a session out of it", async (box) => {
  endedSession(box, "kept")("a shared word", "");
  endedSession(box, "gone")("a shared word", "swordfish");
  const index = box.path("data/cache/turns.db");
  const count = async () => (await box.json("search", "shared")).length;
  assertEquals(await count(), 2);
  Deno.writeTextFileSync(index, "not a database");
  assertEquals(await count(), 2);
  assertEquals(await count(), 2);
  assertEquals(Deno.statSync(index).mode & 0o777, 0o600);
  assertMatch(textOf(index), /swordfish/i);
  await box.ok("prune", "gone");
  assertNotMatch(textOf(index), /swordfish/i);
  assertEquals(await count(), 1);

  box.write("data/sessions/newer/turns.jsonl", '{"version":99}\n');
  const { code, stderr } = await box.run(["search", "shared"]);
  assertEquals(code, 0);
  assertMatch(stderr, /"newer" is left out: .*upgrade relaykit/);
});

e2e("a recap counts each turn's cost once, a worker's with its lead", async (box) => {
  const lead = endedSession(box, "lead", { leadId: "L" });
  const later = lead("plan\x1b[2J", "planned", tokens("told", 1000, { dollars: 2 }));
  endedSession(box, "worker", { parentId: "L" })("work", "", tokens("claude-opus-4-5", 1e6));
  endedSession(box, "other")("idle", "", tokens("unheard-of", 500));
  assertEquals((await box.json("recap")).cost.tokens, 1_001_500);
  later(tokens("told", 1000, { dollars: 1 }));
  const { sessions, cost } = await box.json("recap", "lead");
  assertEquals(sessions.map(({ name }) => name).sort(), ["lead", "worker"]);
  assertEquals(cost, { tokens: 1_002_000, dollars: 8, estimated: true });
  const text = await box.ok("recap");
  assertMatch(text, /plan␛\[2J\n +finished: planned\n/);
  assertMatch(text, /cost: 2000 tokens, \$3\.00; with its workers, 1M tokens, about \$8\.00\n/);
  assertMatch(text, /cost: 500 tokens\n/);
  assertMatch(text, /In all: 3 sessions, 3 turns, 1M tokens, about \$8\.00 without unheard-of/);
  assertEquals((await box.json("recap", "--since", "1ms")).sessions, []);
  assertEquals((await box.run(["recap", "absent"])).code, 1);
});

Deno.test("many requests are priced at the ordinary rate, and a budget knows its units", async () => {
  const usage = { model: "anthropic/claude-sonnet-4-5", input: 2e6, cached: 1e6, output: 1e6 };
  const cost = await costOf([usage]);
  assertEquals(describeCost(cost), "4M tokens, about $21.30");
  for (const budget of ["$21", "4M", "500k", "12"]) assert(isSpent(budget, cost), budget);
  for (const budget of ["$21.50", "4.1m", "4000001"]) assert(!isSpent(budget, cost), budget);
});
