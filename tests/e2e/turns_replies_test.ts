import { assertEquals, assertMatch } from "@std/assert";
import { connect, PROFILES, scripted } from "../agent/scripted.ts";
import { e2e } from "../support/sandbox.ts";

for (const profile of PROFILES) {
  e2e(`${profile}: prompts arrive whole, once and as text`, async (box, t) => {
    const { client, logged, says, source } = await scripted(box, profile);
    const arrives = async (prompt, expected = prompt) => {
      const before = logged("prompt").length;
      const end = await client.turn(prompt);
      assertEquals([end.result, end.reply, end.source], ["finished", says("x"), source]);
      assertEquals(logged("prompt").slice(before), [expected]);
    };

    await t.step("200 lines, although an Enter close after a paste is swallowed", () => {
      return arrives(`${Array.from({ length: 199 }, (_, n) => `line ${n}\n`).join("")}mock-say x`);
    });
    await t.step("a leading ! or / is no command", async () => {
      await arrives("!rm mock-say x", "\\!rm mock-say x");
      await arrives("\n /quit mock-say x", "\n \\/quit mock-say x");
      assertEquals(logged("obeyed"), []);
    });
    await t.step("a final @name is not completed", () => {
      return arrives("mock-say x @name", "mock-say x @name ");
    });
    await t.step("the end of a paste and control bytes are not keys", () => {
      return arrives("mock-say x \x1b[201~\r\n!ls\x03\x00", "mock-say x ␛[201~\n!ls␃␀");
    });
  });

  e2e(`${profile}: a reply belongs to its prompt`, async (box, t) => {
    const { client, says, source } = await scripted(box, profile);

    await t.step("identical replies in a row all complete, also on a full screen", async () => {
      const turns = Array.from({ length: 8 }, () => client.prompt("mock-say same"));
      for (const turn of turns) assertEquals((await client.first("end", turn)).reply, says("same"));
    });
    await t.step("a turn goes through its states in order", () => {
      const { turn } = client.all("end")[0];
      assertEquals(client.all("turn", turn).map(({ state }) => state), [
        "queued",
        "submitted",
        "working",
      ]);
    });
    await t.step("a reply that is longer than the screen is kept", async () => {
      const { reply, truncated } = await client.turn("mock-lines 50");
      assertEquals(reply, Array.from({ length: 50 }, (_, n) => `line ${n + 1}`).join("\n"));
      assertEquals(truncated, undefined);
    });
    await t.step("a provider's error fails the turn with its message", async () => {
      const { result, error } = await client.turn("mock-fail today");
      assertEquals(result, "failed");
      assertMatch(error, /mock refuses today$/);
    });
    await t.step("a turn that a person types is observed", async () => {
      await client.idle();
      client.type("mock-say mine");
      await client.until("the draft", () => client.status.draft);
      client.type("\r");
      const typed = () => client.all("prompt").find(({ by }) => by === "person");
      const { turn, text } = await client.until("the person's turn", typed);
      const end = await client.first("end", turn);
      assertEquals([text, end.reply, end.source], ["mock-say mine", says("mine"), source]);
    });
  });

  e2e(`${profile}: after a cancel the next prompt carries no leftover text`, async (box, t) => {
    const { client, logged, says } = await scripted(box, profile);
    const cancel = async (turn) => {
      client.ask({ type: "cancel", turn });
      const end = await client.first("end", turn);
      assertEquals([end.result, end.cancelledBy], ["cancelled", "caller"]);
      assertEquals((await client.turn("mock-say next")).reply, says("next"));
      assertEquals([logged("prompt").at(-1), client.all("end", turn).length], ["mock-say next", 1]);
      return end;
    };
    const working = (turn) =>
      client.until("work", () => client.all("turn", turn).at(-1)?.state === "working");

    await t.step("in mid-stream, keeping what was said", async () => {
      const turn = client.prompt("mock-stream on");
      await box.screenShows("a", "streamed on 3");
      assertMatch((await cancel(turn)).reply, /^streamed on 1\nstreamed on 2/);
    });
    await t.step("before the first token, when the prompt is put back in the box", async () => {
      const turn = client.prompt("mock-stall now");
      await working(turn);
      assertEquals((await cancel(turn)).reply, "");
    });
    await t.step("while the prompt is being typed", async () => {
      const turn = client.prompt("mock-stall typed");
      await client.until("its start", () => client.status.turn === turn);
      await cancel(turn);
    });
    await t.step("at an approval", async () => {
      const turn = client.prompt("mock-run file");
      await client.first("request", turn);
      await cancel(turn);
      assertEquals(logged("chose"), ["No"]);
    });
  });
}

e2e("with no sign of work, an old reply is not taken for one that takes 5 s", async (box) => {
  const { client, says } = await scripted(box, "scripted", ["--calm"]);
  assertEquals((await client.turn("mock-say old")).reply, says("old"));
  assertEquals((await client.turn("mock-slow 5000")).reply, says("slow"));
});

e2e("a CLI whose evidence does not arrive is read from the screen, and says so", async (box) => {
  const { client } = await scripted(box, "scripted-exact", ["--mute"]);
  const { reply, source } = await client.turn("mock-say x");
  assertEquals([reply, source], ["The word is x.", "screen"]);
});

e2e("an Enter that is lost is pressed again, and the prompt is sent once", async (box) => {
  const { client, logged, says } = await scripted(box, "scripted-exact", ["--deaf", "1"]);
  assertEquals((await client.turn("mock-say x")).reply, says("x"));
  assertEquals(logged("prompt"), ["mock-say x"]);
});

e2e(
  "a late client is caught up; a queued turn can be withdrawn; bad ones are refused",
  async (box) => {
    const { client, logged } = await scripted(box, "scripted-exact");
    const turn = client.prompt("mock-stream on");
    const queued = client.prompt("mock-say never");
    await client.first("text", turn);
    const late = await connect(box, "view");
    assertEquals((await late.first("status")).turn, turn);
    assertEquals(late.all("prompt").map(({ turn }) => turn), [turn, queued]);

    client.ask({ type: "prompt", turn, text: "again" });
    client.ask({ type: "prompt", turn: "blank", text: " \n" });
    client.ask({ type: "prompt", turn: "huge", text: "x".repeat(2 ** 20 + 1) });
    client.ask({ type: "cancel", turn: queued });
    client.ask({ type: "cancel", turn });
    const { reply } = await late.first("end", turn);
    assertEquals(late.all("text", turn).map(({ text }) => text).join(""), reply);
    assertEquals((await client.first("end", queued)).result, "cancelled");
    assertEquals(client.all("rejected").map(({ id }) => id), [turn, "blank", "huge"]);
    assertEquals(logged("prompt"), ["mock-stream on"]);
  },
);
