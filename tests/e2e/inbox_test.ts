import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { InboxDatabase } from "../../lib/store/inbox_database.ts";
import { MAX_MESSAGE_BYTES } from "../../lib/protocol/session_info.ts";
import { Inbox } from "../../lib/store/inbox.ts";
import { awaitFile, keyLogger, LINE_LOGGER, rawPython } from "../support/children.ts";
import { Peer } from "../support/peer.ts";
import { Proxy } from "../support/proxy.ts";
import { e2e } from "../support/sandbox.ts";
import { textOf, until } from "../support/until.ts";

const lines = (box) => textOf(box.path("lines.log")).split("\n").slice(0, -1);
const typed = (box) => textOf(box.path("input.log"));
const says = (terminal, text) => terminal.until(() => terminal.lastRow.includes(text), text);
const modeOf = async (box) => (await box.json("inbox", "work")).mode;

/** Sends one more line and waits for it, so that nothing earlier can still be on its way. */
async function linesSoFar(box) {
  const marker = `marker ${crypto.randomUUID()}`;
  await box.ok("send", "work", marker);
  await until(() => lines(box).at(-1) === marker);
  return lines(box).filter((line) => !line.startsWith("marker "));
}

e2e(
  "messages sent in an outage are delivered once and in order, with no keystroke",
  async (box) => {
    await box.serve("work", LINE_LOGGER, ["--wake", "wake up"]);
    const terminal = await box.attach("work");
    await box.killHost("work");
    for (const text of ["one", "two", "two", "three"]) {
      const { code, stderr } = await box.run(["send", "work", text, "--id", text]);
      assertEquals(code, 0);
      assertStringIncludes(stderr, "is down; the message waits");
    }
    await box.serve("work", LINE_LOGGER, ["--wake", "wake up"]);
    await terminal.waitFor("got three");
    assertEquals(await box.json("send", "work", "one", "--id", "one"), {
      id: "one",
      state: "delivered",
      duplicate: true,
    });
    assertEquals(await linesSoFar(box), ["one", "two", "three"]);
    assertStringIncludes(
      (await box.run(["send", "work", "other", "--id", "one"])).stderr,
      "another text",
    );
  },
);

e2e(
  "with no backlog, --wake is sent once after each restart, however many clients return",
  async (box) => {
    const flags = ["--wake", "wake up", "--restart"];
    await box.serve("work", LINE_LOGGER, flags);
    const terminals = await Promise.all(
      ["drive", "drive", "view"].map((mode) => box.attach("work", mode)),
    );
    assertEquals(await linesSoFar(box), []);
    await until(async () => (await box.json("inbox", "work")).pending === 0);
    await box.killHost("work");
    await box.serve("work", LINE_LOGGER, flags);
    for (const terminal of terminals) await terminal.waitFor("got wake up");
    terminals[0].type("exit 1\r");
    await until(() => lines(box).length === 3);
    assertEquals(await linesSoFar(box), ["wake up", "wake up"]);
  },
);

e2e(
  "a message is bracketed if the child asked, and its control bytes are harmless",
  async (box) => {
    await box.serve("work", keyLogger("\x1b[?2004hready"));
    await box.run(["send", "work", "-"], { stdin: "\ufeffé\x1b[201~\x03\r\n\tend\r\n" });
    await until(() => typed(box).endsWith("\r"));
    assertEquals(typed(box), "\x1b[200~é␛[201~␃\n\tend\x1b[201~\r");
  },
);

e2e("a line longer than the kernel's line editor takes arrives whole", async (box) => {
  await box.serve("work", `stty -echo; ${LINE_LOGGER}`);
  const long = "héllo ".repeat(5000);
  await box.ok("send", "work", `short\n${long}\n${"x".repeat(4094)}`);
  assertEquals(await linesSoFar(box), ["short", long, "x".repeat(4094)]);
});

e2e("a message waits behind a half-typed line, and the status line says so", async (box) => {
  await box.serve("work", LINE_LOGGER);
  const terminal = await box.attach("work");
  for (const [draft, ending] of [["half", " done\r"], ["ab", "\x7f\x7f"], ["gone", "\x15"]]) {
    terminal.type(draft);
    await terminal.waitFor(new RegExp(`^${draft}$`, "m"));
    await box.ok("send", "work", `MSG ${draft}`);
    await says(terminal, "1 pending behind a half-typed line");
    terminal.type(ending);
    await terminal.until(() =>
      terminal.text.includes(`got MSG ${draft}`) && !terminal.text.includes("pending")
    );
  }
  assertEquals(lines(box), ["half done", "MSG half", "MSG ab", "MSG gone"]);
});

e2e("a message is not typed into a dialog", async (box) => {
  const child = rawPython(`out("Delete it all?\\r\\n> 1. Yes\\r\\n  2. No\\r\\n")
log(read()); out("\\x1b[2J\\x1b[H> ")
while True: log(read())`);
  await box.serve("work", child);
  const terminal = await box.attach("work");
  await box.ok("send", "work", "1 more thing");
  await says(terminal, "1 pending behind a dialog");
  terminal.type("2");
  await until(() => typed(box).endsWith("\r"));
  assertEquals(typed(box), "21 more thing\r");
});

