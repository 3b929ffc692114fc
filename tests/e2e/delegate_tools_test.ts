/** The tools of `relaykit mcp`, as a model uses them. */
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync } from "node:fs";
import { git } from "../../lib/git/git.ts";
import { writeProfile } from "../acp/client.ts";
import { SCRIPTED } from "../fixtures/scripted_tui_profiles.ts";
import { McpClient, teamTest } from "../mcp/client.ts";
import { until } from "../support/until.ts";

const job = (message, more = {}) => ({ agent: "exact", message, ...more });
const asksApproval = ({ request }) => request;

teamTest("handoff", async ({ box, lead, row, reaches, log, step }) => {
  const mcp = await lead();
  assertEquals(mcp.serverInfo.name, "relaykit");

  await step("gives the exact reply, and ends the worker", async () => {
    const texts = await mcp.texts("handoff", job("mock-say exact", { model: "small" }));
    assertEquals(texts, ["The word is **exact**."]);
    const worker = await row("lead.exact-1");
    assertEquals(worker.state, "ended");
    assertEquals(worker.labels.parent, "lead");
    assertEquals(log().findLast(({ started }) => started).model, "small");
    const events = (await box.ok("log", "lead.exact-1", "--json")).trim().split("\n");
    const prompt = events.map((line) => JSON.parse(line)).find(({ type }) => type === "prompt");
    assertEquals(prompt.from, { kind: "agent", name: "lead" });
  });

  await step("says when a reply was read from the screen", async () => {
    const [reply, note] = await mcp.texts("handoff", { agent: "screen", message: "mock-say a" });
    assertEquals(reply, "The word is a.");
    assertStringIncludes(note, "read from a screen");
  });

  await step("waits for a person to answer an approval, which an agent cannot", async () => {
    const reply = mcp.call("handoff", job("mock-run made"));
    await reaches("lead.exact-2", "ask", asksApproval);
    const names = (await box.ok("ls")).split("\n").slice(1, 3).map((line) => line.split("  ")[0]);
    assertEquals(names, ["lead", "└ lead.exact-2"]);
    const top = box.terminal(["top"]);
    await top.until(
      () => /lead .*\n.! └ exact-2 +needs attention/.test(top.text),
      "the worker in top",
    );
    assertStringIncludes(await mcp.call("list_workers"), "lead.exact-2 (exact) waits for the user");
    const env = { RELAYKIT_SESSION: "lead" };
    const byAgent = await box.run(["answer", "lead.exact-2", "allow"], { env });
    assertEquals(byAgent.code, 1);
    assertStringIncludes(byAgent.stderr, "an agent cannot answer");
    assert(!existsSync(box.path("made")));
    await box.ok("answer", "lead.exact-2", "allow");
    assertStringIncludes(await reply, "The tool has answered.");
    assert(existsSync(box.path("made")));
  });

  await step("fails with the cause", async () => {
    assertMatch(await mcp.refusal("handoff", job("mock-fail it")), /has failed: .*mock refuses it/);
    assertMatch(await mcp.refusal("handoff", job("mock-exit 3")), /exited.* 3/);
    const late = await mcp.refusal("handoff", job("mock-stall long", { timeout: 1 }));
    assertStringIncludes(late, "not done in 1 s. Give a longer timeout");
    assertEquals((await box.json("ls")).filter(({ state }) => state !== "ended").length, 1);
  });

  await step("refuses bad input, and starts nothing", async () => {
    const before = (await box.json("ls")).length;
    for (
      const [input, expected] of [
        [{ agent: "claude", message: "hi" }, "those here are: exact, screen"],
        [{ agent: "../exact", message: "hi" }, "no installed agent"],
        [job(" \n"), "the message is empty"],
        [job("x".repeat(2 << 20)), "may have 1 MiB"],
        [job("hi", { model: "--yolo" }), "not the name of a model"],
        [job("hi", { timeout: 1e9 }), "timeout"],
        [job("hi", { cwd: "/" }), "cwd"],
        [job("hi", { worktree: true }), "Git"],
      ]
    ) assertStringIncludes(await mcp.refusal("handoff", input), expected);
    assertEquals((await box.json("ls")).length, before);
  });

  await step("works in a worktree of its own, which is kept", async () => {
    await git(box.dir, ["init", "--quiet"]);
    const who = ["-c", "user.name=a", "-c", "user.email=a@example.com"];
    await git(box.dir, [...who, "commit", "--quiet", "--allow-empty", "-m", "start"]);
    box.write(".git/info/exclude", "*");
    const [, note] = await mcp.texts("handoff", job("mock-say tree", { worktree: true }));
    const { cwd } = log().findLast(({ started }) => started);
    assert(cwd !== box.dir && existsSync(cwd));
    assertStringIncludes(note, `Its worktree is ${cwd}, on the branch relaykit/`);

    const { name } = (await box.json("ls")).find((row) => row.cwd === cwd);
    await git(cwd, [...who, "commit", "--quiet", "--allow-empty", "-m", "work"]);
    assertStringIncludes(
      (await box.run(["prune", name])).stderr,
      "1 commit that no other branch has",
    );
    await box.ok("land", name);
    assert(!existsSync(cwd));
  });
});

