import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { readHistory } from "../../lib/store/turn_log.ts";
import { scripted } from "../agent/scripted.ts";
import { installScripted } from "../fixtures/scripted_tui_profiles.ts";
import { e2e } from "../support/sandbox.ts";

e2e("send --wait prints the reply, and its exit code tells how the turn ended", async (box) => {
  const { says, logged } = await scripted(box, "scripted-exact", [], ["--model", "m 1"]);
  const send = (...args) => box.run(["send", "a", "--wait", ...args]);
  assertEquals(await send("mock-say x", "--id", "one"), {
    code: 0,
    stdout: `${says("x")}\n`,
    stderr: "",
  });
  const again = JSON.parse((await send("mock-say x", "--id", "one", "--json")).stdout);
  assertEquals(again, { turn: "one", result: "finished", reply: says("x"), source: "exact" });
  assertEquals([logged("prompt"), logged("model")], [["mock-say x"], ["m 1"]]);
  assertMatch(await box.ok("ls"), /\bidle\b/);

  const failed = await send("mock-fail now");
  assertEquals([failed.code, failed.stderr], [1, "relaykit: the turn failed: mock refuses now\n"]);
  const died = await send("mock-exit 3");
  assertEquals([died.code, died.stderr], [
    1,
    "relaykit: the turn failed: the agent exited with status 3\n",
  ]);
});

e2e("send --wait ends when its message is dropped, or the session is stopped", async (box) => {
  await scripted(box, "scripted", ["--menu"]);
  const sends = ["dropped", "left"].map((id) =>
    box.spawn(["send", "a", "x", "--wait", "--id", id])
  );
  for (const send of sends) await send.waitFor("needs attention", "stderr");
  await box.ok("inbox", "a", "drop", "dropped");
  assertEquals(await sends[0].exit(), 1);
  assertStringIncludes(sends[0].stderr, "message dropped is dropped");
  await box.ok("stop", "a");
  assertEquals(await sends[1].exit(), 1);
});

e2e("a host that is killed in mid-turn resumes the conversation and wakes it once", async (box) => {
  const { client, serve, log, logged } = await scripted(box, "scripted-exact");
  const send = box.spawn(["send", "a", "mock-stall cut", "--wait", "--id", "cut"]);
  const { id } = await client.first("conversation");
  assertMatch(await box.ok("ls"), /\bworking\b/);
  await box.killHost("a");
  assertEquals(await send.exit(), 1);

  const woken = await serve();
  await woken.until("the wake", () => logged("prompt").length === 2);
  assertMatch(logged("prompt")[1], /^You were restarted[^]*\n\nmock-stall cut$/);
  assertEquals(log().findLast(({ started }) => started).started, id);
  assertEquals(readHistory(box.sessionDir("a")).turns.turn("cut").result, "failed");

  await box.killHost("a");
  await serve();
  await box.ok("send", "a", "mock-say x", "--wait");
  assertEquals(logged("prompt").slice(2), ["mock-say x"]);
});

e2e(
  "an agent that crashes under --restart is resumed, and its crash is not looped",
  async (box) => {
    const { client, logged, says } = await scripted(box, "scripted-exact", [], ["--restart"]);
    const { result, interrupted } = await client.turn("mock-exit 1");
    assertEquals([result, interrupted], ["failed", true]);
    await client.until("the wake's end", () => client.all("end").length === 2);
    assertEquals((await client.turn("mock-say x")).reply, says("x"));
    assertEquals(logged("resumed"), [false, true, true]);
    assertEquals([logged("prompt").length, new Set(logged("started")).size], [3, 1]);
  },
);

e2e("agents lists profiles, their programs, and the fault in a user's file", async (box) => {
  installScripted(box.path(".config"));
  const codex = box.write("bin/codex", "#!/bin/sh\n", 0o755);
  box.write(".config/relaykit/profiles/broken.jsonc", '{\n  "command": [,]\n}');
  box.write(".config/relaykit/profiles/claude.jsonc", '{"command": ["absent"]} // mine');
  box.write(".config/relaykit/profiles/codex.jsonc", `{"env": {"PATH": "${box.path("bin")}"}}`);
  const { code, stdout, stderr } = await box.run(["agents"]);
  assertMatch(stdout, /^claude +exact +not installed \(absent\) +Claude Code$/m);
  assertMatch(stdout, new RegExp(`^codex +exact +${codex} `, "m"));
  assertMatch(stdout, /^scripted +screen /m);
  assertMatch(stderr, /^relaykit: .*broken\.jsonc:2:15: not valid JSONC: unexpected ,\n$/);
  assertEquals(code, 1);
});

e2e("a wrong profile, pattern or session is one line that names the cause", async (box) => {
  const serve = ["sidechannel", "serve", "--detach"];
  await box.serve("plain", "cat");
  for (
    const [args, code, message] of [
      [[...serve, "--agent", "clod"], 2, /no agent profile "clod"; there are claude, codex/],
      [[...serve, "--prompt-pattern", "(", "--", "cat"], 2, /prompt pattern is not valid/],
      [[...serve, "--prompt-pattern", "x*", "--", "cat"], 2, /matches empty text/],
      [["agents", "explain", "plain"], 1, /has no agent; serve it with --agent/],
    ]
  ) {
    const result = await box.run(args);
    assertMatch(result.stderr, message);
    assertEquals([result.code, result.stderr.split("\n").length], [code, 2]);
  }
});