e2e(
  "hold keeps messages back, flush lets the backlog through, and each write is a revision",
  async (box) => {
    const { socket } = await box.serve("work", LINE_LOGGER);
    const watcher = box.use(await Peer.framed(socket, {}));
    assertEquals((await box.json("inbox", "work", "hold")).revision, 1);
    for (const text of ["one", "unwanted"]) await box.ok("send", "work", text, "--id", text);
    await box.ok("inbox", "work", "drop", "unwanted");
    assertMatch(await box.ok("ls"), /work +running +\w+ +- +hold, 1 pending/);
    await box.ok("inbox", "work", "flush");
    await box.ok("send", "work", "two");
    await until(() => lines(box).length > 0 && watcher.messages.at(-1).inbox.pending === 1);
    const { mode, revision, messages } = await box.json("inbox", "work");
    assertEquals([mode, revision, messages.map(({ text }) => text), lines(box)], ["hold", 1, [
      "two",
    ], ["one"]]);
    assertEquals((await box.json("inbox", "work", "auto")).revision, 2);
    assertEquals(await linesSoFar(box), ["one", "two"]);
  },
);

e2e(
  "drive lifts a hold while it is connected, and again after an outage",
  async (box) => {
    await box.serve("work", LINE_LOGGER);
    await box.ok("inbox", "work", "hold");
    await box.ok("send", "work", "held");
    for (const endsInOutage of [false, true]) {
      const terminal = await box.attach("work");
      await terminal.waitFor("got held");
      await box.killHost("work", endsInOutage ? "SIGKILL" : "SIGTERM");
      await says(terminal, "reconnecting");
      assertEquals(await modeOf(box), "hold");
      if (!endsInOutage) {
        await box.serve("work", `echo got held; ${LINE_LOGGER}`);
        await says(terminal, "recovered");
        assertEquals(await modeOf(box), "auto");
      }
      await terminal.detach();
      assertEquals(await modeOf(box), "hold");
    }
  },
);

e2e("a hold is back when the last of its drivers has gone, even by SIGKILL", async (box) => {
  await box.serve("work", LINE_LOGGER);
  await box.ok("inbox", "work", "hold");
  const first = await box.attach("work");
  const second = await box.attach("work");
  await first.detach();
  assertEquals(await modeOf(box), "auto");
  second.kill("SIGKILL");
  await until(async () => await modeOf(box) === "hold");
});

e2e("a later write of the mode outlasts the driver, also through a reconnect", async (box) => {
  const session = await box.serve("work", LINE_LOGGER);
  const proxy = new Proxy(box, session);
  await box.ok("inbox", "work", "hold");
  const terminal = box.terminal(["attach", "--connection", proxy.file, "--mode", "drive"]);
  await says(terminal, "work | drive | Ctrl");
  terminal.type("\x1dh");
  await says(terminal, "drive | hold");
  proxy.cut();
  await says(terminal, "recovered | hold");
  await box.ok("inbox", "work", "auto");
  await terminal.detach();
  assertEquals(await modeOf(box), "auto");
});

e2e(
  "a message that a crash caught half-typed is uncertain, and waits for retry or drop",
  async (box) => {
    // The child does not read, so the host is certain to be still typing when it is killed.
    const { dir } = await box.serve("work", rawPython(`out("ready"); time.sleep(999)`));
    await box.run(["send", "work", "-", "--id", "big"], { stdin: "x".repeat(200_000) });
    using inbox = new Inbox(dir);
    await until(() => inbox.stateOf("big") === "claimed");
    await box.killHost("work");
    await box.serve("work", `stty -echo; ${LINE_LOGGER}`);
    await says(await box.attach("work"), "1 uncertain");
    assertEquals(await linesSoFar(box), []);
    assertMatch(await box.ok("inbox", "work"), /big +uncertain +x{60}…/);
    await box.ok("inbox", "work", "retry", "big");
    assertEquals(await linesSoFar(box), ["x".repeat(200_000)]);
    assertStringIncludes(
      (await box.run(["inbox", "work", "retry", "big"])).stderr,
      "it is delivered",
    );
  },
);

e2e(
  "messages that a session ended without are kept, and not given to the next of that name",
  async (box) => {
    await box.serve("work", awaitFile("go"));
    await box.ok("inbox", "work", "hold");
    await box.ok("send", "work", "rm -rf", "--id", "old");
    await box.ok("stop", "work");
    assertStringIncludes((await box.run(["send", "work", "late"])).stderr, "was stopped");
    assertMatch((await box.run(["prune"])).stderr, /undelivered messages.*prune work --all/);
    assertMatch(await box.ok("inbox", "work"), /hold.*, 1 stranded\n[^]*old +stranded +rm -rf/);
    assertEquals((await box.json("ls"))[0].inbox.stranded, 1);
    assertMatch((await box.run(["inbox", "work", "retry", "old"])).stderr, /start it again/);
    await box.serve("work", LINE_LOGGER);
    assertEquals(await linesSoFar(box), []);
    assertMatch(await box.ok("inbox", "work"), /, 1 stranded\n[^]*old +stranded +rm -rf/);
  },
);

