/** Every byte reaches a driver that reads, and whoever misses output is told. */
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { pause } from "../../lib/wait.ts";
import { awaitFile, rawPython } from "../support/children.ts";
import { Peer } from "../support/peer.ts";
import { Proxy } from "../support/proxy.ts";
import { e2e, linuxE2e, RELAYKIT } from "../support/sandbox.ts";
import { isAlive, textOf, until } from "../support/until.ts";

const NOTE = "[relaykit: output was skipped here]";

/** Prints `count` numbered lines of 70 bytes once the test has made `go`. */
const numbered = (count, then = "echo END; exec cat") =>
  `echo ready; ${awaitFile("go")}; seq -f '%.0f ${"x".repeat(60)}' ${count}; ${then}`;

const numbersIn = (text) => [...text.matchAll(/(\d+) x{60}/g)].map((match) => Number(match[1]));
const shown = (terminal) => terminal.lines({ scrollback: true }).join("\n");

function assertAll(numbers, count) {
  assertEquals(numbers.find((n, i) => n !== i + 1), undefined, "the first that is out of place");
  assertEquals(numbers.length, count);
}

/** Runs `attach` with its output sent on by the shell text `rest`. Its exit code goes to `code`. */
function attachInShell(box, args, rest) {
  const script = `{ "$@" </dev/null; echo $? >code; } ${rest}`;
  return box.program(["sh", "-c", script, "sh", ...RELAYKIT, "attach", ...args]);
}

for (const mode of ["drive", "passthrough"]) {
  e2e(`a terminal that reads 1 MB a second gets all of 3 MB in ${mode}`, async (box) => {
    await box.serve("cat", numbered(44_000));
    const terminal = await box.attach("cat", mode, { bytesPerSecond: 1e6 });
    box.write("go", "");
    await terminal.waitFor("END");
    assertAll(numbersIn(shown(terminal)), 44_000);
  });
}

e2e("a driver too slow for the socket to show progress still sets the pace", async (box) => {
  await box.serve("cat", numbered(200_000));
  const terminal = await box.attach("cat", "drive", { bytesPerSecond: 30_000 });
  box.write("go", "");
  await terminal.until(() => terminal.raw.length > 180_000, "six seconds of output");
  const printed = numbersIn(await box.ok("screen", "cat")).at(-1);
  assert(printed < 30_000, `the program has got to line ${printed}`);
});

e2e("a driver of another size, which is painted, gets every line", async (box) => {
  await box.serve("cat", `echo ready; ${awaitFile("go")}; seq 45000; echo END; exec cat`);
  const painted = await box.attach("cat", "passthrough", { cols: 100 });
  await box.attach("cat", "passthrough", { cols: 80 });
  box.write("go", "");
  await painted.waitFor("END");
  assertAll(shown(painted).match(/^\d+$/gm).map(Number), 45_000);
});

e2e("a stopped driver holds nothing up, and sees a note when it goes on", async (box) => {
  await box.serve("cat", numbered(200_000));
  const terminal = await box.attach("cat");
  terminal.kill("SIGSTOP");
  box.write("go", "");
  await box.screenShows("cat", "END");
  terminal.kill("SIGCONT");
  await terminal.waitFor("END");
  assertStringIncludes(shown(terminal), NOTE);
});

for (const cols of [80, 100]) {
  e2e(`a slow viewer of ${cols} columns sees a note at each gap, and nowhere else`, async (box) => {
    const rest = `echo HALF; read _; seq -f '%.0f ${
      "x".repeat(60)
    }' 150001 180000; echo END; exec cat`;
    await box.serve("cat", numbered(150_000, rest));
    const terminal = await box.attach("cat", "view", { cols, bytesPerSecond: 1e6 });
    await terminal.waitFor("ready");
    box.write("go", "");
    await terminal.waitFor("xxx");
    terminal.kill("SIGSTOP");
    await box.screenShows("cat", "HALF");
    terminal.kill("SIGCONT");
    await terminal.waitFor("HALF");
    await box.ok("send", "cat", "on");
    await terminal.waitFor("END");
    const runs = shown(terminal).split(NOTE).map(numbersIn).filter((run) => run.length > 0);
    assert(terminal.raw.includes(NOTE), `no note in ${terminal.raw.length} bytes`);
    for (const [i, run] of runs.entries()) {
      assertEquals(run.find((n, at) => n !== run[0] + at), undefined, `a silent gap in run ${i}`);
      assert(i === 0 || run[0] > runs[i - 1].at(-1) + 1, `no gap before run ${i}`);
    }
    assertEquals(runs.at(-1).at(-1), 180_000);
  });
}

