/** Faults that users of other terminal hosts have reported. */
import { assert, assertEquals } from "@std/assert";
import { createHash } from "node:crypto";
import { encode } from "../../lib/bytes.ts";
import { Modes } from "../../lib/terminal/modes.ts";
import { pause } from "../../lib/wait.ts";
import { awaitFile, keyLogger, rawPython } from "../support/children.ts";
import { Peer } from "../support/peer.ts";
import { e2e, RELAYKIT } from "../support/sandbox.ts";
import { textOf, until } from "../support/until.ts";

const numbers = (count) => Array.from({ length: count }, (_, i) => `${i + 1}`);
const typed = (box) => textOf(box.path("input.log"));

e2e(
  "a late attach shows the same grid, the cursor after the prompt, and the history once",
  async (box) => {
    await box.serve("late", "seq 100; printf '$ '; exec cat");
    await box.screenShows("late", "100\n$");
    const terminal = await box.attach("late", "view");
    await terminal.until(() => terminal.cursor.x === 2 && terminal.cursor.y === 23);
    assertEquals(terminal.lines(), [...numbers(100).slice(77), "$"]);
    assertEquals(terminal.lines({ scrollback: true }).filter(Boolean), [...numbers(100), "$"]);
    assertEquals(terminal.xterm.buffer.active.type, "normal");
  },
);

for (const [way, code] of [["detach", 0], ["SIGTERM", 143], ["SIGINT", 130], ["SIGHUP", 129]]) {
  e2e(
    `modes and termios are restored after ${way}, and the modes return on reattach`,
    async (box) => {
      await box.serve("modes", keyLogger("\x1b[?1049h\x1b[?1000h\x1b[?2004h\x1b[?25lready"));
      const modesOf = ({ xterm: { buffer, modes, _core } }) => [
        buffer.active.type,
        modes.mouseTrackingMode,
        modes.bracketedPasteMode,
        _core.coreService.isCursorHidden,
      ];
      const script =
        `stty -g >before; sh -c 'echo $$ >pid; exec "$@"' sh "$@"; echo code $?; stty -g >after`;
      const attach = [...RELAYKIT, "attach", "modes", "--mode", "drive"];
      for (let round = 0; round < 2; round++) {
        const terminal = box.programInTerminal(["sh", "-c", script, "sh", ...attach]);
        await terminal.waitFor(/ready[^]*drive/);
        assertEquals(modesOf(terminal), ["alternate", "vt200", true, true]);
        if (way === "detach") terminal.type("\x1dd");
        else Deno.kill(Number(textOf(box.path("pid"))), way);
        await terminal.exit();
        assert(terminal.text.includes(`code ${code}`), terminal.text);
        assertEquals(modesOf(terminal), ["normal", "none", false, false]);
        assertEquals(textOf(box.path("after")), textOf(box.path("before")));
      }
    },
  );
}