e2e("a full inbox and an oversize message are refused, and nothing is evicted", async (box) => {
  const { dir } = await box.serve("work", "exec cat");
  await box.killHost("work");
  const tooLong = await box.run(["send", "work", "-"], {
    stdin: "x".repeat(MAX_MESSAGE_BYTES + 1),
  });
  assertEquals([tooLong.code, tooLong.stderr], [
    1,
    "relaykit: a message may have 1 MiB; send a path\n",
  ]);
  using inbox = new Inbox(dir);
  for (let i = 0; i < 64; i++) await inbox.add(`${i}`, "x".repeat(MAX_MESSAGE_BYTES));
  const { code, stderr } = await box.run(["send", "work", "one more"]);
  assert(code === 1 && stderr.includes("the inbox is full"), stderr);
  assertEquals([inbox.summary().pending, inbox.stateOf("0")], [64, "queued"]);
});

e2e("senders that race each get their message through once", async (box) => {
  await box.serve("work", LINE_LOGGER);
  const texts = Array.from({ length: 6 }, (_, i) => `message ${i}`);
  await Promise.all([...texts, ...texts].map((text) => box.ok("send", "work", text, "--id", text)));
  assertEquals((await linesSoFar(box)).sort(), texts);
});

e2e("a message that the program died without reading is uncertain, not delivered", async (box) => {
  await box.serve(
    "work",
    `[ -e go ] || { echo busy; ${awaitFile("go")}; exit 1; }; ${LINE_LOGGER}`,
    ["--restart"],
  );
  await box.ok("send", "work", "unread", "--id", "first");
  await box.screenShows("work", "unread");
  const terminal = await box.attach("work");
  await says(terminal, "1 pending");
  await box.ok("send", "work", "marker of a second");
  await says(terminal, "2 pending");
  box.write("go", "");
  assertEquals(await linesSoFar(box), []);
  assertMatch(await box.ok("inbox", "work"), /first +uncertain/);
});

e2e(
  "in a shell, a message waits just as long as something typed is left on the line",
  async (box) => {
    await box.serve("work", ["env", "PS1=$ ", "bash", "--norc", "--noprofile"]);
    const terminal = await box.attach("work");
    const types = (
      keys,
      row,
    ) => (terminal.type(keys), terminal.waitFor(new RegExp(`^${row}$`, "m")));
    const held = async (n) => {
      await box.ok("send", "work", `echo sent$((${n}))`);
      await says(terminal, "behind a half-typed line");
    };
    await terminal.waitFor("$");
    await types("echo KEEP\x1b[D\x1b[D\x1b[D\x1b[D\x15", "\\$ KEEP");
    await held(1);
    await types("\x03", "sent1");

    await terminal.waitFor(/^sent1\n\$$/m);
    await types("word", "\\$ word");
    await held(2);
    await types("\x17", "sent2");

    await types("seq 99 | less -X\r", ":");
    await types("G", "\\(END\\)");
    await held(3);
    await types("q", "sent3");
  },
);

e2e(
  "a message does not answer a question or a password prompt, but does give a name",
  async (box) => {
    const asks = ["Stage this hunk [y,n,q,a,d,e,?]?", "Ok to proceed? (y)", "#?", "Password:"];
    const questions = asks.map((question) =>
      `printf '%s ' '${question}'; read -r a; echo "$a" >>lines.log`
    );
    await box.serve(
      "work",
      `touch a b; cp -i a b; ${questions.join("; ")}; printf 'Your name? '; ${
        LINE_LOGGER.slice("echo ready".length + 1)
      }`,
    );
    const terminal = await box.attach("work");
    await terminal.waitFor("overwrite");
    await box.ok("send", "work", "yes");
    await says(terminal, "behind a dialog");
    terminal.type("n\r");
    for (const question of asks) {
      await terminal.waitFor(question);
      await box.ok("send", "work", "yes");
      await says(terminal, `${asks.indexOf(question) + 2} pending behind a dialog`);
      terminal.type("n\r");
    }
    await until(() => lines(box).length === 9);
    assertEquals(lines(box).join(""), `nnnn${"yes".repeat(5)}`);
  },
);

e2e("the inbox syncs all that a commit needs to outlast a power cut", (box) => {
  using database = new InboxDatabase(box.path("inbox.db"), 0);
  const EXTRA = 3;
  assertEquals(database.run("PRAGMA synchronous")[0].synchronous, EXTRA);
  assertEquals(database.run("PRAGMA fullfsync")[0].fullfsync, 1);
});
