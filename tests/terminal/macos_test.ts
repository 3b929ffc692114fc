/** The branches that only macOS takes, run here with its facts in place of this system's. */
import { assert, assertEquals } from "@std/assert";
import { decode, encode } from "../../lib/bytes.ts";
import { MACOS } from "../../lib/platform.ts";
import { endProcessTree, membersAmong, processesIn } from "../../lib/terminal/process_tree.ts";
import { Pty } from "../../lib/terminal/pty.ts";
import { socketAddress } from "../../lib/wire/socket.ts";
import { isAlive, until } from "../support/until.ts";

async function start(command) {
  let output = "";
  const pty = new Pty({
    command,
    cwd: "/",
    env: Deno.env.toObject(),
    size: { cols: 80, rows: 24 },
    onOutput: (bytes) => output += decode(bytes),
    system: MACOS,
  });
  await until(() => output.includes("ready"));
  return { pty, output };
}

Deno.test("a process that dies after ps has listed it leads to no stranger", () => {
  const listing = "  10     1 Ss\n  11    10 S\n  12    10 Z\n  20     1 S\n  21    20 S\n";
  // 11, which is ours, and 20, which is not, have both died since.
  const sessionOf = (pid) => ({ 10: 10, 21: 20 })[pid] ?? -1;
  assertEquals(membersAmong(processesIn(listing, sessionOf), new Set([10])), [10, 11]);
});

Deno.test("a process tree is ended from what ps lists", async () => {
  const { pty, output } = await start(["sh", "-c", "set -m; sleep 99 & echo $! ready; wait"]);
  await endProcessTree(pty.pid, MACOS);
  assert(!isAlive(parseInt(output)));
  await pty.closed;
});

Deno.test("input that an exit may have discarded does not count as read", async () => {
  // It does for itself what the kernel of macOS would do.
  const discards = "import os, select, termios; print('ready', flush=True); " +
    "select.select([0], [], []); termios.tcflush(0, termios.TCIFLUSH); os._exit(0)";
  const { pty } = await start(["python3", "-SEc", discards]);
  await pty.write(encode("unread\r"));
  await pty.closed;
  assertEquals(await pty.consumed(), false);

  const { pty: reader } = await start(["sh", "-c", "echo ready; exec cat"]);
  await reader.write(encode("read\r"));
  assertEquals(await reader.consumed(), true);
  await reader.end();
});

Deno.test("a socket's address starts with its length", () => {
  assertEquals([...socketAddress("/s", MACOS)], [5, 1, 0x2f, 0x73, 0]);
});
