import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync } from "node:fs";
import { COMMANDS } from "../../cli/commands.ts";
import { VERSION } from "../../lib/version.ts";
import { keyLogger } from "../support/children.ts";
import { shellQuote } from "../../lib/terminal/printable.ts";
import { e2e, RELAYKIT } from "../support/sandbox.ts";
import { textOf, until } from "../support/until.ts";

const cast = (...events) =>
  [{ version: 2, width: 80, height: 24 }, ...events].map((line) => `${JSON.stringify(line)}\n`)
    .join("");

e2e("every command has help with an example, and takes --data-dir", async (box) => {
  assertEquals(await box.ok("--version"), `relaykit ${VERSION}\n`);
  assertEquals(await box.ok("help", "flows", "run"), await box.ok("flows", "run", "--help"));
  const overview = await box.ok("--help");
  for (const name of Object.keys(COMMANDS).filter((name) => COMMANDS[name].summary)) {
    assertStringIncludes(overview, `  ${name}  `);
    assertMatch(
      await box.ok(...name.split(" "), "--help"),
      /--data-dir DIR[^]*Examples:\n .*relaykit/,
    );
  }
});

e2e("a usage error is one line with the cause and the way to help, and exits 2", async (box) => {
  for (
    const [line, cause] of [
      ["frobnicate", 'unknown command "frobnicate"'],
      ["serve", 'did you mean "sidechannel serve"?'],
      ["atach", 'did you mean "attach"?'],
      ["attach a --drive", 'did you mean "--mode drive"?'],
      ["ls --jsno", 'did you mean "--json"?'],
      ["attach", "give one of SESSION"],
      ["attach a --mode root", "--mode is one of view, drive, passthrough"],
      ["attach a --reconnect-timeout soon", "takes a number"],
      ["attach ../../etc", "is not a session name"],
      ["ls --colour", "unknown option --colour"],
      ["send a", "TEXT is missing"],
      ["sidechannel serve vim", "put CMD... after --"],
      ["sidechannel serve --size 80", "--size is like"],
      ["sidechannel serve --detach --attach", "choose --detach or --attach"],
    ]
  ) {
    const { code, stdout, stderr } = await box.run(line.split(" "));
    assertEquals([code, stdout], [2, ""], line);
    assertMatch(stderr, /^relaykit: .*(; s|\? S)ee 'relaykit.* --help'\n$/);
    assertStringIncludes(stderr, cause);
  }
  assert(!existsSync(box.dataDir));
});

e2e("screen prints text, history and colours, also after the session has ended", async (box) => {
  await box.serve("work", "seq 30; printf '\\033[31mred\\033[0m é'; exec cat", ["--size", "20x3"]);
  await box.screenShows("work", "red");
  for (const ended of [false, true]) {
    if (ended) await box.ok("stop", "work");
    assertEquals(await box.ok("screen", "work"), "29\n30\nred é\n");
    assertEquals((await box.json("screen", "work", "--scrollback")).lines.length, 31);
    assertEquals(await box.ok("screen", "work", "--ansi"), "29\n30\n\x1b[0;31mred\x1b[0m é\n");
  }
});

e2e("unnamed sessions are named after their program", async (box) => {
  for (let i = 0; i < 2; i++) await box.ok("sidechannel", "serve", "--detach", "--", "/bin/cat");
  assertEquals((await box.json("ls")).map(({ name }) => name), ["cat", "cat-2"]);
});

e2e("a command's arguments cannot put escapes into ls", async (box) => {
  await box.serve("work", ["sh", "-c", "exec cat", "\x1b]0;owned\x07\n"]);
  assertMatch(await box.ok("ls"), /^NAME[^\p{Cc}]+\nwork[^\p{Cc}]+␛\]0;owned␇[^\p{Cc}]+\n$/u);
});

e2e("prune clears ended sessions, and interrupted ones only with --all", async (box) => {
  for (const name of ["ended", "interrupted", "running"]) await box.serve(name, "exec cat");
  await box.ok("stop", "ended");
  await box.killHost("interrupted", "SIGTERM");
  assertEquals(await box.json("prune"), { removed: ["ended"] });
  assertEquals(await box.json("prune", "--all"), { removed: ["interrupted"] });
  assertEquals((await box.json("ls")).map(({ name }) => name), ["running"]);
});

e2e(
  "with stdout piped, attach is a plain stream that outlasts its stdin and ends with its reader",
  async (box) => {
    await box.serve("work", 'stty -echo; read -r line; echo "<$line>"; read -r line; yes');
    const piped = box.spawn(["attach", "work", "--mode", "drive"]);
    piped.write("é\n").then(() => piped.closeStdin());
    await piped.waitFor("<é>\r\n");
    assertMatch(piped.stdout, /^(é\r\n)?<é>\r\n$/);
    piped.kill("SIGTERM");
    assertEquals(await piped.exit(), 143);

    await box.ok("send", "work", "go");
    const script = '{ "$@" attach work; echo $? >code; } | head -c 100000 >/dev/null';
    const pipeline = box.program(["sh", "-c", script, "sh", ...RELAYKIT]);
    await pipeline.exit();
    assertEquals([textOf(box.path("code")), pipeline.stderr], ["141\n", ""]);
  },
);

