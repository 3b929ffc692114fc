import { assert, assertEquals } from "@std/assert";
import { sendMessage } from "../../mod.ts";
import { LINE_LOGGER } from "../support/children.ts";
import { Peer } from "../support/peer.ts";
import { e2e } from "../support/sandbox.ts";
import { until } from "../support/until.ts";
import { memoryOf, settleAccounts, sized } from "./chaos.ts";

const PEAK_MB = 120;
const descriptorsOf = (pid) => [...Deno.readDirSync(`/proc/${pid}/fd`)].length;

e2e("many sessions at once each get their own messages, and all end cleanly", async (box) => {
  const names = Array.from({ length: sized(50, 12) }, (_, i) => `s${i}`);
  const sessions = await Promise.all(names.map((name) => box.serve(name, LINE_LOGGER)));
  const peers = await Promise.all(
    sessions.map(async ({ socket }) => box.use(await Peer.framed(socket, {}))),
  );
  for (const name of names) await sendMessage(name, `for ${name}.`, { dataDir: box.dataDir });
  for (const [i, peer] of peers.entries()) {
    await peer.waitFor(/got for \S+\./);
    assertEquals(peer.text.match(/got .*\./g), [`got for ${names[i]}.`]);
  }
  const pids = (await box.json("ls")).map(({ pid }) => pid);
  await until(
    () => new Set(pids.map(descriptorsOf)).size === 1,
    "each host to hold the same descriptors",
  );
  const largestMb = Math.max(...pids.map((pid) => memoryOf(pid)));
  await Promise.all(names.map((name) => box.ok("stop", name)));
  await settleAccounts(box, { sessions: pids.length, largestMb }, {});
});

const KINDS = [
  "\\033[32mcoloured\\033[0m text, in a line of the usual length for a build's output",
  "端末 😀 日本語の 👩‍💻 한국어 é \\033[1mtext\\033[0m",
  "\\033[5;1Ha redraw of one row \\033[7mof the screen\\033[0m, as an agent's interface makes them\\033[K",
  "\\033]8;;https://example.com/\\033\\\\a link\\033]8;;\\033\\\\ and \\033]0;a title\\007 in each line of it",
];

e2e("a gigabyte through one session leaves its memory and descriptors flat", async (box) => {
  const [rounds, bytes] = sized([20, 50_000_000], [8, 8_000_000]);
  const script =
    `while read -r n kind; do yes "$(printf "$kind")" | head -c ${bytes}; printf '\\030\\033[0m\\nround %s.\\n' $n; done`;
  const { socket } = await box.serve("big", `stty -echo; ${script}`);
  const pid = box.hostPid("big");
  const viewer = box.program(["sh", "-c", `exec socat - UNIX-CONNECT:${socket} >/dev/null`]);
  await viewer.write("HELLO view\n");
  box.use(await Peer.plain(socket, "HELLO view\n", { stalled: true }));
  const driver = box.use(await Peer.framed(socket, { mode: "passthrough", output: false }));
  const samples = [];
  for (let n = 0; n < rounds; n++) {
    driver.type(`${n} ${KINDS[n % KINDS.length]}\n`);
    await until(
      async () => (await box.ok("screen", "big")).includes(`round ${n}.`),
      `round ${n}`,
      180_000,
    );
    await until(
      () => descriptorsOf(pid) <= (samples[0]?.descriptors ?? Infinity),
      "descriptors to be closed",
    );
    samples.push({ mb: memoryOf(pid), descriptors: descriptorsOf(pid) });
  }
  const peakMb = memoryOf(pid, "VmHWM");
  console.log({
    megabytes: rounds * bytes / 1e6,
    memory: samples.map(({ mb }) => mb).join(" "),
    peakMb,
  });
  assert(peakMb <= PEAK_MB, `the host grew to ${peakMb} MB`);
});
