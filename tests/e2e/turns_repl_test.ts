import { assertEquals, assertMatch } from "@std/assert";
import { connect } from "../agent/scripted.ts";
import { e2e } from "../support/sandbox.ts";
import { textOf, until } from "../support/until.ts";

async function repl(box, command = ["python3", "-q"], pattern = ">>> $") {
  box.env.PYTHON_BASIC_REPL = "1";
  await box.serve("a", command, ["--prompt-pattern", pattern]);
  return connect(box);
}

e2e("a Python REPL is driven by its prompt", async (box, t) => {
  const client = await repl(box);
  const reply = async (prompt) => (await client.turn(prompt)).reply;

  await t.step("without the echo or the prompt, and the same reply twice", async () => {
    assertEquals([await reply("6*7"), await reply("6*7"), await reply("x = 1")], ["42", "42", ""]);
  });
  await t.step("with a block of several lines", async () => {
    assertEquals(await reply("def f():\n\treturn 'é漢'\n\nprint(f())"), "é漢");
  });
  await t.step("with wrapped lines rejoined, and output that lacks a line end", async () => {
    assertEquals(await reply(`print("${"ab ".repeat(70)}c", end="")`), `${"ab ".repeat(70)}c`);
  });
  await t.step("with a reply that is longer than the screen", async () => {
    const lines = Array.from({ length: 3000 }, (_, n) => n).join("\n");
    assertEquals(await reply("print(*range(3000), sep='\\n')"), lines);
  });
  await t.step("saying so when the reply outgrew the history", async () => {
    const { reply, truncated } = await client.turn("print(*range(12000), sep='\\n')");
    assertEquals([truncated, reply.endsWith("\n11999")], [true, true]);
  });
  await t.step("through a silence, and past a prompt in the reply", async () => {
    assertEquals(await reply("import time; print('>>> a'); time.sleep(1); print('b')"), ">>> a\nb");
  });
  await t.step("and a cancel interrupts it", async () => {
    const turn = client.prompt("print('asleep'); time.sleep(99)");
    await box.screenShows("a", /^asleep$/m);
    client.ask({ type: "cancel", turn });
    const end = await client.first("end", turn);
    assertEquals(end.result, "cancelled");
    assertMatch(end.reply, /KeyboardInterrupt$/);
    assertEquals(await reply("x"), "1");
  });
  await t.step("a question in mid-turn needs attention", async () => {
    const turn = client.prompt("input('Go on? [y/N] ')");
    await client.until("attention", () => client.status.reason?.includes("Go on? [y/N]"));
    client.type("y\r");
    assertMatch((await client.first("end", turn)).reply, /'y'$/);
  });
  await t.step("a person's line is a turn", async () => {
    client.type("2**10");
    await client.until("the draft", () => client.status.draft);
    client.type("\r");
    const typed = () => client.all("prompt").find(({ by }) => by === "person");
    const { turn, text } = await client.until("the person's turn", typed);
    assertEquals([text, (await client.first("end", turn)).reply], ["2**10", "1024"]);
  });
});

e2e("a line longer than the kernel's line editor takes arrives whole", async (box) => {
  const script = 'while printf "ask> "; read -r line; do printf %s "$line" | wc -c; done';
  const client = await repl(box, ["sh", "-c", script], "ask> $");
  assertEquals((await client.turn("é".repeat(6000))).reply.trim(), "12000");
});

e2e("a program that echoes nothing is still followed", async (box) => {
  const script = 'stty -echo; while printf "ask> "; read -r line; do echo "[$line]"; done';
  const client = await repl(box, ["sh", "-c", script], "ask> $");
  assertEquals((await client.turn("one")).reply, "[one]");
  assertEquals((await client.turn("one")).reply, "[one]");
});

e2e("a reply is unchanged by a resize, and by what a person types ahead", async (box) => {
  const client = await repl(box);
  const terminal = await box.attach("a");
  await client.turn("import os, time; print(*['y' * 100] * 60, sep='\\n')");
  const lines = Array.from({ length: 30 }, (_, n) => `${n}`.padStart(100, "0"));
  const disturbances = [
    () => (terminal.resize(50, 12), terminal.until(() => terminal.lastRow.includes("drive"))),
    () => (terminal.resize(120, 30), terminal.until(() => terminal.lastRow.includes("drive"))),
    () => (terminal.type('"human"\r'), terminal.waitFor('"human"')),
    () => (terminal.type("half"), terminal.waitFor("half")),
  ];
  for (const [round, disturb] of disturbances.entries()) {
    const wait =
      `n == 20 and (open('at${round}', 'w').write('.'), os.system('until [ -e go${round} ]; do sleep .02; done'))`;
    const turn = client.turn(`_ = [(${wait}, print(f'{n:0100}')) for n in range(30)]`);
    await until(() =>
      textOf(box.path(`at${round}`)) &&
      terminal.text.trimEnd().replaceAll("\n", "").includes(`${lines[19]} `)
    );
    await disturb();
    box.write(`go${round}`, "");
    assertEquals((await turn).reply, lines.join("\n"), `round ${round}`);
  }
});

e2e("an empty prompt is refused, and leaves nothing in the inbox", async (box) => {
  await repl(box);
  const { code, stderr } = await box.run(["send", "a", " ", "--wait"]);
  assertMatch(stderr, /the prompt is empty/);
  assertEquals([code, (await box.json("inbox", "a")).messages], [2, []]);
});
