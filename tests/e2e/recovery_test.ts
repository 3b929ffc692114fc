import { assert, assertEquals, assertNotEquals, assertStringIncludes } from "@std/assert";
import { awaitFile, LINE_LOGGER, rawPython } from "../support/children.ts";
import { Proxy } from "../support/proxy.ts";
import { e2e } from "../support/sandbox.ts";
import { textOf, until } from "../support/until.ts";

const lines = (box) => textOf(box.path("lines.log")).split("\n").slice(0, -1);
const says = (terminal, text) => terminal.until(() => terminal.lastRow.includes(text), text);
const keyOf = ({ dir }) => JSON.parse(textOf(`${dir}/connection.json`)).key;

/** Drives `session` through a proxy. */
async function driveThroughProxy(box, session, mode = "drive") {
  const proxy = new Proxy(box, session);
  const terminal = box.terminal(["attach", "--connection", proxy.file, "--mode", mode]);
  await terminal.waitFor("ready");
  return { proxy, terminal };
}

for (const signal of ["SIGKILL", "SIGTERM"]) {
  e2e(
    `every mode recovers from ${signal} of the host and a restart, and drops keys visibly`,
    async (box) => {
      const { id } = await box.serve("work", LINE_LOGGER);
      const viewer = await box.attach("work", "view");
      const bare = await box.attach("work", "passthrough");
      const driver = await box.attach("work", "drive", { cols: 80, rows: 20 });
      driver.type("before\r");
      for (const terminal of [viewer, bare, driver]) await terminal.waitFor("got before");

      await box.killHost("work", signal);
      for (const terminal of [viewer, bare, driver]) await says(terminal, "reconnecting (attempt");
      await bare.detach();
      driver.type("lost\r");
      await says(driver, "5 typed keys dropped");
      assertEquals(
        (await box.serve("work", `${awaitFile("go")}; stty size; ${LINE_LOGGER}`)).id,
        id,
      );
      await Promise.all([
        says(viewer, "recovered"),
        says(driver, "recovered | 5 typed keys dropped"),
      ]);

      box.write("go", "");
      await driver.waitFor("19 80\nready");
      driver.type("after\r");
      for (const terminal of [viewer, driver]) {
        await terminal.until(() =>
          terminal.text.includes("got after") && !terminal.text.includes("recovered")
        );
        const shown = terminal.lines({ scrollback: true }).filter((line) =>
          line && !line.includes("| drive")
        );
        assertEquals(shown, [
          "ready",
          "before",
          "got before",
          "19 80",
          "ready",
          "after",
          "got after",
        ]);
      }
      assertEquals(lines(box), ["before", "after"]);
    },
  );
}

const COUNTER = rawPython(`out("ready\\r\\n"); n = 0
while not os.path.exists("go"): time.sleep(0.01)
while not os.path.exists("enough"): n += 1; out(f"\\x1b[32m{n}"); time.sleep(0.001); out("é\\x1b[0m\\r\\n")
out("END"); read()`);

