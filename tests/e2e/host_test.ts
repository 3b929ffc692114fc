import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync } from "node:fs";
import { awaitFile, keyLogger, rawPython } from "../support/children.ts";
import { Peer } from "../support/peer.ts";
import { e2e, linuxE2e } from "../support/sandbox.ts";
import { isAlive, textOf, until } from "../support/until.ts";

const serve = (...args) => ["sidechannel", "serve", ...args];
const modeOf = (path) => (Deno.statSync(path).mode & 0o777).toString(8);

e2e("in the foreground the host prints its socket and exits as its child did", async (box) => {
  const exited = await box.run(serve("--name", "a", "--", "sh", "-c", "exit 7"));
  assertEquals(exited, { code: 7, stdout: "", stderr: `PTY ${box.dataDir}/sessions/a/pty.sock\n` });
  assertEquals((await box.run(serve("--name", "b", "--", "sh", "-c", "kill -9 $$"))).code, 137);
  assertMatch(await box.ok("ls"), /a +exited with status 7 .*\nb +killed by signal 9 /);
});

e2e("every byte value passes unchanged in both directions, in both dialects", async (box) => {
  const all = Uint8Array.from({ length: 256 * 300 }, (_, i) => (i * 7) % 256);
  for (const framed of [false, true]) {
    const child = rawPython(`open("raw${framed}", "w").write("1"); got = b""
while len(got) < ${all.length}: got += read()
out(got)`);
    const { socket } = await box.serve("bytes", child);
    await until(() => textOf(box.path(`raw${framed}`)));
    const peer = box.use(
      await (framed ? Peer.framed(socket, { mode: "drive" }) : Peer.plain(socket, "HELLO drive\n")),
    );
    peer.type(all);
    await peer.untilClosed();
    assertEquals(peer.bytes, all);
    if (framed) {
      assertEquals(peer.messages.at(-1), { type: "end", reason: "exited", code: 0, signal: null });
    }
  }
});

e2e(
  "a reader that comes back to its socket after the child's exit still gets the last output",
  async (box) => {
    const { socket } = await box.serve("last", `${awaitFile("go")}; seq 300000; printf END`);
    const peer = box.use(await Peer.framed(socket, {}, { stalled: true }));
    box.write("go", "");
    await until(() => !box.hostPid("last"));
    await peer.read().untilClosed();
    assertEquals(
      peer.text,
      `${Array.from({ length: 300_000 }, (_, i) => i + 1).join("\r\n")}\r\nEND`,
    );
  },
);

e2e("clients that join in a flood get each later line once", async (box) => {
  // Few lines to a write, since a viewer that is held up for a whole history does skip some.
  const child = rawPython(`n = 0
while not os.path.exists("enough"):
    out("".join(f"\\x1b[3{i % 8}m{i}é\\x1b[0m\\r\\n" for i in range(n, n + 10))[:-7]); time.sleep(0.002)
    out("\\x1b[0m\\r\\n".join(["é", ""])); n += 10
out("END"); read()`);
  await box.serve("flood", child);
  const viewers = await Promise.all([1, 2, 3].map(() => box.attach("flood", "view")));
  box.write("enough", "");
  for (const viewer of viewers) {
    await viewer.waitFor("END");
    const lines = viewer.lines({ scrollback: true }).filter(Boolean).slice(0, -1);
    assertEquals(lines, lines.map((_, i) => `${parseInt(lines[0]) + i}é`));
  }
});

const STUBBORN = `set -m
sh -c 'trap "" HUP TERM; echo $$ >>pids; exec sleep 999' &
python3 -SEc 'import os, time; os.fork() and os.wait(); os.setsid(); print(os.getpid(), file=open("pids", "a"), flush=True); time.sleep(999)' &
trap "" HUP TERM; echo $$ >>pids; while :; do sleep 1; done`;

async function stubbornPids(box) {
  await box.serve("tree", STUBBORN);
  return await until(() =>
    /^(\d+\n){3}$/.test(textOf(box.path("pids"))) && textOf(box.path("pids")).trim().split("\n")
  );
}

e2e(
  "stop ends the whole process tree, even what ignores signals or has a group of its own",
  async (box) => {
    const pids = await stubbornPids(box);
    const viewer = await box.attach("tree", "view");
    await box.ok("stop", "tree");
    assertEquals(pids.filter(isAlive), []);
    assertEquals([await viewer.exit(), existsSync(`${box.sessionDir("tree")}/pty.sock`)], [
      0,
      false,
    ]);
    assertMatch(await box.ok("ls"), /tree +stopped/);
  },
);

e2e("a killed host leaves no process behind", async (box) => {
  const pids = await stubbornPids(box);
  await box.killHost("tree");
  await until(() => !pids.some(isAlive));
  assertMatch(await box.ok("ls"), /tree +interrupted/);
});

e2e("stop ends a frozen host, and one whose socket is gone", async (box) => {
  const { socket } = await box.serve("frozen", "exec cat");
  Deno.removeSync(socket);
  Deno.kill(box.hostPid("frozen"), "SIGSTOP");
  assertEquals((await box.json("stop", "frozen")).reason, "stopped");
  assertEquals(box.hostPid("frozen"), undefined);
});

e2e("a deleted socket comes back when a client asks for it", async (box) => {
  const { socket } = await box.serve("gone", "echo still here; exec cat");
  Deno.removeSync(socket);
  await (await box.attach("gone")).waitFor("still here");
});

