/** The program sees its driver's terminal and login as they are. */
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { agent, flow } from "../flows/runs.ts";
import { awaitFile, keyLogger, rawPython } from "../support/children.ts";
import { e2e, linuxE2e, RELAYKIT } from "../support/sandbox.ts";
import { isAlive, textOf, until } from "../support/until.ts";

const typed = (box) => textOf(box.path("input.log"));
const logs = (box, text) =>
  until(() => typed(box) === text, () => `${JSON.stringify([text, typed(box)])}`);

const background = (colour) => `\x1b]11;rgb:${colour}/${colour}/${colour}\x07`;
const WHITE = {
  "\x1b]11;?": background("ffff"),
  "\x1b]4;1;?": "\x1b]4;1;rgb:aaaa/1111/2222\x1b\\",
  "\x1b]4;200;?": "\x1b]4;200;rgb:0101/0202/0303\x1b\\",
  "\x1b[14t": "\x1b[4;480;800t",
  "\x1b[>q": "\x1bP>|SomeTerm 1.2\x1b\\",
  "\x1b[?2027$p": "\x1b[?2027;3$y",
  "\x1bP+q544e": "\x1bP1+r544e=78\x1b\\",
};

/** Logs its input, and prints whatever the test puts in the file `say`. */
const SPEAKER = rawPython(`import select
out("ready")
while True:
    if select.select([0], [], [], 0.01)[0]: log(read())
    if os.path.exists("say"): text = open("say").read(); os.remove("say"); out(text)`);

/** Has the speaker print `text`, with its log emptied first. */
function say(box, text) {
  box.write("input.log", "");
  Deno.renameSync(box.write("draft", text), box.path("say"));
}

/** Attaches a driver, and waits until the host has what its terminal said. */
async function drive(box, options, mode) {
  box.write("input.log", "");
  const terminal = await box.attach("work", mode, options);
  await terminal.waitFor("ready");
  terminal.type(".");
  await until(() => typed(box).endsWith("."));
  return terminal;
}

e2e("the program learns what the driver's terminal knows, in the order asked", async (box) => {
  await box.serve("work", SPEAKER);
  const terminal = await drive(box, { answers: { ...WHITE } });
  const exchanges = [
    ["\x1b]11;?\x07", background("ffff")],
    ["\x1b]4;1;?\x07", "\x1b]4;1;rgb:aaaa/1111/2222\x07"],
    ["\x1b]4;200;?\x1b\\", "\x1b]4;200;rgb:0101/0202/0303\x1b\\"],
    ["\x1b[?996n", "\x1b[?997;2n"],
    ["\x1b[16t", "\x1b[6;20;10t"],
    ["\x1b[14t", "\x1b[4;460;800t"],
    ["\x1b[18t", "\x1b[8;23;80t"],
    ["\x1b[>q", "\x1bP>|SomeTerm 1.2\x1b\\"],
    ["\x1b[?2027$p", "\x1b[?2027;3$y"],
    ["\x1b[?2048$p", "\x1b[?2048;2$y"],
    ["\x1b[?u", ""],
    ["\x1b]52;c;?\x07", ""],
    ["\x1b[c", "\x1b[?1;2c"],
  ];
  say(box, exchanges.map(([query]) => query).join(""));
  await logs(box, exchanges.map(([, reply]) => reply).join(""));
  say(box, "\x1bP+q544e\x1b\\\x1b[c");
  await logs(box, "\x1bP1+r544e=78\x1b\\\x1b[?1;2c");
  assert(!terminal.raw.includes("]52;"));

  await terminal.detach();
  say(box, "\x1b]11;?\x07\x1b]11;#123456\x07\x1b]11;?\x07");
  await logs(box, `${background("ffff")}\x1b]11;#123456\x07`);
});

e2e("a program that serve --attach starts has the colours at its first query", async (box) => {
  const child = keyLogger("\x1b]11;?\x07");
  const terminal = box.terminal(["sidechannel", "serve", "--attach", "--", ...child], {
    answers: WHITE,
  });
  await logs(box, background("ffff"));
  await terminal.waitFor("drive");
});

