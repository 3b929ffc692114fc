import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { e2e, linuxE2e } from "../support/sandbox.ts";
import { textOf, until } from "../support/until.ts";

const BASH = ["env", "PS1=$ ", "bash", "--norc", "--noprofile"];

e2e("bash: detach, reattach at another size, and carry on", async (box) => {
  await box.serve("work", BASH);
  const first = await box.attach("work");
  first.type("answer=42; stty size\r");
  await first.waitFor("23 80");
  assertEquals(await first.detach(), 0);
  assertStringIncludes(first.text, 'detached from "work"');

  const second = await box.attach("work", "drive", { cols: 100, rows: 30 });
  second.type("echo was $answer; stty size\r");
  await second.waitFor("was 42\n29 100");
  second.resize(60, 15);
  await second.until(() => second.lastRow.includes("drive"));
  second.type("stty size; exit\r");
  assertEquals(await second.exit(), 0);
  const all = second.lines({ scrollback: true });
  assertEquals(all.filter((line) => /^\d+ \d+$/.test(line)), ["23 80", "29 100", "14 60"]);
  assert(!all.some((line) => line.includes("detaches")), all.join("\n"));
});

e2e("vim: an edit goes on across a reattach at another size", async (box) => {
  await box.serve("edit", ["vim", "-u", "NONE", "-N", "-n", "note.txt"]);
  const first = await box.attach("edit");
  await first.waitFor("~\n~");
  first.type("ihéllo 世界");
  await first.waitFor("héllo 世界");
  assertEquals(first.xterm.buffer.active.type, "alternate");
  assertEquals(await first.detach(), 0);
  assertEquals(first.xterm.buffer.active.type, "normal");

  const second = await box.attach("edit", "drive", { cols: 100, rows: 30 });
  await second.until(() => second.lines()[27] === "~" && second.lastRow.includes("drive"));
  assertEquals(second.lines()[0], "héllo 世界");
  second.type(" again\x1b:wq\r");
  assertEquals(await second.exit(), 0);
  assertEquals(textOf(box.path("note.txt")), "héllo 世界 again\n");
});

e2e("less: it pages above the status line, before and after a reattach", async (box) => {
  const lines = Array.from({ length: 200 }, (_, i) => `line ${i + 1}`);
  box.write("long.txt", lines.join("\n"));
  await box.serve("page", ["less", "long.txt"]);
  const first = await box.attach("page");
  await first.until(() => first.lines()[21] === "line 22" && first.lines()[22] !== "line 23");
  first.type(" ");
  await first.until(() => first.lines()[0] === "line 23" && first.lastRow.includes("drive"));
  assertEquals(first.lines().slice(0, 22), lines.slice(22, 44));
  assertEquals(await first.detach(), 0);

  const second = await box.attach("page", "drive", { cols: 50, rows: 12 });
  second.type("G");
  await second.until(() => second.text.includes("(END)") && second.lastRow.includes("drive"));
  assertEquals(second.lines().slice(0, 10), lines.slice(190));
  second.type("q");
  assertEquals(await second.exit(), 0);
});

linuxE2e("top: it keeps refreshing across a reattach at another size", async (box) => {
  await box.serve("load", ["top", "-d", "0.2"]);
  for (const size of [{ cols: 80, rows: 24 }, { cols: 120, rows: 40 }]) {
    const terminal = await box.attach("load", "drive", size);
    const [clock] = await terminal.waitFor(/^top - \S+/);
    await terminal.until(() =>
      /^top - /.test(terminal.text) && !terminal.text.startsWith(clock) &&
      terminal.lastRow.includes("drive")
    );
    assertEquals(await terminal.detach(), 0);
  }
});

e2e("socat with HELLO view shows the screen, then the live bytes", async (box) => {
  const { socket } = await box.serve("echo", "echo before; exec cat");
  await box.screenShows("echo", "before");
  const socat = box.program(["socat", "-", `UNIX-CONNECT:${socket}`]);
  socat.write("HELLO view\nnot typed\n");
  await socat.waitFor("before");
  await box.ok("send", "echo", "after");
  await until(() => socat.stdout.endsWith("after\r\nafter\r\n"));
  assert(!socat.stdout.includes("not typed"));
});

e2e(
  "serve --attach drives $SHELL at the terminal's size, and it outlives the terminal",
  async (box) => {
    const terminal = box.terminal(["sidechannel", "serve", "--attach"], { cols: 90, rows: 20 });
    await terminal.until(() => terminal.lastRow.includes("sh | drive"));
    terminal.type("stty size\r");
    await terminal.waitFor("19 90");
    terminal.kill("SIGHUP");
    assertEquals(await terminal.exit(), 129);
    assertEquals((await box.json("ls")).map(({ name, state }) => [name, state]), [[
      "sh",
      "running",
    ]]);
  },
);

e2e("serve --attach shows the output and status of a program that ends at once", async (box) => {
  const terminal = box.terminal([
    "sidechannel",
    "serve",
    "--attach",
    "--",
    "sh",
    "-c",
    "echo hi; exit 3",
  ]);
  assertEquals(await terminal.exit(), 1);
  assert(terminal.lines({ scrollback: true }).includes("hi"), terminal.text);
  assertStringIncludes(terminal.text, "exited with status 3");
});
