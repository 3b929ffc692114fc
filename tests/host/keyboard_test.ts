import { assertEquals } from "@std/assert";
import { encode } from "../../lib/bytes.ts";
import { Keyboard } from "../../lib/host/keyboard.ts";
import { Screen } from "../../lib/terminal/screen.ts";

Deno.test("a key that quits a pager is no draft in the shell, however soon that is back", async () => {
  const start = () => new Deno.Command("sleep", { args: ["600"], detached: true }).spawn();
  await using pager = start();
  await using shell = start();
  using screen = new Screen({ cols: 80, rows: 24 });
  const pty = { rawReader: pager.pid };
  const write = ([byte]) => pty.rawReader = byte === encode("q")[0] ? shell.pid : pager.pid;
  const keyboard = new Keyboard({ pty, screen, write }, () => {}, () => undefined);
  for (const key of "Gq") keyboard.type([{ kind: "text", bytes: encode(key) }], { kind: "person" });
  assertEquals(keyboard.drafting, true);
  pager.kill();
  await pager.status;
  assertEquals(keyboard.drafting, false);
});