teamTest("a long handoff reports progress, and a huge reply is read in parts", async (team) => {
  const mcp = await team.lead();
  const _meta = { progressToken: "p" };
  await mcp.request("tools/call", { name: "handoff", arguments: job("mock-slow 5500"), _meta });
  const progress = mcp.messages.find(({ method }) => method === "notifications/progress");
  assertEquals(progress.params.progressToken, "p");

  const word = "w".repeat(20_000);
  let [reply, note] = await mcp.texts("handoff", job(`mock-say ${word}`));
  let parts = 1;
  for (let text; note; parts++) {
    [text, note] = await mcp.texts("read_worker", JSON.parse(/\{.*\}/.exec(note)[0]));
    reply += text;
  }
  assertEquals(parts, 3);
  assertEquals(reply, `The word is **${word}**.`);
});

teamTest("assign", async ({ box, lead, prompts, reaches, row, step }) => {
  const mcp = await lead();
  const results = (word) =>
    prompts().filter((text) => text.startsWith("Your worker") && text.includes(word));

  await step("runs two at once, and each result comes through the inbox", async () => {
    await Promise.all(["a", "b"].map((file) => mcp.call("assign", job(`mock-run ${file}`))));
    for (const n of [1, 2]) await reaches(`lead.exact-${n}`, "ask", asksApproval);
    await box.ok("answer", "lead.exact-2", "allow");
    await box.ok("answer", "lead.exact-1", "deny");
    await until(() => results("lead.exact-").length === 2);
    assertStringIncludes(results("lead.exact-2")[0], "The tool has answered.");
    assertStringIncludes(results("lead.exact-1")[0], "the user refused");
  });

  await step("a result that is waited for does not come as a message too", async () => {
    await box.ok("inbox", "lead", "hold");
    await mcp.call("send_message", { to: "lead.exact-1", message: "mock-say waited" });
    assertStringIncludes(await mcp.call("wait_for_workers"), "The word is **waited**.");
    assertStringIncludes(await mcp.call("wait_for_workers"), "nothing to wait for");
    assertEquals((await row("lead")).inbox.pending, 0);
    const again = await mcp.call("read_worker", { worker: "lead.exact-1" });
    assertEquals(again, "The word is **waited**.");
  });

  await step("a wait ends with the first result, or at its timeout", async () => {
    await mcp.call("send_message", { to: "lead.exact-1", message: "mock-stall long" });
    await mcp.call("send_message", { to: "lead.exact-1", message: "mock-say queued" });
    await mcp.call("send_message", { to: "lead.exact-2", message: "mock-say first" });
    const [first, other] = await mcp.texts("wait_for_workers", { any: true });
    assertStringIncludes(first, "**first**");
    assertStringIncludes(other, "lead.exact-1 has not finished");
    assertStringIncludes(await mcp.call("wait_for_workers", { timeout: 0.2 }), "has not finished");
  });

  await step("what the lead cancels or stops gives no result", async () => {
    await mcp.call("cancel_worker", { worker: "lead.exact-1" });
    assertStringIncludes(await mcp.call("wait_for_workers"), "nothing to wait for");
    assert(!prompts().includes("mock-say queued"));
    await mcp.call("send_message", { to: "lead.exact-1", message: "mock-stall again" });
    await mcp.call("stop_worker", { worker: "lead.exact-1" });
    assertEquals((await row("lead.exact-1")).state, "ended");
    assertEquals((await row("lead")).inbox.pending, 0);
    const late = await mcp.refusal("send_message", { to: "lead.exact-1", message: "hi" });
    assertStringIncludes(late, "has ended");
  });

  await step("a worker that is killed is reported", async () => {
    await box.ok("inbox", "lead", "auto");
    await mcp.call("send_message", { to: "lead.exact-2", message: "mock-stall last" });
    await until(() => prompts().includes("mock-stall last"));
    await box.killHost("lead.exact-2");
    await until(() => results("its host went away").length === 1);
    assertEquals(results("").length, 3);
  });
});

