/**
 * What every kind of `Sessions` must do. `runConformance` starts this file in a process of its own,
 * whose environment says which sessions to open and has the scripted agent's profile.
 */
import { assert, assertEquals, assertMatch, assertRejects } from "@std/assert";
import { existsSync } from "node:fs";
import { Failure, openSessions } from "../../mod.ts";
import { signalHost } from "../../lib/store/lock.ts";
import { until } from "../support/until.ts";

const ssh = Deno.env.get("CONFORMANCE_SSH");
const cwd = Deno.cwd();
const AGENT = { agent: { profile: "scripted-exact" }, cwd };
const EDITOR = { kind: "editor", name: "test" };

function conforms(name, body) {
  Deno.test({ name, sanitizeOps: false, sanitizeResources: false }, async () => {
    await using sessions = await openSessions({ ssh, from: EDITOR });
    await body(sessions);
  });
}

const logged = (session, after) => Array.fromAsync(session.events({ after, until: "now" }));

async function first(items, test) {
  for await (const item of items) if (test(item)) return item;
  throw new Error(`the stream ended before ${test}`);
}

conforms("a session is started, listed, opened and stopped", async (sessions) => {
  const labels = { parent: "lead" };
  const session = await sessions.start({ name: "plain", command: ["cat"], cwd, labels });
  const info = await session.info();
  assertEquals(info.state, "running");
  assertEquals(info.labels, labels);
  assertEquals((await sessions.list()).find(({ name }) => name === "plain").id, session.id);
  assertEquals((await sessions.open("plain")).id, session.id);
  assertEquals(await sessions.find("absent"), undefined);
  await assertRejects(() => sessions.open("absent"), Failure, 'no session "absent"');
  await assertRejects(() => sessions.start({ name: "plain", cwd }), Failure, "is running");
  assertEquals((await sessions.open("../x").catch((error) => error)).kind, "usage");

  const turn = await session.prompt("héllo");
  await until(async () => (await session.screen()).join() === "héllo,héllo");
  await assertRejects(() => turn.ended, Failure, "--agent");
  await session.type("keys\r");
  await until(async () => (await session.screen()).at(-1) === "keys");

  assertEquals(await session.isRunning(), true);
  assertEquals((await session.stop()).reason, "stopped");
  assertEquals(await session.isRunning(), false);
  await session.gone();
  assertEquals((await session.screen())[0], "héllo");
  await assertRejects(() => session.prompt("late"), Failure, "was stopped");
  const later = await sessions.start({ name: "plain", command: ["cat"], cwd });
  await assertRejects(() => session.stop(), Failure, "another session");
  await assertRejects(() => session.isRunning(), Failure, "another session");
  await later.stop();
});

conforms("each prompt gets its own reply, once, and says who sent it", async (sessions) => {
  const session = await sessions.start(AGENT);
  const one = await session.prompt("mock-say one", { id: "job" });
  const two = await session.prompt("mock-say two", { from: { kind: "agent", name: "lead" } });
  assertEquals((await two.ended).reply, "The word is **two**.");
  assertEquals((await one.ended).reply, "The word is **one**.");
  const again = await session.prompt("mock-say one", { id: "job" });
  assert(again.duplicate);
  assertEquals(await again.ended, await one.ended);
  await assertRejects(() => session.prompt("other", { id: "job" }), Failure, "another text");
  await assertRejects(() => session.prompt("x".repeat(9 << 20)), Failure, "1 MiB");

  const prompts = (await logged(session)).filter(({ type }) => type === "prompt");
  assertEquals(prompts.map(({ from }) => from), [EDITOR, { kind: "agent", name: "lead" }]);
  assertEquals((await session.info()).lastSaid, "The word is **two**.");
  assertMatch(JSON.stringify(await session.explain()), /evidence/);
  await session.stop();
});

conforms("a request is answered once, by its id", async (sessions) => {
  const session = await sessions.start(AGENT);
  const turn = await session.prompt("mock-run made");
  const { request, options } = await first(turn.events(), ({ type }) => type === "request");
  assertEquals((await first(session.watch(), (info) => info.request)).request.request, request);
  await assertRejects(() => session.answer("stale", "1"), Failure, "answered or closed");
  await assertRejects(() => session.answer(request, "9"), Failure);
  const answers = await Promise.allSettled(
    [0, 0].map(() => session.answer(request, options[0].id)),
  );
  assertEquals(answers.map(({ status }) => status).sort(), ["fulfilled", "rejected"]);
  assertEquals((await turn.ended).result, "finished");
  assert(existsSync("made"));
  assertEquals((await logged(session)).find(({ type }) => type === "resolved").from, EDITOR);
  await session.stop();
});

conforms(
  "a turn is cancelled in the queue or at work, and says what holds it up",
  async (sessions) => {
    const session = await sessions.start(AGENT);
    await session.inbox({ type: "hold" });
    const held = await session.prompt("mock-say never");
    const obstacle = Promise.withResolvers();
    const waited = held.wait({ onObstacle: obstacle.resolve });
    assertEquals((await obstacle.promise).kind, "hold");
    assertEquals((await session.inbox()).messages.map(({ id }) => id), [held.id]);
    await assertRejects(() => held.wait({ signal: AbortSignal.timeout(20) }), DOMException);
    await held.cancel();
    assertEquals((await waited).result, "cancelled");

    await session.inbox({ type: "auto" });
    const running = await session.prompt("mock-stream on");
    await first(running.events(), ({ type }) => type === "text");
    await session.cancel();
    const { result, from } = await running.ended;
    assertEquals(result, "cancelled");
    assertEquals(from, EDITOR);
    assertEquals((await session.inbox()).messages, []);
    await session.stop();
  },
);

conforms("followers miss and double nothing, across a killed host and a stop", async (sessions) => {
  const session = await sessions.start(AGENT);
  const followed = Array.fromAsync(session.events());
  await (await session.prompt("mock-lines 300")).ended;
  assert(signalHost((await session.info()).dir, "SIGKILL"));
  await first(session.watch(), ({ state }) => state === "interrupted");
  assertEquals(await session.isRunning(), false);
  const queued = await session.prompt("mock-say back");
  assertEquals((await sessions.restart(session.name)).id, session.id);
  assertEquals(await session.isRunning(), true);
  assertEquals((await queued.ended).reply, "The word is **back**.");
  await session.stop();
  await session.gone();

  const all = await logged(session);
  assertEquals(await followed, all);
  assert(all.every(({ seq }, at) => at === 0 || seq > all[at - 1].seq));
  for (const at of [0, all.length >> 1, all.length - 1]) {
    assertEquals(await logged(session, all[at].seq), all.slice(at + 1));
  }
  assertEquals((await logged(session, "last-turn"))[0].text, "mock-say back");
});

conforms("the list is watched as sessions come and change", async (sessions) => {
  const stop = new AbortController();
  const seen = [];
  const watching = (async () => {
    for await (const { name, state } of sessions.watch(stop.signal)) {
      if (name === "watched") seen.push(state);
    }
  })();
  const session = await sessions.start({ name: "watched", command: ["cat"], cwd });
  await until(() => seen.at(-1) === "running");
  await session.stop();
  await until(() => seen.at(-1) === "ended");
  Deno.removeSync((await session.gone().then(() => session.info())).dir, { recursive: true });
  await until(() => seen.at(-1) === "removed");
  stop.abort();
  await watching;
  assertEquals(await sessions.questions(), []);
});