e2e(
  "a live session's name, a live socket and a file that is no socket are refused untouched",
  async (box) => {
    const { socket, dir } = await box.serve("live", "echo first; exec cat");
    const before = textOf(`${dir}/connection.json`);
    const file = box.write("notes.txt", "precious");
    for (
      const [flags, cause] of [
        [["--name", "live"], 'session "live" is running'],
        [["--socket", socket], "another program is listening"],
        [["--socket", file], "is not a socket"],
      ]
    ) {
      const { code, stderr } = await box.run(serve(...flags, "--detach", "--", "cat"));
      assertEquals(code, 1);
      assertStringIncludes(stderr, cause);
    }
    assertEquals([textOf(file), textOf(`${dir}/connection.json`)], ["precious", before]);
    await box.screenShows("live", "first");
    assertEquals((await box.json("ls")).map(({ name }) => name), ["live"]);
  },
);

e2e("a stale socket is replaced, and the same socket names the same session", async (box) => {
  const start = async () =>
    JSON.parse(await box.ok(...serve("--socket", "s.sock", "--detach", "--json", "--", "cat")));
  const first = await start();
  await box.killHost(first.name);
  assert(Deno.statSync(first.socket).isSocket);
  assertEquals(await start(), first);
  assertEquals((await box.json("ls"))[0].epoch, 2);
});

e2e(
  "a command that cannot start is an error that names the cause, and leaves no session",
  async (box) => {
    box.write("script", "echo hi");
    for (
      const [program, cause] of [["no-such-program", "not on PATH"], [
        "./script",
        "not an executable",
      ]]
    ) {
      const { code, stderr } = await box.run(serve("--detach", "--", program));
      assertEquals(code, 1);
      assertStringIncludes(stderr, cause);
    }
    assertEquals(await box.json("ls"), []);
  },
);

e2e("the socket and all state are private, whatever the umask", async (box) => {
  const umask = Deno.umask(0);
  const { dir } = await box.serve("private", "exec cat", ["--record", "r.cast"]).finally(() =>
    Deno.umask(umask)
  );
  await box.ok("send", "private", "hello");
  await box.screenShows("private", "hello\nhello");
  const files = [...Deno.readDirSync(dir)].map(({ name }) => `${dir}/${name}`).filter((path) =>
    !/journal$/.test(path)
  );
  assertEquals(new Set([...files, box.path("r.cast")].map(modeOf)), new Set(["600"]));
  assertEquals([box.dataDir, `${box.dataDir}/sessions`, dir].map(modeOf), ["700", "700", "700"]);
});

e2e(
  "the child gets a terminal of its own: size, TERM, UTF-8 editing and no stray descriptor",
  async (box) => {
    const script =
      'stty size; echo "$TERM|$TMUX"; read -r line; echo "<$line>"; ls /dev/fd | tr "\\n" ,; exec cat';
    await box.run(serve("--name", "own", "--size", "99x33", "--detach", "--", "sh", "-c", script), {
      env: { TERM: "dumb", TMUX: "/tmp/outer" },
    });
    await box.screenShows("own", "33 99\nxterm-256color|\n");
    (await box.attach("own")).type("aé\x7fb\r");
    // Descriptor 3 is the directory that ls is reading.
    await box.screenShows("own", "<ab>\n0,1,2,3,\n");
  },
);

e2e("a recording has output and resizes as they happen, and never a keystroke", async (box) => {
  await box.serve("rec", keyLogger("héllo"), ["--record", "out.cast"]);
  await box.screenShows("rec", "héllo");
  (await box.attach("rec", "drive", { cols: 100, rows: 31 })).type("secret");
  await until(() => textOf(box.path("input.log")) === "secret");
  const [header, ...events] = textOf(box.path("out.cast")).trim().split("\n").map((line) =>
    JSON.parse(line)
  );
  assertEquals([header.version, header.width, header.height], [2, 80, 24]);
  assertEquals(events.map(([, ...event]) => event), [["o", "héllo"], ["r", "100x30"]]);

  await box.killHost("rec");
  await box.serve("rec", "exec cat", ["--record", "out.cast"]);
  assertEquals(await box.ok("play", "out.cast.1", "--speed", "1000"), "héllo");
});

linuxE2e("a full disk stops the recording with one warning, and not the child", async (box) => {
  const { code, stderr } = await box.run(
    serve("--record", "/dev/full", "--", "sh", "-c", "seq 9999; exit 5"),
  );
  assertEquals([code, stderr.match(/recording \/dev\/full has stopped/g).length], [5, 1]);
});

e2e("sequences with huge counts do not hold the host up", async (box) => {
  const bomb = [..."ILMSTZb"].map((final) => `x\x1b[2000000000${final}`).join("");
  await box.serve("bomb", keyLogger(`${bomb}\x1b[99;999H\x1b[1J\x1b[Halive`));
  assertEquals(await box.screenShows("bomb", "alive"), "alive\n");
});

e2e("serve --detach says when its program fails at once", async (box) => {
  const serve = ["sidechannel", "serve", "--detach", "--name", "work", "--"];
  const { code, stderr } = await box.run([...serve, "sh", "-c", "echo no such luck; exit 3"]);
  assertEquals(stderr, 'relaykit: "work" exited with status 3 as it started: no such luck\n');
  assertEquals(code, 1);
  assertEquals((await box.run([...serve, "true"])).code, 0);
});