teamTest("an agent reaches only its own tree", async ({ box, lead, serverOf, prompts, step }) => {
  const top = await lead();
  await box.serve("other", [], ["--agent", "exact"]);
  await top.call("assign", job("mock-stall one"));
  const middle = await serverOf("lead.exact-1");
  await middle.call("assign", job("mock-stall two"));
  const bottom = await serverOf("lead.exact-1.exact-1");

  await step("no tool takes a stranger", async () => {
    const message = { to: "other", message: "hi" };
    assertStringIncludes(await top.refusal("send_message", message), "not another agent of your");
    const wait = await top.refusal("wait_for_workers", { workers: ["other"] });
    assertStringIncludes(wait, 'no worker "other"');
    for (const tool of ["read_worker", "cancel_worker", "stop_worker"]) {
      assertStringIncludes(await top.refusal(tool, { worker: "other" }), 'no worker "other"');
    }
  });

  await step("a worker writes to its lead, and cannot wait for it or stop it", async () => {
    await middle.call("send_message", { message: "halfway" });
    await until(() => prompts().includes("A message from the agent lead.exact-1:\n\nhalfway"));
    for (const name of ["lead", "lead.exact-1"]) {
      const refusal = await middle.refusal("wait_for_workers", { workers: [name] });
      assertStringIncludes(refusal, "neither wait would end");
    }
    assertStringIncludes(await middle.refusal("stop_worker", { worker: "lead" }), "not your");
    assertStringIncludes(await top.refusal("send_message", { message: "hi" }), "no lead");
  });

  await step("the tree has a limit of depth, and ends with its lead", async () => {
    assertStringIncludes(await bottom.refusal("handoff", job("hi")), "which is the limit");
    await box.ok("stop", "lead");
    const running = (await box.json("ls")).filter(({ state }) => state !== "ended");
    assertEquals(running.map(({ name }) => name), ["other"]);
  });
});

teamTest("calls that come together do not pass the limit of workers", async ({ box, lead }) => {
  writeProfile(box, "light", { ...SCRIPTED, command: ["sleep", "600"] });
  const mcp = await lead();
  const call = { name: "assign", arguments: { agent: "light", message: "hi" } };
  const all = await Promise.all(Array.from({ length: 10 }, () => mcp.request("tools/call", call)));
  const refused = all.filter(({ isError }) => isError);
  assertEquals(refused.length, 2);
  assertStringIncludes(refused[0].content[0].text, "you have 8 running workers");
});

teamTest("an agent that relaykit does not host can delegate too", async ({ box, row, ends }) => {
  // The shell in which a person ran the CLI must not be taken for the lead, and typed into.
  await box.serve("shell", ["sh"]);
  const mcp = await McpClient.start(box.spawn(["mcp"], { env: { RELAYKIT_SESSION: "shell" } }));
  assertStringIncludes(await mcp.call("assign", job("mock-say alone")), "no inbox");
  assertStringIncludes(await mcp.call("wait_for_workers"), "**alone**");
  assertStringIncludes(await mcp.call("wait_for_workers"), "nothing to wait for");
  assertEquals((await row("mcp.exact-1")).labels.parent, undefined);
  mcp.process.kill();
  await ends("mcp.exact-1");
});