for (const mode of ["drive", "view", "a pipe"]) {
  e2e(`clean closes in the midst of output lose and repeat nothing in ${mode}`, async (box) => {
    const proxy = new Proxy(box, await box.serve("count", COUNTER));
    const attach = ["attach", "--connection", proxy.file];
    const client = mode === "a pipe"
      ? box.spawn(attach)
      : box.terminal([...attach, "--mode", mode]);
    await client.waitFor("ready");
    box.write("go", "");
    const received = () => client.raw ?? client.stdout;
    for (let cuts = 1; cuts <= 10; cuts++) {
      const before = received().length;
      await until(() => proxy.count === cuts && received().length > before + 2000);
      proxy.cut();
    }
    box.write("enough", "");
    await client.waitFor("END");
    if (client.lines) await client.until(() => !client.text.includes("recover"));
    const shown = client.lines?.({ scrollback: true }) ??
      client.stdout.replace(/\p{Cc}\[\d+m/gu, "").split("\r\n");
    const numbered = shown.flatMap((line) => line.match(/\d+é/g) ?? []);
    assertEquals(numbered, numbered.map((_, i) => `${i + 1}é`));
    assertEquals(numbered.at(-1), /(\S+)\nEND/.exec(await box.ok("screen", "count"))[1]);
  });
}

e2e(
  "input that dies while output lives starts recovery, and the doubt about keys is shown",
  async (box) => {
    const session = await box.serve(
      "work",
      `while :; do printf .; sleep 0.2; done & ${LINE_LOGGER}`,
    );
    const { proxy, terminal } = await driveThroughProxy(box, session);
    proxy.swallowInput();
    terminal.type("swallowed\r");
    await says(terminal, "recovered | last keys may be lost");
    terminal.type("heard\r");
    await terminal.waitFor("got heard");
    assertEquals([lines(box), proxy.count], [["heard"], 2]);
  },
);

e2e("a half-closed input direction starts recovery", async (box) => {
  const { proxy, terminal } = await driveThroughProxy(box, await box.serve("work", LINE_LOGGER));
  proxy.halfClose();
  await says(terminal, "recovered");
  terminal.type("heard\r");
  await terminal.waitFor("got heard");
});

e2e("a frozen host is noticed, but a child that is slow to read is no fault", async (box) => {
  await box.serve("frozen", LINE_LOGGER);
  const child = rawPython(`out("ready"); count = 0
while not os.path.exists("go"): time.sleep(0.02)
while count < 20 << 20: count += len(read())
out(f" read {count}"); read()`);
  const slow = await driveThroughProxy(box, await box.serve("slow", child));
  const terminal = await box.attach("frozen");
  slow.terminal.type("x".repeat(20 << 20));

  // Twice, so that the other attach waits for longer than it takes to give a host up.
  for (let round = 0; round < 2; round++) {
    Deno.kill(box.hostPid("frozen"), "SIGSTOP");
    await says(terminal, "reconnecting");
    Deno.kill(box.hostPid("frozen"), "SIGCONT");
    await says(terminal, "recovered");
  }
  terminal.type("thawed\r");
  await terminal.waitFor("got thawed");
  box.write("go", "");
  await slow.terminal.waitFor(`read ${20 << 20}`);
  assertEquals(slow.proxy.count, 1);
});

e2e(
  "--restart respawns a crashed child behind the same socket, with its modes undone",
  async (box) => {
    await box.serve(
      "work",
      `[ -e once ] || printf '\\033[?1049h\\033[?1000h'; : >once; ${LINE_LOGGER}`,
      ["--restart"],
    );
    const terminal = await box.attach("work");
    await terminal.waitFor("ready");
    terminal.type("exit 3\r");
    await terminal.until(() =>
      terminal.xterm.buffer.active.type === "normal" && terminal.text.includes("ready")
    );
    assertEquals(terminal.xterm.modes.mouseTrackingMode, "none");
    terminal.type("again\rexit 0\r");
    assertEquals([await terminal.exit(), lines(box)], [0, ["again"]]);
    assert(!terminal.raw.includes("reconnecting"));
  },
);

e2e("a restarted host may change its socket and key", async (box) => {
  const first = await box.serve("work", LINE_LOGGER, ["--require-key"]);
  const ways = [["work"], ["--external-pty", first.socket], [
    "--connection",
    `${first.dir}/connection.json`,
  ]];
  const terminals = ways.map((way) => box.terminal(["attach", ...way, "--mode", "drive"]));
  for (const terminal of terminals) await terminal.waitFor("ready");
  const oldKey = keyOf(first);
  await box.killHost("work");
  await box.serve("work", `echo moved; ${LINE_LOGGER}`, [
    "--require-key",
    "--socket",
    "elsewhere.sock",
  ]);
  assertNotEquals(keyOf(first), oldKey);
  for (const [i, terminal] of terminals.entries()) {
    await terminal.waitFor("moved");
    terminal.type(`way ${i}\r`);
    await terminal.waitFor(`got way ${i}`);
  }
});

e2e("a key that is stale only because of a restart is read again", async (box) => {
  const session = await box.serve("work", LINE_LOGGER, ["--require-key"]);
  const { proxy, terminal } = await driveThroughProxy(box, session);
  await box.killHost("work");
  await box.serve("work", `echo second; ${LINE_LOGGER}`, ["--require-key"]);
  await until(() => proxy.count > 4, "attempts with the old key");
  box.write(
    "next.json",
    JSON.stringify({ ...JSON.parse(textOf(proxy.file)), key: keyOf(session), epoch: 2 }),
  );
  Deno.renameSync(box.path("next.json"), proxy.file);
  await terminal.waitFor("second");
});

for (
  const [way, leave, code] of [
    ["the prefix", (terminal) => terminal.type("\x1dd"), 0],
    ["Ctrl+C", (terminal) => terminal.type("\x03"), 0],
    ["SIGTERM", (terminal) => terminal.kill("SIGTERM"), 143],
  ]
) {
  e2e(`${way} ends an attach during backoff with ${code}`, async (box) => {
    await box.serve("work", `printf '\\033[?1049h'; ${LINE_LOGGER}`);
    const terminal = await box.attach("work");
    await terminal.waitFor("ready");
    await box.killHost("work");
    await says(terminal, "attempt 3");
    leave(terminal);
    assertEquals([await terminal.exit(), terminal.xterm.buffer.active.type], [code, "normal"]);
    assert(!terminal.text.includes("reconnecting"), terminal.text);
  });
}

e2e("exhaustion exits 75 and names the cause", async (box) => {
  await box.serve("work", LINE_LOGGER);
  const piped = box.spawn(["attach", "work", "--reconnect-timeout", "0.5"]);
  await piped.waitFor("ready");
  await box.killHost("work", "SIGTERM");
  assertEquals(await piped.exit(), 75);
  assertStringIncludes(piped.stderr, "reconnecting (attempt 1)");
  assertStringIncludes(
    piped.stderr,
    'gave up reconnecting to "work" after 0.5 s: the host of "work" is down',
  );
});

for (
  const [what, end, code] of [
    ["the child's exit 0", (box) => box.ok("send", "work", "exit 0"), 0],
    ["the child's exit 9", (box) => box.ok("send", "work", "exit 9"), 1],
    ["stop", (box) => box.ok("stop", "work"), 0],
    [
      "stop with the host dead",
      (box) => box.killHost("work").then(() => box.ok("stop", "work")),
      0,
    ],
  ]
) {
  e2e(`${what} during an outage is not retried`, async (box) => {
    const { proxy, terminal } = await driveThroughProxy(box, await box.serve("work", LINE_LOGGER));
    proxy.open = false;
    proxy.cut();
    await says(terminal, "reconnecting");
    await end(box);
    assertEquals(await terminal.exit(), code);
  });
}

e2e("another session on the socket is final, and gets no keystroke", async (box) => {
  await box.serve("first", LINE_LOGGER, ["--socket", "shared.sock"]);
  const terminal = box.terminal(["attach", "--external-pty", "shared.sock", "--mode", "drive"]);
  await terminal.waitFor("ready");
  await box.killHost("first");
  await box.serve("second", LINE_LOGGER, ["--socket", "shared.sock"]);
  assertEquals(await terminal.exit(), 77);
  assertStringIncludes(terminal.text, 'another session, "second"');
});

e2e("a key that is wrong for the current host is final", async (box) => {
  const { proxy, terminal } = await driveThroughProxy(
    box,
    await box.serve("work", LINE_LOGGER, ["--require-key"]),
  );
  box.write("proxy.json", JSON.stringify({ ...JSON.parse(textOf(proxy.file)), key: "wrong" }));
  proxy.cut();
  assertEquals(await terminal.exit(), 77);
});

e2e("a session that is absent, down or over at the first connect exits 1", async (box) => {
  await box.serve("down", "exec cat");
  await box.killHost("down");
  await box.run(["sidechannel", "serve", "--name", "over", "--", "true"]);
  for (
    const [way, cause] of [
      [["nobody"], 'no session "nobody"'],
      [["down"], 'the host of "down" is down'],
      [["over"], "exited with status 0"],
      [["--external-pty", "no.sock"], "no session listens at"],
      [["--connection", "no.json"], "no connection file"],
    ]
  ) {
    const { code, stderr } = await box.run(["attach", ...way]);
    assertEquals(code, 1);
    assertStringIncludes(stderr, cause);
  }
});
