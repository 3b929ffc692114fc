import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync } from "node:fs";
import { acpTest, textOf, writeProfile } from "../acp/client.ts";
import { SCRIPTED } from "../fixtures/scripted_tui_profiles.ts";

async function session({ start }, ...args) {
  const client = await start("--agent", ...args);
  return { client, id: await client.open() };
}

const sources = (updates) => [...new Set(updates.map(({ _meta }) => _meta.relaykit.source))];
const LINES = Array.from({ length: 30 }, (_, n) => `line ${n + 1}`).join("\n");

acpTest("exact text streams as it comes, and says that it is exact", async (t) => {
  const { client, id } = await session(t, "scripted-exact");
  const { result, updates } = await client.prompt(id, "mock-lines 30");
  assertEquals([textOf(updates), sources(updates)], [LINES, ["exact"]]);
  assert(updates.length > 1);
  const { turn } = updates[0]._meta.relaykit;
  assertEquals(result, { stopReason: "end_turn", _meta: { relaykit: { turn, source: "exact" } } });
});

acpTest("a screen-read reply comes whole, or in lines with --stream-screen", async (t) => {
  for (const flags of [[], ["--stream-screen"]]) {
    const { client, id } = await session(t, "scripted", ...flags);
    const { result, updates } = await client.prompt(id, "mock-lines 30");
    assertEquals([textOf(updates), sources(updates)], [LINES, ["screen"]]);
    assertEquals([updates.length > 1, result._meta.relaykit.source], [flags.length > 0, "screen"]);
  }
});

acpTest("sessions of one connection run at once, each with its own replies", async (t) => {
  const client = await t.start("--agent", "scripted");
  const ids = await Promise.all([client.open(), client.open(), client.open()]);
  await Promise.all(ids.map(async (id, n) => {
    for (const word of [`w${n}`, `w${n}`]) {
      assertEquals(await client.reply(id, `mock-say ${word}`), `The word is ${word}.`);
    }
  }));
  assertEquals((await t.box.json("ls")).map(({ name }) => name), ids.toSorted());
});

acpTest("a second prompt in a running turn is refused, and never typed", async (t) => {
  const { client, id } = await session(t, "scripted-exact");
  const first = client.reply(id, "mock-slow 300");
  assertEquals((await client.prompt(id, "mock-say second")).error.code, -32600);
  assertEquals(await first, "The word is **slow**.");
  assertEquals(t.seen("prompt"), ["mock-slow 300"]);
});

acpTest("an approval has the dialog's options, and its tool call is reported", async (t) => {
  const { client, id } = await session(t, "scripted-exact");
  const allowed = client.prompt(id, "mock-run made");
  const request = await client.permission();
  assertEquals(request.options.map(({ name, kind }) => [name, kind]), [
    ["Yes", "allow_once"],
    ["Yes, and never ask again", "allow_always"],
    ["No", "reject_once"],
  ]);
  assert(!existsSync(t.box.path("made")));
  request.choose("allow_once");
  const { result, updates } = await allowed;
  assertEquals([result.stopReason, existsSync(t.box.path("made"))], ["end_turn", true]);
  assertEquals(textOf(updates), "I will make the file.\n\nThe tool has answered.");
  const [call, done, ...more] = updates.filter(({ toolCallId }) => toolCallId);
  assertEquals([call.title, call.kind, call.rawInput], ["touch made", "execute", {
    command: "touch made",
  }]);
  assertEquals([done.sessionUpdate, done.status, more], ["tool_call_update", "completed", []]);
  assertEquals([done.toolCallId, request.toolCall.toolCallId], [call.toolCallId, call.toolCallId]);
});

