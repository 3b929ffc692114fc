import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync } from "node:fs";
import { heldBack, PROFILES, scripted } from "../agent/scripted.ts";
import { e2e } from "../support/sandbox.ts";
import { until } from "../support/until.ts";

for (const profile of PROFILES) {
  e2e(`${profile}: an approval is a request with the dialog's options`, async (box, t) => {
    const { client, logged } = await scripted(box, profile);
    const ask = async (prompt) => {
      const turn = client.prompt(prompt);
      return { turn, request: await client.first("request", turn) };
    };

    await t.step("that a caller can allow", async () => {
      const { turn, request } = await ask("mock-run yes");
      assertEquals([request.kind, request.question], ["approval", "Do you want to proceed?"]);
      assertEquals(request.options, [
        { id: "1", label: "Yes", kind: "allow_once" },
        { id: "2", label: "Yes, and never ask again", kind: "allow_always" },
        { id: "3", label: "No", kind: "reject_once" },
      ]);
      client.ask({ type: "answer", request: request.request, option: "9" });
      assertMatch((await client.first("rejected")).message, /options are 1, 2, 3/);
      client.answer(request, "allow_always");
      assertEquals((await client.first("end", turn)).result, "finished");
      assertEquals(logged("chose"), ["Yes, and never ask again"]);
      assertEquals(client.all("resolved").map(({ option }) => option), ["2"]);
      assert(existsSync(box.path("yes")));
    });
    await t.step("or deny", async () => {
      const { turn, request } = await ask("mock-run no");
      client.answer(request, "reject_once");
      const { result, cancelledBy } = await client.first("end", turn);
      assertEquals([result, cancelledBy, existsSync(box.path("no"))], [
        "cancelled",
        "denial",
        false,
      ]);
    });
    await t.step(
      "a person who answers first wins, even if the next dialog looks alike",
      async () => {
        const { turn, request } = await ask("mock-twice both");
        client.type("1");
        client.answer(request, "reject_once");
        const second = await client.until("the next", () => client.all("request", turn)[1]);
        assertEquals(client.all("rejected").at(-1).id, request.request);
        assertEquals(logged("chose").slice(2), ["Yes"]);
        client.answer(second, "allow_once");
        assertEquals((await client.first("end", turn)).result, "finished");
      },
    );
  });
}

e2e("no byte is written into a numbered dialog until someone chooses", async (box) => {
  const { client, logged, says } = await scripted(box, "scripted-exact");
  await client.first("request", client.prompt("mock-run file"));
  const typed = logged("keys").length;
  const send = box.spawn(["send", "a", "mock-say queued", "--wait"]);
  await send.waitFor("needs attention: run: touch file", "stderr");
  assertStringIncludes(send.stderr, "relaykit attach a --mode drive");
  assertEquals(await heldBack(box), "waits for the turn to end");
  assertEquals(logged("keys").length, typed);
  client.type("1");
  assertEquals([await send.exit(), send.stdout], [0, `${says("queued")}\n`]);
});

e2e(
  "a message is held, and shown as pending, while a person has typed half a line",
  async (box) => {
    const { client, logged } = await scripted(box, "scripted");
    await client.idle();
    const person = await box.attach("a");
    person.type("half");
    await person.waitFor("> half");
    const send = box.spawn(["send", "a", "MSG", "--wait"]);
    await send.waitFor("draft", "stderr");
    assertEquals(await heldBack(box), "waits until the input is sent or cleared");
    assertEquals((await box.json("ls"))[0].inbox.pending, 1);
    person.type("\r");
    assertEquals(await send.exit(), 0);
    assertEquals(logged("prompt"), ["half", "MSG"]);
  },
);

e2e("what a person's own cancel puts back in the box is left there", async (box) => {
  const { client } = await scripted(box, "scripted-exact");
  const turn = client.prompt("mock-stall mine");
  await box.screenShows("a", "esc to interrupt");
  client.type("\x1b");
  assertEquals((await client.first("end", turn)).cancelledBy, "person");
  assertEquals(await heldBack(box), "waits until the input is sent or cleared");
});

e2e("a person's cancel is no failure, though no work was seen before it", async (box) => {
  const { client, logged } = await scripted(box, "scripted-exact", ["--calm"]);
  const turn = client.prompt("mock-stall mine");
  await until(() => logged("prompt").length === 1, () => "the prompt to be taken");
  client.type("\x1b");
  const { result, cancelledBy } = await client.first("end", turn);
  assertEquals([result, cancelledBy], ["cancelled", "person"]);
});

e2e("a start-up menu that no profile knows needs attention, and can be answered", async (box) => {
  const { client, logged } = await scripted(box, "scripted", ["--menu"]);
  const turn = client.prompt("mock-say x");
  const { kind, question, options } = await client.first("request");
  assertEquals({ kind, question }, { kind: "dialog", question: "Which way today?" });
  assertEquals(options.map(({ label }) => label), ["Left", "Right", "Refuse"]);
  assertMatch(await box.ok("ls"), /needs attention/);
  assertEquals(logged("keys"), []);
  const person = await box.attach("a");
  await person.waitFor("Which way today?");
  person.type("2");
  assertEquals((await client.first("end", turn)).result, "finished");
  assertEquals(logged("chose"), ["Right"]);
});

e2e("a start-up screen with no input and no options needs attention", async (box) => {
  const { client, logged } = await scripted(box, "scripted", ["--maze"]);
  const turn = client.prompt("mock-say x");
  await client.until("attention", () => client.status?.need === "unknown");
  assertMatch(await box.ok("agents", "explain", "a"), /no match for screen\.input/);
  assertEquals(logged("keys"), []);
  client.type(" ");
  assertEquals((await client.first("end", turn)).result, "finished");
});
