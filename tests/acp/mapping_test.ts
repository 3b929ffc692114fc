import { assert, assertEquals, assertThrows } from "@std/assert";
import * as fc from "fast-check";
import { fenced, promptText } from "../../lib/acp/content.ts";
import { questionOf, toolCallOf } from "../../lib/acp/tool_calls.ts";
import { Transcript } from "../../lib/acp/transcript.ts";
import { text, textOf } from "./client.ts";
import { describeApproval } from "../../lib/agent/requests/approval_text.ts";
import { BUILT_IN } from "../../lib/agent/clis/built_in.ts";
import { detailsOf } from "../../lib/agent/evidence/tool_details.ts";
import { checkMessage } from "./schema.ts";

const SEEDED = { seed: 6, numRuns: 200 };

const notification = (update) =>
  JSON.parse(JSON.stringify({
    jsonrpc: "2.0",
    method: "session/update",
    params: { sessionId: "s", update },
  }));

Deno.test("the schema check refuses a wrong value, a stray field and an unknown method", () => {
  const answer = (result) => () =>
    checkMessage({ jsonrpc: "2.0", id: 1, result }, "session/prompt");
  answer({ stopReason: "end_turn" })();
  assertThrows(answer({ stopReason: "done" }), Error, "not a PromptResponse");
  assertThrows(answer({ stopReason: "end_turn", reply: "" }), Error, 'no field "reply"');
  assertThrows(() => checkMessage(notification({ sessionUpdate: "agent_message_chunk" })));
  assertThrows(() => checkMessage({ jsonrpc: "2.0", method: "x", params: {} }), Error, "no method");
});

Deno.test("blocks keep their order and their spacing, and never run together", () => {
  const link = (uri) => ({ type: "resource_link", name: "n", uri });
  const cases = [
    [[text("one"), text("two")], "one\ntwo"],
    [[text("one "), text("two")], "one two"],
    [[text("see"), link("file:///a%20b.ts#L3:9"), link("zed:///x")], "see /a b.ts#L3:9 zed:///x"],
    [[link("file://elsewhere/a"), link("not a URI")], "file://elsewhere/a not a URI"],
  ];
  for (const [blocks, expected] of cases) assertEquals(promptText(blocks), expected);
});

Deno.test("no embedded text can close its own code block", async () => {
  const texts = fc.string({ unit: fc.constantFrom("`", "```", "\n", "a") });
  await fc.assert(
    fc.property(texts, (body) => {
      const [fence, ...rest] = fenced(body).split("\n");
      assertEquals([rest.pop(), rest.join("\n")], [fence, body.replace(/\n$/, "")]);
      assert(fence.length >= 3 && !body.includes(fence));
    }),
    SEEDED,
  );
});

/** The events of turn `n`, whose reply is `pieces`. */
function turnEvents({ pieces, source }, n) {
  const turn = `${n}`;
  return [
    { type: "prompt", turn, text: `prompt ${n}`, by: "person" },
    { type: "turn", turn, state: "working" },
    ...pieces.map((text) => ({ type: "text", turn, text, source })),
    { type: "end", turn, result: "finished", reply: pieces.join(""), source },
  ].map((event) => ({ ...event, from: { kind: "self" } }));
}

Deno.test("however turns interleave, each reply is sent once, under its own prompt", async () => {
  const turn = fc.record({
    pieces: fc.array(fc.string({ minLength: 1 })),
    source: fc.constantFrom("exact", "screen"),
  });
  const property = (turns, dice, streamScreen) => {
    const transcript = new Transcript(streamScreen);
    const queues = turns.map(turnEvents);
    const events = [...dice.flatMap((die) => queues[die % turns.length].splice(0, 1))];
    const replies = {};
    let heading;
    for (const event of [...events, ...queues.flat()]) {
      for (const update of transcript.updatesFor(event)) {
        checkMessage(notification(update));
        if (update.sessionUpdate === "user_message_chunk") heading = update.content.text;
        replies[heading] = (replies[heading] ?? "") + textOf([update]);
      }
    }
    assertEquals(
      replies,
      Object.fromEntries(turns.map(({ pieces }, n) => [`prompt ${n}`, pieces.join("")])),
    );
  };
  const turns = fc.array(turn, { minLength: 1, maxLength: 4 });
  await fc.assert(fc.property(turns, fc.array(fc.nat()), fc.boolean(), property), SEEDED);
});