e2e("a change of theme, or of terminal, reaches a program that has asked for it", async (box) => {
  await box.serve("work", SPEAKER);
  say(box, "\x1b[?2031h!");
  await box.screenShows("work", "!");
  const terminal = await drive(box, { answers: { ...WHITE } });
  assertEquals(typed(box), "\x1b[?997;2n.");
  terminal.answers["\x1b]11;?"] = background("1111");
  terminal.type("\x1b[?997;1n");
  await logs(box, "\x1b[?997;2n.\x1b[?997;1n");
  await until(async () => {
    say(box, "\x1b]11;?\x07");
    return await until(() => typed(box)) === background("1111");
  });
});

e2e("sizes in pixels and in band leave out the status line", async (box) => {
  await box.serve("work", SPEAKER);
  const terminal = await drive(box, { answers: { "\x1b[16t": "\x1b[6;20;10t" } });
  say(box, "\x1b[?2048h");
  await logs(box, "\x1b[48;23;80;460;800t");
  terminal.type("\x1b[48;30;90;600;900t");
  terminal.resize(90, 30);
  await logs(box, "\x1b[48;23;80;460;800t\x1b[48;29;90;580;900t");
});

e2e("the program has the focus while any driver has", async (box) => {
  await box.serve("work", keyLogger("\x1b[?1004hready"));
  await box.screenShows("work", "ready");
  const first = await box.attach("work");
  first.type("\x1b[Ia");
  await logs(box, "\x1b[Ia");
  await first.detach();
  await logs(box, "\x1b[Ia\x1b[O");
  await box.attach("work", "view");
  const [second, third] = [await box.attach("work"), await box.attach("work")];
  second.type("\x1b[Ob");
  await logs(box, "\x1b[Ia\x1b[O\x1b[Ib");
  third.type("\x1b[O");
  await logs(box, "\x1b[Ia\x1b[O\x1b[Ib\x1b[O");
});

e2e("bells and notices reach a painted driver once, and settings a late one", async (box) => {
  await box.serve("work", SPEAKER);
  const terminals = [
    await drive(box, { cols: 120, rows: 40 }),
    await drive(box, { cols: 60, rows: 20 }),
  ];
  const notices = [
    "\x1b]9;done\x07",
    "\x1b]52;c;aGk=\x07",
    "\x1b]777;notify;a;b\x07",
    "\x1b]99;;hi\x1b\\",
  ];
  const settings = [
    "\x1b]7;file:///tmp\x07",
    "\x1b]9;4;1;50\x07",
    "\x1b]1337;SetUserVar=a=Yg==\x07",
    "\x1b]22;wait\x07",
  ];
  let bells = 0;
  for (const { xterm } of terminals) xterm.onBell(() => bells++);
  say(
    box,
    `${notices.join("")}${settings.join("")}\x07\x1b]0;kept\x07\x1b[22t\x1b]0;gone\x07\x1b[23tsaid`,
  );
  for (const terminal of terminals) await terminal.waitFor("said");
  say(box, "again");
  for (const terminal of terminals) {
    await terminal.waitFor("again");
    for (const notice of notices) assertEquals(terminal.raw.split(notice).length, 2, notice);
    for (const setting of settings) assertStringIncludes(terminal.raw, setting);
  }
  assertEquals(bells, 2);
  const late = await box.attach("work", "view");
  await late.waitFor("again");
  for (const setting of [...settings, "\x1b]0;kept\x07"]) assertStringIncludes(late.raw, setting);
  assertEquals(notices.filter((notice) => late.raw.includes(notice)), []);
  await late.detach();
  assertStringIncludes(late.raw, "\x1b]9;4;0\x07");
});

e2e("the prefix and its commands work on any layout", async (box) => {
  await box.serve("work", keyLogger());
  for (
    const keys of ["\x1b[1098::93;5u\x1b[1074::100u", "\x1b[1098;5uв", "\x1dδ", "\x1b[252::93;5ud"]
  ) {
    const terminal = await box.attach("work");
    terminal.type(keys);
    assertEquals(await terminal.exit(), 0, keys);
  }
  const viewer = await box.attach("work", "view");
  viewer.type("\x1b[1089::99;5u");
  assertEquals(await viewer.exit(), 0);
  assertEquals(typed(box), "");
});

e2e("Enter on the keypad ends a half-typed line", async (box) => {
  await box.serve("work", keyLogger());
  const terminal = await box.attach("work");
  terminal.type("draft\x1b[57414u");
  await until(() => typed(box).endsWith("u"));
  await box.ok("send", "work", "next");
  await until(() => typed(box).endsWith("next\r"));
});

