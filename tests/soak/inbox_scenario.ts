/** A session that is sent messages, and driven, while faults are injected. */
import { assert } from "@std/assert";
import { Inbox } from "../../lib/store/inbox.ts";
import { discard } from "../../lib/store/stored.ts";
import { pause } from "../../lib/wait.ts";
import { Proxy } from "../support/proxy.ts";
import { RELAYKIT } from "../support/sandbox.ts";
import { textOf, until } from "../support/until.ts";
import { freeze, inject, settleAccounts, signal } from "./chaos.ts";

/** Logs each line. Signals wait while it does, so that the log is exactly what it has read. */
const CHILD = [
  "python3",
  "-SEc",
  `
import os, select, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP, signal.SIGTERM])
os.write(1, b"\\x1b[?1049h\\x1b[?1000hready\\n")
while not signal.sigpending():
    if select.select([0], [], [], 0.02)[0]:
        with open("lines.log", "ab") as log: log.write(os.read(0, 4096) or os._exit(1))
os._exit(1)`,
];

/** A driver, in a shell that notes its exit code and whether the terminal is as it was. */
async function startClient(box, proxy) {
  const script = `before=$(stty -g); sh -c 'echo $$ >client; exec "$@"' sh "$@"; code=$?
[ "$before" = "$(stty -g)" ] || echo LEFT RAW; exit $code`;
  const attach = [...RELAYKIT, "attach", "--connection", proxy.file, "--mode", "drive"];
  const terminal = box.programInTerminal(["sh", "-c", script, "sh", ...attach]);
  await terminal.waitFor("work | drive");
  return Object.assign(terminal, { client: Number(textOf(box.path("client"))) });
}

/** Sends messages all through `count` faults, and accounts for each. `choose` picks the faults. */
export async function soakInbox(box, dice, count, choose) {
  const session = await box.serve("work", CHILD);
  const proxy = new Proxy(box, session);
  const violations = { lost: [], repeated: [], outOfOrder: [], wrongExit: [], leftRaw: [] };
  let terminal = await startClient(box, proxy);

  let [acknowledged, sending, sender] = [0, true];
  const sent = (async () => {
    while (sending) {
      sender = box.spawn(["send", "work", `${acknowledged}`, "--id", `${acknowledged}`]);
      // Every seventh is sent twice, as by a script that missed the acknowledgement.
      if (await sender.exit() === 0 && dice.below(7) > 0) acknowledged++;
      await pause(40);
    }
  })();

  const restart = (name) => async () => {
    await box.killHost("work", name);
    await pause(dice.below(300));
    await box.serve("work", CHILD);
  };
  const endClient = (name, code) => async () => {
    signal(terminal.client, name);
    if (await terminal.exit() !== code) violations.wrongExit.push(terminal.text);
    const { modes, buffer } = terminal.xterm;
    const dirty = terminal.raw.includes("LEFT RAW") || modes.mouseTrackingMode !== "none" ||
      buffer.active.type !== "normal";
    if (dirty && name !== "SIGKILL") violations.leftRaw.push(terminal.text);
    await box.ok("screen", "work");
    terminal = await startClient(box, proxy);
  };
  const faults = choose(session, {
    "host SIGKILL": restart("SIGKILL"),
    "host SIGTERM": restart("SIGTERM"),
    "host SIGSTOP": () => freeze(box.hostPid("work"), dice.below(20) ? dice.below(400) : 5000),
    "client SIGKILL": endClient("SIGKILL", 137),
    "client SIGTERM": endClient("SIGTERM", 143),
    "client SIGSTOP": () => freeze(terminal.client, dice.below(400)),
    "sender SIGKILL": () => !sender.status && sender.kill(),
    "socket deleted": () => discard(session.socket),
    "connection cut": () => proxy.cut(),
  });
  await inject(count, dice, faults);
  // Faults keep their pace on a busy machine and senders do not, so a short run may need more.
  for (let more = 0; acknowledged <= 10 && more < 10; more++) await inject(count, dice, faults);
  sending = false;
  await sent;

  await box.ok("send", "work", "end");
  using inbox = new Inbox(session.dir);
  await until(() => inbox.summary().pending === 0, "the inbox to drain", 120_000);
  await terminal.waitFor(/\nend\n/);
  await box.ok("stop", "work");
  if (await terminal.exit() !== 0) violations.wrongExit.push(terminal.text);

  const got = textOf(box.path("lines.log")).split("\n").slice(0, -2).map(Number);
  violations.outOfOrder = got.filter((n, i) => !(n >= (got[i - 1] ?? 0)));
  violations.repeated = got.filter((n, i) => got.indexOf(n) < i);
  const missing = Array.from({ length: acknowledged }, (_, n) => n).filter((n) => !got.includes(n));
  violations.lost = missing.filter((n) => inbox.stateOf(`${n}`) !== "uncertain");
  assert(acknowledged > 10);
  await settleAccounts(box, { acknowledged, uncertain: inbox.summary().uncertain }, violations);
}
