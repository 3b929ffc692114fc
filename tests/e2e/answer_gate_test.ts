/** Every answer passes the host's gate, and no agent gives one, by option or by keys. */
import { assert, assertEquals, assertMatch, assertRejects } from "@std/assert";
import { existsSync } from "node:fs";
import { LocalSessions } from "../../lib/client/local/local_sessions.ts";
import { Failure } from "../../lib/failure.ts";
import { shellQuote } from "../../lib/terminal/printable.ts";
import { fleetTest } from "../support/fleet.ts";
import { RELAYKIT } from "../support/sandbox.ts";

const relaykit = RELAYKIT.map(shellQuote).join(" ");

async function asking(box) {
  await box.ok("new", "other", "--detach", "--prompt", "mock-run made");
  await box.ok("wait", "other", "--for", "attention");
  return await new LocalSessions(box.dataDir).open("other");
}

fleetTest("an agent cannot answer another, by any way in", async ({ box }) => {
  const other = await asking(box);
  const shell = ["env", "PS1=ready> ", "bash", "--norc"];
  await box.serve("agent", shell, ["--prompt-pattern", "ready> $"]);
  const run = (line) => box.ok("send", "agent", `${line}; echo "exit $?"`, "--wait");
  const ways = [
    `${relaykit} answer other allow`,
    `${relaykit} send other --raw '\\r'`,
    `${relaykit} attach other --mode passthrough`,
  ];
  // Only Linux tells the host who is at the other end, whatever that says of itself.
  if (Deno.build.os === "linux") {
    ways.push(`env -u RELAYKIT_SESSION ${relaykit} send other --raw 1`);
    const socket = (await other.info()).socket;
    await run(`(echo HELLO drive; sleep 0.2; printf 1; sleep 0.2) | socat - UNIX:${socket}`);
  }
  for (const way of ways) {
    assertMatch((await run(way)).replaceAll("\n", ""), /an agent cannot answer.*exit (1|77)$/, way);
  }
  assert(!existsSync(box.path("made")));
  assertEquals((await other.turns())[0].requests[0].verdict, undefined);

  // It may still prompt and cancel another agent, and type into a program that is none.
  await box.serve("plain", "cat");
  assertMatch(await run(`${relaykit} send plain --raw typed`), /exit 0/);
  assertMatch(await run(`${relaykit} cancel other`), /exit 0/);
  assertEquals((await other.turns())[0].endedBy, { kind: "agent", name: "agent" });
});

fleetTest("keys are logged as their sender's, and a late answer hears who won", async ({ box }) => {
  const other = await asking(box);
  const { request } = (await other.info()).request;
  await box.ok("send", "other", "--raw", "1");
  await box.ok("wait", "other");
  const [turn] = await other.turns();
  assertEquals(turn.typedBy, [{ kind: "script" }]);
  assertEquals(turn.requests[0].by, { kind: "script" });
  const late = await assertRejects(() => other.answer(request, "3"), Failure);
  assertEquals(late.code, "already-answered");

  await box.ok("send", "other", "mock-run again");
  await box.ok("wait", "other", "--for", "attention");
  const second = (await other.info()).request.request;
  await other.answer(second, "1", { from: { kind: "person" } });
  const words = 'already answered "Yes" by a person; your answer was not used';
  await assertRejects(() => other.answer(second, "3"), Failure, words);
});