e2e("the outer terminal's keyboard flags are as they were after a detach", async (box) => {
  const child = rawPython(`out("\\x1b[>1u\\x1b[>1uready")
read(); out("\\x1b[<9u\\x1b[=3u\\x1b[>1uagain"); read()`);
  await box.serve("kitty", child);
  const terminal = await box.attach("kitty");
  const flags = () => {
    const outer = new Modes();
    for (const [sequence] of `\x1b[>7u${terminal.raw}`.matchAll(/\p{Cc}\[[<=>][\d;]*u/gu)) {
      outer.observe(sequence);
    }
    return [...outer.keyboard];
  };
  await terminal.waitFor("ready");
  assertEquals(flags(), [7, 1, 1]);
  terminal.type("x");
  await terminal.waitFor("again");
  assertEquals(flags(), [7, 3, 1]);
  await terminal.detach();
  assertEquals(flags(), [7]);
});

e2e(
  "the prefix is recognised in each encoding, even split, and is only text in a paste",
  async (box) => {
    await box.serve("keys", keyLogger());
    await box.screenShows("keys", "ready");
    const paste = "\x1b[200~\x1dd \x1b[93;5ud\x1b[201~";
    for (
      const parts of [["\x1d"], ["\x1b[93;5u"], ["\x1b[27;5;93~"], ["\x1b[93", ";5u"], [
        "\x1b[27;5;",
        "93~",
      ]]
    ) {
      const terminal = await box.attach("keys");
      terminal.type(paste);
      // The gap makes two reads of the parts.
      for (const part of parts) await terminal.type(part).then(() => pause(20));
      terminal.type("d");
      assertEquals(await terminal.exit(), 0);
    }
    await until(() => typed(box).length >= 5 * paste.length);
    assertEquals(typed(box), paste.repeat(5));
  },
);

e2e(
  "Ctrl+C and a doubled prefix reach the child, and so does a prefix before any other key",
  async (box) => {
    await box.serve("keys", keyLogger());
    await box.screenShows("keys", "ready");
    const terminal = await box.attach("keys", "passthrough");
    terminal.type("\x03\x1a\x1d\x1d\x1dx\x1d?.");
    await until(() => typed(box).endsWith("."));
    assertEquals(typed(box), "\x03\x1a\x1d\x1dx.");
    await terminal.until(() => terminal.lastRow.includes("d detach"));
  },
);

e2e("a stopped viewer holds nothing up while the child prints 50 MB", async (box) => {
  await box.serve(
    "flood",
    `${awaitFile("go")}; yes 'a line of the flood' | head -c 50000000; echo END; exec cat`,
  );
  const stopped = await box.attach("flood", "view");
  stopped.kill("SIGSTOP");
  box.write("go", "");
  await box.screenShows("flood", "END");
  await (await box.attach("flood", "view")).waitFor("END");
  stopped.kill("SIGCONT");
  await stopped.waitFor("END");
  assert(stopped.raw.length < 2_000_000, "its backlog was dropped, not kept");
});

e2e("a fast and a throttled viewer end on the same screen", async (box) => {
  const child = rawPython(`read()
for n in range(300000): out(f"\\x1b[3{n % 8}m{n} héllo 世界 😀\\x1b[0m\\r\\n")
out("END"); read()`);
  const { socket } = await box.serve("race", child);
  const [fast, slow] = [await box.attach("race", "view"), await box.attach("race", "view")];
  await box.use(await Peer.plain(socket, "HELLO drive\n", { stalled: true })).type("x");
  await until(async () => {
    slow.kill("SIGSTOP");
    await pause(100);
    slow.kill("SIGCONT");
    return fast.text.includes("END");
  });
  await slow.until(() => slow.text === fast.text && slow.text.includes("END"));
  assertEquals(slow.cursor, fast.cursor);
  for (const viewer of [fast, slow]) {
    const seen = viewer.lines({ scrollback: true }).map((line) => parseInt(line)).filter(Boolean);
    assert(seen.every((n, i) => i === 0 || n > seen[i - 1]), "no line is shown twice");
  }
});

e2e("a smaller viewer is told so, and the child is not resized", async (box) => {
  const child = rawPython(`signal.signal(signal.SIGWINCH, lambda *_: log(b"WINCH"))
out("ready")
while True: log(read()); out("\\r\\ntyped")`);
  await box.serve("wide", child, ["--size", "120x40"]);
  const driver = await box.attach("wide", "passthrough", { cols: 120, rows: 40 });
  const viewer = await box.attach("wide", "view", { cols: 60, rows: 20 });
  await viewer.until(() => viewer.lastRow.includes("window is smaller than the session's 120x40"));
  viewer.resize(70, 22);
  viewer.type("not for the child");
  await driver.waitFor("ready");
  driver.type("x");
  await viewer.waitFor("ready\ntyped");
  viewer.type("\x03");
  assertEquals([await viewer.exit(), typed(box)], [0, "x"]);
});

for (const clients of [0, 3]) {
  e2e(
    `a query gets exactly one answer with ${clients} clients, and none from a reattach or playback`,
    async (box) => {
      const child = rawPython(`out("ready")
while not os.path.exists("go"): time.sleep(0.02)
out("\\x1b[6n\\x1b]11;?\\x07asked")
while True: log(read())`);
      const { socket } = await box.serve("ask", child, ["--record", "ask.cast"]);
      await box.screenShows("ask", "ready");
      const socat = `(echo HELLO drive; exec cat) | socat - UNIX-CONNECT:${socket}`;
      const terminals = clients === 0 ? [] : [
        await box.attach("ask", "drive"),
        await box.attach("ask", "view"),
        box.programInTerminal(["sh", "-c", `stty raw -echo; ${socat}`]),
      ];
      for (const terminal of terminals) await terminal.waitFor("ready");
      box.write("go", "");
      await box.screenShows("ask", "asked");
      terminals.push(await box.attach("ask"));
      for (const terminal of terminals) await terminal.waitFor("asked");
      for (const terminal of terminals) terminal.type(".");
      await until(() => typed(box).endsWith(".".repeat(clients || 1)));
      assertEquals(typed(box).replaceAll(".", ""), "\x1b[1;6R\x1b]11;rgb:0000/0000/0000\x07");
      assertEquals(await box.ok("play", "ask.cast", "--idle-limit", "0"), "readyasked");
    },
  );
}

e2e("a paste of 1 MB into a child that echoes arrives whole", async (box) => {
  const lines = Array.from({ length: 20_000 }, (_, i) => `${i} pästed 世界 ${"x".repeat(32)}\r\n`);
  const paste = encode(`\x1b[200~${lines.join("")}\x1b[201~`);
  const child = rawPython(`out("ready"); got = bytearray()
while len(got) < ${paste.length}: chunk = read(); got += chunk; out(chunk)
out(hashlib.sha256(got).hexdigest()); read()`);
  await box.serve("paste", child);
  const terminal = await box.attach("paste");
  await terminal.waitFor("ready");
  terminal.type(paste);
  await terminal.waitFor(createHash("sha256").update(paste).digest("hex"));
  assertEquals(await terminal.detach(), 0);
});

e2e(
  "detach works behind a paste that the child is not reading, and the paste is kept",
  async (box) => {
    const child = rawPython(`out("ready")
while not os.path.exists("go"): time.sleep(0.02)
while True: log(read())`);
    await box.serve("slow", child);
    const terminal = await box.attach("slow");
    await terminal.waitFor("ready");
    terminal.type("x".repeat(1 << 20));
    assertEquals(await terminal.detach(), 0);
    box.write("go", "");
    await until(() => typed(box).length === 1 << 20);
  },
);

e2e("the printed path attaches from a long data directory with spaces and accents", async (box) => {
  const { stderr } = await box.run([
    "sidechannel",
    "serve",
    "--detach",
    "--",
    "sh",
    "-c",
    "echo hi; cat",
  ]);
  const [, path] = /^PTY (.*)$/m.exec(stderr);
  assertEquals(path, `${box.dataDir}/sessions/sh/pty.sock`);
  await box.terminal(["attach", "--external-pty", path], { env: { RELAYKIT_DATA_DIR: "" } })
    .waitFor("hi");
}, { dataDir: "données d'été ".repeat(9).trim() });

e2e(
  "a program that suspends itself on Ctrl+Z is continued, as it has no shell to return to",
  async (box) => {
    const script = box.write(
      "suspends.py",
      `import os, signal, sys, termios, tty
cooked = termios.tcgetattr(0)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCONT])
tty.setraw(0)
print("ready", flush=True)
os.read(0, 1)
termios.tcsetattr(0, termios.TCSANOW, cooked)
os.kill(0, signal.SIGTSTP)
signal.sigwait([signal.SIGCONT])
tty.setraw(0)
print("continued", flush=True)
os.read(0, 1)
`,
    );
    await box.serve("agent", ["python3", script]);
    await box.screenShows("agent", "ready");
    await box.ok("send", "agent", "--raw", "\\x1a");
    await box.screenShows("agent", "continued");
  },
);