acpTest("a denial runs nothing, and the screen alone yields no tool call", async (t) => {
  const { client, id } = await session(t, "scripted");
  const denied = client.prompt(id, "mock-run refused");
  const request = await client.permission();
  assertEquals(request.toolCall.title, "Do you want to proceed?");
  assertStringIncludes(request.toolCall.content[0].content.text, "touch refused");
  request.choose("reject_once");
  const { result, updates } = await denied;
  assertEquals([result.stopReason, result._meta.relaykit.cancelledBy], ["end_turn", "denial"]);
  assertEquals(updates.filter(({ toolCallId }) => toolCallId), []);
  assertEquals([t.seen("chose"), existsSync(t.box.path("refused"))], [["No"], false]);
});

acpTest("a permission request is withdrawn when a person answers first", async (t) => {
  const { client, id } = await session(t, "scripted-exact");
  const person = await t.box.attach(id);
  const turn = client.prompt(id, "mock-twice theirs");
  const first = await client.permission();
  person.type("1");
  await first.withdrawn();
  const second = await client.permission();
  // The editor's late answer must not land in the next dialog.
  first.choose("reject_once");
  second.choose("allow_always");
  assertEquals((await turn).result.stopReason, "end_turn");
  assertEquals(t.seen("chose"), ["Yes", "Yes, and never ask again"]);
  await client.quit();
});

acpTest("an editor that chooses no offered option allows nothing", async (t) => {
  const { client, id } = await session(t, "scripted-exact");
  const cases = [
    [(ask) => ask.answer({ outcome: "selected", optionId: "9" }), /not offered/],
    [(ask) => client.write({ id: ask.id, error: { code: -32601, message: "no UI" } }), /no UI/],
    [(ask) => ask.answer({ outcome: "cancelled" }), /^cancelled$/],
  ];
  for (const [answer, expected] of cases) {
    const turn = client.prompt(id, "mock-run never");
    answer(await client.permission());
    const { result, error } = await turn;
    assertMatch(error?.message ?? result.stopReason, expected);
  }
  assertEquals(await client.reply(id, "mock-say next"), "The word is **next**.");
  assert(!existsSync(t.box.path("never")));
});

acpTest("a start-up dialog is asked with the prompt that waits behind it", async (t) => {
  const { client, id } = await session(t, "scripted", "--", "--menu");
  const dropped = client.prompt(id, "mock-say dropped");
  const first = await client.permission();
  client.cancel(id);
  assertEquals((await dropped).result.stopReason, "cancelled");
  await first.withdrawn();

  const reply = client.reply(id, "mock-say through");
  const request = await client.permission();
  assertEquals(request.toolCall.title, "Which way today?");
  request.choose("Right");
  assertEquals(await reply, "The word is through.");
  assertEquals([t.seen("chose"), t.seen("prompt")], [["Right"], ["mock-say through"]]);
});

acpTest(
  "a CLI that needs a login fails the prompt with the command that finishes it",
  async (t) => {
    writeProfile(t.box, "locked", { ...SCRIPTED, screen: { ...SCRIPTED.screen, login: "dusk" } });
    const { client, id } = await session(t, "locked", "--", "--maze");
    const { error } = await client.prompt(id, "mock-say early");
    assertEquals(error.code, -32000);
    const [, command] = /not signed in; run `relaykit (attach .*)`/.exec(error.message);
    const person = t.box.terminal(command.split(" "), { env: { RELAYKIT_DATA_DIR: "" } });
    await person.waitFor("dusk");
    person.type(" ");
    await person.waitFor("? for help");
    assertEquals(await client.reply(id, "mock-say late"), "The word is late.");
  },
);

acpTest("a prompt behind a screen that no profile knows says so, and waits", async (t) => {
  const { client, id } = await session(t, "scripted", "--", "--maze");
  const reply = client.reply(id, "mock-say patient");
  await client.says(id, `relaykit attach ${id} --mode drive`);
  assertEquals(t.seen("keys"), []);
  (await t.box.attach(id)).type(" ");
  assertMatch(await reply, /\n\nThe word is patient\.$/);
});

