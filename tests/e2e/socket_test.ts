import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { decode, encode } from "../../lib/bytes.ts";
import { MAX_CLIENTS } from "../../lib/host/clients.ts";
import { Channel } from "../../lib/wire/channel.ts";
import { keyLogger, rawPython } from "../support/children.ts";
import { Peer } from "../support/peer.ts";
import { e2e } from "../support/sandbox.ts";
import { textOf, until } from "../support/until.ts";

const typed = (box) => textOf(box.path("input.log"));

async function serveLogger(box, flags) {
  const session = await box.serve("keys", keyLogger(), flags);
  await box.screenShows("keys", "ready");
  return session;
}

e2e("only a plain driver types, also in the greeting's own packet", async (box) => {
  const { socket } = await serveLogger(box);
  for (const mode of ["view", "passthrough", "drive"]) {
    await box.use(await Peer.plain(socket, `HELLO ${mode}\n<${mode}>`)).waitFor("ready");
  }
  await until(() => typed(box));
  assertEquals(typed(box), "<drive>");
});

e2e("a plain driver that writes and leaves without reading loses no input", async (box) => {
  const { socket } = await serveLogger(box);
  const peer = await Peer.plain(socket, `HELLO drive\n${"x".repeat(100_000)}`, { stalled: true });
  await peer.channel.drained();
  peer.channel.close();
  await until(() => typed(box).length === 100_000);
});

e2e("a plain viewer that has stopped sending still gets output", async (box) => {
  const { socket } = await box.serve("echo", "echo before; exec cat");
  const socat = box.program([
    "sh",
    "-c",
    `echo HELLO view | exec socat -t 99 - UNIX-CONNECT:${socket}`,
  ]);
  await socat.waitFor("before");
  await box.ok("send", "echo", "after");
  await socat.waitFor("after");
  await box.ok("stop", "echo");
  assertEquals(await socat.exit(), 0);
});

e2e("garbage, oversize frames and silence cost only their own connection", async (box) => {
  const { socket } = await serveLogger(box);
  const driver = await box.attach("keys");
  const greetings = [
    "",
    "HELLO drive",
    "HELLO root\n",
    "hello view\n",
    "x".repeat(1 << 20),
    "RELAYKIT 1\n",
    "RELAYKIT 1\nJ\x7f\x7f\x7f\x7f",
    "RELAYKIT 1\nJ\0\0\0\x02{]",
    "RELAYKIT 1\nI\0\0\0\x01x",
    "RELAYKIT 1\n?",
  ];
  const peers = await Promise.all(greetings.map((greeting) => Peer.plain(socket, greeting)));
  const turncoat = await Peer.framed(socket, { mode: "drive" });
  turncoat.channel.write(encode("I\x7f\0\0\0"));
  for (const peer of [...peers, turncoat]) await box.use(peer).untilClosed();
  assert(peers.every(({ text }) => !text.includes("ready")));
  assertStringIncludes(turncoat.messages.at(-1).message, "over the limit");
  driver.type("fine");
  await until(() => typed(box) === "fine");
});

e2e("a newer protocol is refused with both versions named", async (box) => {
  const { socket } = await serveLogger(box);
  const peer = box.use(await Peer.plain(socket, "RELAYKIT 2\n"));
  await peer.waitFor("the host speaks protocol 1 and the client 2");
});

e2e("one client too many is refused, and there is room again when one has gone", async (box) => {
  const { socket } = await serveLogger(box);
  const crowd = [];
  while (crowd.length < MAX_CLIENTS) {
    crowd.push(box.use(await Peer.plain(socket, "HELLO view\n")));
    await crowd.at(-1).waitFor("ready");
  }
  const { code, stderr } = await box.run(["attach", "keys"]);
  assertEquals([code, stderr], [
    1,
    `relaykit: session "keys" has ${MAX_CLIENTS} clients; detach one first\n`,
  ]);
  assert(crowd.every(({ closed }) => !closed));
  crowd[0].channel.close();
  await (await box.attach("keys")).waitFor("ready");
});