e2e("a plain viewer that falls behind a full-screen program is told", async (box) => {
  const child = rawPython(`out("ready"); read(); out("\\x1b[Hframe" * 1500000 + "END"); read()`);
  const { socket } = await box.serve("busy", child);
  await box.screenShows("busy", "ready");
  const viewer = box.use(await Peer.plain(socket, "HELLO view\n", { stalled: true }));
  await box.use(await Peer.plain(socket, "HELLO drive\nx")).waitFor("END");
  await viewer.read().waitFor(NOTE);
});

e2e("a pipe whose reader pauses past the program's end gets all of 20 MB", async (box) => {
  await box.serve("cat", numbered(300_000, "exit"));
  const reader = `| { head -c 5 >first; ${awaitFile("resume")}; cat >rest; }`;
  const shell = attachInShell(box, ["cat", "--mode", "passthrough"], reader);
  await until(() => textOf(box.path("first")));
  box.write("go", "");
  await until(() => !box.hostPid("cat"));
  await pause(4000);
  box.write("resume", "");
  await shell.exit();
  assertEquals(textOf(box.path("code")), "0\n", shell.stderr);
  assertAll(numbersIn(textOf(box.path("rest"))), 300_000);
});

for (
  const [what, then, said] of [
    ["its middle", "echo END; read _", /some output was skipped/],
    ["its end", "exit", /the end of its output is missing/],
  ]
) {
  e2e(`a pipe that misses ${what} says so, and exits 1`, async (box) => {
    const { dir } = await box.serve("cat", numbered(200_000, then));
    const pid = box.hostPid("cat");
    const pipe = box.spawn(["attach", "cat"]);
    await pipe.waitFor("ready");
    pipe.kill("SIGSTOP");
    box.write("go", "");
    if (then === "exit") await until(() => textOf(`${dir}/outcome.json`) && !isAlive(pid));
    else await box.screenShows("cat", "END");
    pipe.kill("SIGCONT");
    if (then !== "exit") await pipe.waitFor("END").then(() => box.ok("send", "cat", "bye"));
    assertEquals(await pipe.exit(), 1);
    assertMatch(pipe.stderr, said);
  });
}

linuxE2e("output that cannot be written is a failure, with its cause", async (box) => {
  await box.serve("cat", "echo ready; exec cat", ["--record", "cat.cast"]);
  await box.screenShows("cat", "ready");
  for (const args of [["attach", "cat"], ["play", "cat.cast"], ["screen", "cat"], ["ls"]]) {
    const shell = box.program(["sh", "-c", '"$@" >/dev/full', "sh", ...RELAYKIT, ...args]);
    assertEquals(await shell.exit(), 1, args[0]);
    assertMatch(shell.stderr, /No space left/);
  }
});

e2e("a view that comes back after thousands of small writes has every line", async (box) => {
  const child = rawPython(`out("ready\\r\\n")
while not os.path.exists("go"): time.sleep(0.01)
for n in range(1, 9001): out(f"{n}"); time.sleep(0.0001); out("\\r\\n"); time.sleep(0.0001)
out("END"); read()`);
  const proxy = new Proxy(box, await box.serve("count", child));
  const terminal = box.terminal(["attach", "--connection", proxy.file]);
  await terminal.waitFor("ready");
  proxy.open = false;
  proxy.cut();
  box.write("go", "");
  await box.screenShows("count", "END");
  proxy.open = true;
  await terminal.waitFor(/END\n.*recovered/);
  // The notice hides the top row of the screen, and the session ends with no way to repaint it.
  proxy.open = false;
  proxy.cut();
  await box.ok("stop", "count");
  await terminal.exit();
  assertAll(shown(terminal).match(/^\d+$/gm).map(Number), 9000);
});

for (
  const [what, output] of Object.entries({
    "a repeated letter with 30,000 marks": `"a" + "\\u0301" * 30000 + "\\x1b[1000b" * 10`,
    "100 KB of full resets": `"\\x1bc" * 50000`,
  })
) {
  e2e(`${what} is followed to its end`, async (box) => {
    await box.serve("costly", rawPython(`out(${output} + "\\r\\nEND"); read()`));
    const screen = await box.screenShows("costly", "END", "--scrollback");
    assert(screen.length < 20_000, `the screen holds ${screen.length} characters`);
  });
}

e2e("a host answers, and stops, in the midst of output that would take it hours", async (box) => {
  const child = rawPython(
    `out("\\x1b]0;x\\x07")\nwhile True: out("\\x1b[999S\\x1b#8\\x1bc\\x1b[6n" * 9999)`,
  );
  await box.serve("costly", child, ["--size", "300x300"]);
  await box.ok("screen", "costly");
  const pid = box.hostPid("costly");
  const { signal } = await box.json("stop", "costly");
  assert(signal, "the host itself ended the program");
  await until(() => !isAlive(pid));
});
