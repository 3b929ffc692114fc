import { assert, assertEquals } from "@std/assert";
import { typeUntilPredicted, underlined } from "../ssh/typing.ts";
import { e2e } from "../support/sandbox.ts";

const ALWAYS = { flags: ["--predict", "always"] };

e2e("a prediction shows underlined, and goes if its echo never comes", async (box) => {
  const child = `stty raw -echo; printf '> '
    while IFS= read -rn1 key; do [ "$key" = k ] && printf k; done`;
  await box.serve("picky", ["bash", "-c", child]);
  const terminal = await box.attach("picky", "drive", ALWAYS);
  await terminal.waitFor(">");
  const typed = await typeUntilPredicted(terminal);
  terminal.type("xy");
  await terminal.until(() => terminal.raw.includes("\x1b[4mxy"));
  await terminal.until(() => underlined(terminal) === "");
  assertEquals([terminal.lines()[0], terminal.cursor.x], [`> ${typed}`, 2 + typed.length]);

  await typeUntilPredicted(terminal);
  terminal.type("z");
  await terminal.until(() => terminal.raw.includes("\x1b[4mz"));
  assertEquals(await terminal.detach(), 0);
  assert(/^> k+$/.test(terminal.lines({ scrollback: true }).findLast((row) => row[0] === ">")));
});

e2e("prediction goes on after a resize, and shows nothing at a password prompt", async (box) => {
  await box.serve("shell", ["env", "PS1=$ ", "bash", "--norc"]);
  const terminal = await box.attach("shell", "drive", ALWAYS);
  await terminal.waitFor("$");
  terminal.resize(100, 30);
  await terminal.until(() => terminal.lastRow.includes("shell"));
  await typeUntilPredicted(terminal);
  terminal.type("\x15read -sp 'Pass''word: ' p; echo \"got ${#p}\"\r");
  await terminal.waitFor("Password:");
  for (const key of "ZQZQ\r") await terminal.type(key);
  await terminal.waitFor("got 4");
  assert(!/[ZQ]/.test(terminal.raw));
});