e2e("a framed viewer can neither type, resize nor hold the inbox", async (box) => {
  const { socket } = await serveLogger(box);
  const size = { cols: 30, rows: 10 };
  const viewer = box.use(await Peer.framed(socket, { window: { view: size, wants: size } }));
  viewer.type("no");
  for (const type of ["window", "toggle-hold", "from-a-later-release", "ping"]) {
    viewer.channel.send({ type, view: size, wants: size, id: 1 });
  }
  await viewer.message("pong");
  const driver = box.use(await Peer.framed(socket, { mode: "passthrough" }));
  driver.type("yes");
  const { size: { cols }, inbox: { hold } } = await driver.message("status");
  assertEquals([await until(() => typed(box)), cols, hold], ["yes", 80, false]);
});

e2e("the size is the newest driver's, or that of the last to really type", async (box) => {
  const child = rawPython(`def size(*_): log(b"(%dx%d)" % tuple(os.get_terminal_size()))
signal.signal(signal.SIGWINCH, size); out("ready")
while True: log(read())`);
  await box.serve("size", child);
  await box.screenShows("size", "ready");
  const logs = (text) => until(() => typed(box).includes(text), () => `${text} in ${typed(box)}`);
  const first = await box.attach("size", "passthrough", { cols: 100, rows: 30 });
  await logs("(100x30)");
  const second = await box.attach("size", "passthrough", { cols: 90, rows: 20 });
  await logs("(90x20)");
  first.resize(110, 35);
  await first.until(() => first.raw.split("\x1b[?2026l").length > 3, "a paint for the new window");
  first.type("\x1b[I\x1b[?1;2c");
  await logs("\x1b[I\x1b[?1;2c");
  assert(!typed(box).includes("110"));
  first.type("k");
  await logs("(110x35)");
  await second.until(() => second.lastRow.includes("window is smaller"));
  await first.detach();
  await until(() => typed(box).endsWith("(90x20)"));
  await second.until(() => second.lastRow === "");
});

e2e("with --require-key, only a client that has the current key gets in", async (box) => {
  const { socket, dir } = await serveLogger(box, ["--require-key", "--socket", "open.sock"]);
  const plain = box.use(await Peer.plain(socket, "HELLO drive\nno"));
  await plain.untilClosed();
  assertEquals(plain.text, "");
  const file = JSON.parse(textOf(`${dir}/connection.json`));
  const forged = box.write("forged.json", JSON.stringify({ ...file, key: "guess" }));
  for (const way of [["--external-pty", socket], ["--connection", forged]]) {
    const { code, stdout, stderr } = await box.run(["attach", ...way]);
    assertEquals([code, stdout], [77, ""]);
    assertStringIncludes(stderr, "needs its current key");
  }
  await box.terminal(["attach", "--connection", `${dir}/connection.json`]).waitFor("ready");
  assertEquals(typed(box), "");
});

/** A server of the plain dialect alone, which echoes in capitals. */
function plainServer(box) {
  const listener = Deno.listen({ transport: "unix", path: box.path("plain.sock") });
  const server = { greetings: [], channels: [], close: () => listener.close() };
  const accepting = (async () => {
    for await (const connection of listener) {
      const channel = new Channel(connection);
      server.channels.push(channel);
      const greeting = await channel.readLine(99);
      server.greetings.push(greeting);
      if (greeting?.startsWith("HELLO ")) channel.write(encode("welcome\r\n"));
      else channel.close();
      (async () => {
        for (let bytes; (bytes = await channel.readBytes());) {
          channel.write(encode(decode(bytes).toUpperCase()));
        }
      })();
    }
  })();
  server.hangUp = () => server.channels.splice(0).forEach((channel) => channel.close());
  box.use({ [Symbol.asyncDispose]: () => (server.hangUp(), accepting) });
  return server;
}

e2e(
  "attach falls back to a server that speaks only the plain dialect, and never takes its close for an end",
  async (box) => {
    const server = plainServer(box);
    const args = [
      "attach",
      "--external-pty",
      "plain.sock",
      "--mode",
      "drive",
      "--reconnect-timeout",
      "2",
    ];
    const terminal = box.terminal(args);
    await terminal.waitFor(/welcome[^]*plain.sock \| drive/);
    terminal.type(Array.from({ length: 40 }, (_, i) => `line ${i}\r\n`).join(""));
    await terminal.until(() =>
      terminal.lines()[21] === "LINE 39" && terminal.lastRow.includes("drive")
    );
    assertEquals(server.greetings, ["RELAYKIT 1", "HELLO drive"]);
    server.hangUp();
    await terminal.waitFor(/LINE 39\nwelcome[^]*recovered/);
    server.close();
    server.hangUp();
    assertEquals(await terminal.exit(), 75);
  },
);