e2e("a session cannot be attached from inside itself", async (box) => {
  await box.serve("loop", [
    "sh",
    "-c",
    '"$@" attach loop; echo code $?; exec cat',
    "sh",
    ...RELAYKIT,
  ]);
  await box.screenShows("loop", /inside that session[^]*code 1/);
});

e2e("the prefix key is set in a file as people save it, and a bad file is named", async (box) => {
  await box.serve("work", keyLogger());
  await box.screenShows("work", "ready");
  const settings = ".config/relaykit/settings.jsonc";
  box.write(settings, '\ufeff// préférences\r\n\r\n{ "prefix": "Ctrl+B", } // mine');
  const terminal = await box.attach("work");
  assertStringIncludes(terminal.lastRow, "Ctrl+B d");
  terminal.type("\x1dd\x02d");
  assertEquals(await terminal.exit(), 0);
  await until(() => textOf(box.path("input.log")) === "\x1dd");

  for (const text of ['{ "prefix": "Ctrl+C" }', '{ "prefx": "Ctrl+B" }', "{", "[".repeat(60_000)]) {
    box.write(settings, text);
    const { code, stderr } = await box.run(["attach", "work"]);
    assertEquals(code, 1);
    assertMatch(stderr, /^relaykit: cannot use the settings in .*settings.jsonc: .*\n$/);
  }
  // A host that leaves reads them once more, and would warn into the sandbox as that is removed.
  box.write(settings, "// nothing");
  await (await box.attach("work")).detach();
});

e2e("play keeps the order, shortens pauses, and leaves the terminal as it was", async (box) => {
  box.write(
    "a.cast",
    cast([0, "o", "\x1b[?1049h\x1b[?1000hone"], [3600, "i", "typed"], [7200, "o", " two"]),
  );
  for (const pace of [["--idle-limit", "0.01"], ["--speed", "100000"]]) {
    assertEquals(await box.ok("play", "a.cast", ...pace), "\x1b[?1049h\x1b[?1000hone two");
  }
  const terminal = box.terminal(["play", "a.cast"]);
  await terminal.waitFor("one");
  terminal.type("\x03");
  assertEquals(await terminal.exit(), 130);
  assertEquals([terminal.xterm.buffer.active.type, terminal.xterm.modes.mouseTrackingMode], [
    "normal",
    "none",
  ]);
});

e2e("play reads a recording as people save it, and says where a damaged one stops", async (box) => {
  const whole = cast([0, "o", "é"], [0, "o", "!"]);
  box.write("saved.cast", `\ufeff${whole.replaceAll("\n", "\r\n\r\n")}`);
  assertEquals(await box.ok("play", "saved.cast"), "é!");
  for (
    const [text, stdout, cause] of [
      [whole.slice(0, -4), "é", "cut short or damaged at line 3"],
      ["", "", "is empty"],
      ["hello\n", "", "is not a recording"],
      ['{"version":4}\n', "", "is asciicast version 4"],
    ]
  ) {
    const result = await box.run(["play", box.write("bad.cast", text)]);
    assertEquals([result.code, result.stdout], [1, stdout]);
    assertStringIncludes(result.stderr, cause);
  }
});

for (
  const [shell, start, load] of [
    ["bash", "bash --norc", "source <(relaykit completions bash)"],
    ["zsh", "zsh -f", "source <(relaykit completions zsh)"],
    ["fish", "fish --no-config", "relaykit completions fish | source"],
  ]
) {
  e2e(`${shell} completes commands, flags, their values and session names`, async (box) => {
    box.write(
      "bin/relaykit",
      `#!/bin/sh\nexec ${RELAYKIT.map(shellQuote).join(" ")} "$@"\n`,
      0o755,
    );
    await box.serve("workshop", "exec cat");
    const terminal = box.programInTerminal(start.split(" "), {
      env: { PATH: `${box.path("bin")}:${box.env.PATH}` },
      cols: 200,
    });
    terminal.type(`${load}; echo loaded$(echo .)\r`);
    await terminal.waitFor("loaded.");
    terminal.type("relaykit att\twor\t--mo\tpass\t");
    await terminal.waitFor("relaykit attach workshop --mode passthrough");
  });
}

e2e("completion offers runs, inbox actions and a value after an equals sign", async (box) => {
  box.write("data/runs/demo/journal.sqlite", "");
  const offers = (line) => box.ok("completions", "words", "--", ...line.split(" "));
  assertEquals(await offers("flows replay --at x "), "demo\n");
  assertEquals(await offers("inbox work h"), "hold\n");
  assertEquals(await offers("attach --mode = d"), "drive\n");
});