for (const dataDir of ["data", "deep/".repeat(30)]) {
  e2e(`the ssh agent is that of whoever drives, ${dataDir.length} bytes down`, async (box) => {
    const login = (name) => ({
      env: { SSH_AUTH_SOCK: box.path(name) },
      agent: Deno.listen({ transport: "unix", path: box.path(name) }),
    });
    const [first, second] = [login("first"), login("second")];
    const child = rawPython(`import socket
out("ready")
while read():
    with socket.socket(socket.AF_UNIX) as agent:
        agent.connect(os.environ["SSH_AUTH_SOCK"]); log(agent.getpeername()[-6:].encode())`);
    await box.run(["sidechannel", "serve", "--detach", "--name", "work", "--", ...child], first);
    await box.screenShows("work", "ready");
    first.agent.close();
    (await box.attach("work", "drive", second)).type("x");
    await logs(box, "second");
    second.agent.close();
  }, { dataDir });
}

e2e("a ring of sessions that drive each other is refused", async (box) => {
  const attach = (name) =>
    `${RELAYKIT.map((word) => `'${word}'`).join(" ")} attach ${name} --mode drive`;
  await box.serve("c", `${awaitFile("go")}; ${attach("a")}; echo code $?; exec cat`, [
    "--size",
    "120x24",
  ]);
  await box.serve("b", attach("c"), ["--size", "120x24"]);
  await box.serve("a", attach("b"), ["--size", "120x24"]);
  await box.screenShows("a", /c \| drive[^]*b \| drive/);
  box.write("go", "");
  await box.screenShows("a", /each would be inside the other[^]*code 1/);
});

const NOHUP = `nohup sh -c 'echo $$ >pid; exec sleep 99' >/dev/null 2>&1 & ${awaitFile("pid")}`;

e2e("a nohup job outlives a shell that exits, but not a stop or a step's end", async (box) => {
  const job = () => until(() => Number(textOf(box.path("pid"))));
  await box.ok("sidechannel", "serve", "--", "sh", "-c", NOHUP);
  const spared = await job();
  assert(isAlive(spared));
  Deno.kill(spared, "SIGKILL");

  Deno.removeSync(box.path("pid"));
  await box.serve("work", `${NOHUP}; exec cat`);
  const stopped = await job();
  await box.ok("stop", "work");
  assert(!isAlive(stopped));

  Deno.removeSync(box.path("pid"));
  await box.ok(...flow(box, [agent(box, "a", NOHUP)]));
  assert(!isAlive(await job()));
});

e2e("an unattended step is not left in a pager", async (box) => {
  const script = "seq 200 >long; git diff --no-index /dev/null long; echo finished";
  const { code, stderr } = await box.run(flow(box, [agent(box, "a", script)]), {
    env: { PAGER: "less" },
  });
  assertEquals(code, 0, stderr);
});

e2e("a step that waits for a person says so", async (box) => {
  const runner = box.spawn(flow(box, [agent(box, "a", "printf 'Go on? [y/n] '; read answer")]));
  await runner.waitFor(/waits for a key/, "stderr");
  assertStringIncludes(await box.ok("flows", "status", "r"), "waits for a key");
  (await box.attach("r/a")).type("y\r");
  assertEquals(await runner.exit(), 0);
});

linuxE2e("the rest of the environment arrives whole, whatever its names and bytes", async (box) => {
  const env = { "a.b": "1", "BASH_FUNC_f%%": "() { :\n}", EMPTY: "", LINES_2: "a\nb=c" };
  const serve = [
    ...RELAYKIT,
    "sidechannel",
    "serve",
    "--detach",
    "--",
    "cp",
    "/proc/self/environ",
    "env",
  ];
  const latin1 =
    `import os, sys; os.environb[b"LATIN"] = b"caf\\xe9"; os.execv(sys.argv[1], sys.argv[1:])`;
  const python = await box.program(["python3", "-c", "import sys; print(sys.executable, end='')"]);
  await python.exit();
  assertEquals(await box.program([python.stdout, "-c", latin1, ...serve], { env }).exit(), 0);
  await until(() => textOf(box.path("env")));
  const got = String.fromCharCode(...Deno.readFileSync(box.path("env"))).split("\0");
  for (const [name, value] of Object.entries({ ...env, LATIN: "café" })) {
    assert(got.includes(`${name}=${value}`), `${name} is not in ${got}`);
  }
  assertEquals(got.filter((entry) => /^RELAYKIT_(RAW|SAVED)/.test(entry)), []);
});