Deno.test("a screen that is redrawn under streamed text is sent again, marked", () => {
  const transcript = new Transcript(true);
  const events = turnEvents({ pieces: ["draft"], source: "screen" }, 1);
  events.at(-1).reply = "final";
  const [, streamed, whole] = events.flatMap((event) => transcript.updatesFor(event));
  assertEquals([whole.content.text.trim(), whole._meta.relaykit.replaces], ["final", true]);
  assert(streamed.messageId !== whole.messageId);
});

Deno.test("a tool's kind is never guessed, and any input makes a valid call", async () => {
  const call = (name, input) => {
    const shape = BUILT_IN.get("claude").tools[name];
    const details = shape && detailsOf(shape, input, "/project");
    return toolCallOf({ id: "1", status: "started", name, input, ...details });
  };
  assertEquals(call("mcp__db__read", {}).kind, "other");
  assertEquals(call("Read", { file_path: "/a" }).locations, [{ path: "/a", line: 1 }]);
  assertEquals(call("Read", { file_path: "a", offset: 7 }).locations, [{
    path: "/project/a",
    line: 7,
  }]);
  assertEquals(call("Read", { file_path: "/project/a" }).title, "Read a");
  assertEquals(call("Bash", { command: "😀".repeat(500) }).title.isWellFormed(), true);
  const valid = (input) =>
    checkMessage(notification({ sessionUpdate: "tool_call", ...call("Bash", input) }));
  await fc.assert(fc.property(fc.jsonValue(), valid), SEEDED);
});

Deno.test("an edit has the line of the text that it replaces, and none if that is not there", () => {
  const file_path = Deno.makeTempFileSync();
  const lineOf = (old_string) =>
    detailsOf(BUILT_IN.get("claude").tools.Edit, { file_path, old_string, new_string: "" }, "/")
      .line;
  for (const end of ["\n", "\r\n"]) {
    Deno.writeTextFileSync(file_path, ["one", "two", "three", "four"].join(end));
    assertEquals(lineOf("one"), 1);
    assertEquals(lineOf("ree\nfour"), 3);
    assertEquals(lineOf("five"), undefined);
  }
  Deno.removeSync(file_path);
  assertEquals(lineOf("one"), undefined);
});

Deno.test("an option that says neither yes nor no is offered neither as a way to deny nor as once", () => {
  const options = [{ id: "1", label: "Update now", kind: "other" }];
  const question = questionOf({ request: "r", question: "?", text: "?", options });
  assertEquals(question.options, [{ optionId: "1", name: "Update now", kind: "allow_always" }]);
});

Deno.test("an edit's permission request has its diff, and in words only what that does not show", () => {
  const screen = "Edit file\n1  context\n2 -old\n2 +new\nThis is outside the project.\nGo on?";
  const wordsBelowDiff = (more) => {
    const input = { file_path: "/a/file", old_string: "old", new_string: "new", ...more };
    const details = detailsOf(BUILT_IN.get("claude").tools.Edit, input, "/a");
    const call = { id: "c", name: "Edit", status: "started", input, ...details };
    const dialog = { ...describeApproval({ text: screen }, call), source: "exact", options: [] };
    const [diff, words] = questionOf(dialog, call).toolCall.content;
    assertEquals(diff.newText, input.new_string);
    return words.content.text;
  };
  const rest = "This is outside the project.";
  assertEquals(wordsBelowDiff({ replace_all: false }), fenced(rest));
  assertEquals(wordsBelowDiff({ replace_all: true }), fenced(`replace_all: true\n${rest}`));
  assertEquals(
    wordsBelowDiff({ new_string: "new\x1b" }),
    fenced(`--- /a/file\n+++ /a/file\n-old\n+new␛\n${rest}`),
  );
});