acpTest("a cancel at any moment gives one `cancelled`, and a clean next turn", async (t) => {
  const { client, id } = await session(t, "scripted-exact");
  const cancel = () => client.cancel(id);
  const moments = {
    "mock-say starting": cancel,
    "mock-stream on": () => client.says(id, "streamed on 2").then(cancel),
    "mock-run asked": async () => {
      const request = await client.permission();
      cancel();
      await request.withdrawn();
    },
    "mock-stall first": async ({ id: requestId }) => {
      await client.until("the prompt", () => t.seen("prompt").includes("mock-stall first"));
      client.write({ method: "$/cancel_request", params: { requestId } });
    },
  };
  for (const [prompt, interrupt] of Object.entries(moments)) {
    const turn = client.prompt(id, prompt);
    await interrupt(turn);
    assertEquals((await turn).result.stopReason, "cancelled");
    cancel();
    assertEquals(await client.reply(id, "mock-say next"), "The word is **next**.");
    assertEquals(t.seen("prompt").at(-1), "mock-say next");
  }
  assert(!existsSync(t.box.path("asked")));
});

acpTest(
  "an agent that ignores the interrupt is `cancelled`, and says why it is busy",
  async (t) => {
    const script = `trap '' INT; while printf 'ready> '; read -r line; do eval "$line"; done`;
    const client = await t.start("--prompt-pattern", "ready> $", "--", "sh", "-c", script);
    const id = await client.open();
    const turn = client.prompt(id, ": >began; until [ -e free ]; do sleep 0.1; done; echo late");
    await client.until("the turn's start", () => existsSync(t.box.path("began")));
    client.cancel(id);
    const { result, updates } = await turn;
    assertEquals(result.stopReason, "cancelled");
    assertStringIncludes(textOf(updates), "has not stopped yet");
    const { error } = await client.prompt(id, "echo blocked");
    assertMatch(error.message, /has not stopped for the last cancel; run `relaykit attach/);
    t.box.write("free", "");
    assertEquals(await client.reply(id, "echo again"), "again");
    assert(!/late|blocked/.test(textOf(client.updates(id)).replaceAll(t.box.dir, "")));
  },
);

acpTest("a turn that fails for want of a login gets the error that offers one", async (t) => {
  const screen = { ...SCRIPTED.screen, error: "mock refuses \\w+" };
  writeProfile(t.box, "expired", { ...SCRIPTED, screen, signInError: "refuses strangers" });
  const { client, id } = await session(t, "expired");
  assertEquals((await client.prompt(id, "mock-fail today")).error.code, -32603);
  const { error } = await client.prompt(id, "mock-fail strangers");
  assertEquals(error.code, -32000);
  assertMatch(error.message, /not signed in \(.*strangers\); run `relaykit attach /);
});

acpTest("a provider's error, an exit and a killed host each fail one prompt", async (t) => {
  const { client, id } = await session(t, "scripted-exact");
  assertMatch((await client.prompt(id, "mock-fail today")).error.message, /mock refuses today/);
  const { error } = await client.prompt(id, "mock-exit 1");
  assertEquals(error.code, -32603);
  assertMatch(error.message, /^the agent exited with status 1; `relaykit screen /);

  const cut = client.prompt(id, "mock-stream cut");
  await client.says(id, "streamed cut 1");
  await t.box.killHost(id);
  assertMatch((await cut).error.message, /host went away/);
  assertEquals(await client.reply(id, "mock-say back"), "The word is **back**.");
  assertEquals(t.seen("resumed"), [false, true, true]);
  assertEquals(new Set(t.seen("started")).size, 1);
  assertEquals(t.seen("prompt").length, 4);
});

acpTest("an agent that exits and cannot remember is not started again in its place", async (t) => {
  const { client, id } = await session(t, "scripted");
  assertMatch((await client.prompt(id, "mock-exit 3")).error.message, /exited with status 3/);
  assertMatch((await client.prompt(id, "mock-say on")).error.message, /cannot bring .* back/);
  assertEquals(t.seen("started").length, 1);
});
