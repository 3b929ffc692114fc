/** One test for each trap of node-pty under Deno that the adapter avoids. */
import { assert, assertEquals, assertThrows } from "@std/assert";
import { concat, decode, encode } from "../../lib/bytes.ts";
import { Failure } from "../../lib/failure.ts";
import { Pty } from "../../lib/terminal/pty.ts";
import { isAlive, until } from "../support/until.ts";

function start(script, options = {}) {
  const chunks = [];
  const pty = new Pty({
    command: ["sh", "-c", script],
    cwd: "/",
    env: { PATH: Deno.env.get("PATH") },
    size: { cols: 80, rows: 24 },
    onOutput: (bytes) => chunks.push(bytes.slice()),
    ...options,
  });
  const bytes = () => concat(chunks);
  return { pty, bytes, shows: (text) => until(() => decode(bytes()).includes(text)) };
}

Deno.test("a megabyte of any bytes goes in and comes out exactly", async () => {
  const input = Uint8Array.from({ length: 1 << 20 }, (_, i) => (i * 31) % 251);
  const { pty, bytes, shows } = start(`stty raw -echo; printf !; head -c ${input.length}`);
  await shows("!");
  assert(await pty.write(input));
  await pty.closed;
  assertEquals(bytes(), concat([encode("!"), input]));
});

Deno.test("the last output of a child that exits at once is never lost", async () => {
  for (let round = 0; round < 30; round++) {
    const { pty, bytes } = start("head -c 100000 /dev/zero; printf END");
    await pty.closed;
    assertEquals([bytes().length, decode(bytes().subarray(-3))], [100_003, "END"]);
  }
});

Deno.test("backspace erases a whole multibyte character", async () => {
  const { pty, bytes } = start('read -r line; printf "<%s>" "$line"');
  pty.write(encode("aé\x7f\r"));
  await pty.closed;
  assert(decode(bytes()).endsWith("<a>"));
});

Deno.test("the terminal's descriptor does not leak into other children", async () => {
  const descriptors = () =>
    decode(new Deno.Command("ls", { args: ["-l", "/dev/fd/"] }).outputSync().stdout);
  const { pty } = start("exec cat");
  assert(!descriptors().includes("ptmx"));
  await pty.end();
});

Deno.test("a bad command or directory throws before anything starts", () => {
  assertThrows(() => start("", { command: ["no-such-program"] }), Failure, "not on PATH");
  assertThrows(() => start("", { cwd: "/no/such" }), Failure, "no such directory");
});

Deno.test("a signal is told from an exit, and a closed terminal ignores writes and resizes", async () => {
  assertEquals(await start("exit 3").pty.closed, { code: 3, signal: null });
  const { pty } = start("kill -TERM $$");
  assertEquals(await pty.closed, { code: null, signal: 15 });
  pty.resize({ cols: 10, rows: 10 });
  assertEquals(await pty.write(encode("late")), false);
});

Deno.test("what a child leaves behind in its session ends with it", async () => {
  const { pty, bytes } = start("set -m; nohup sleep 999 >/dev/null 2>&1 & echo pid $!");
  await pty.closed;
  assert(!isAlive(/pid (\d+)/.exec(decode(bytes()))[1]));
});
