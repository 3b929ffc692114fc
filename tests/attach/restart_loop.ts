/**
 * Restarts a host 200 times under one client, and prints what this process held before, after and
 * once detached. It is a program of its own because tests share their descriptors.
 */
import { getEventListeners, once } from "node:events";
import { Attachment, FIRST_BEAT_MS } from "../../lib/attach/attachment.ts";
import { LocalRoute } from "../../lib/attach/route.ts";
import { TerminalDisplay } from "../../lib/attach/terminal_display.ts";
import { decode } from "../../lib/bytes.ts";
import { startHost } from "../../lib/host/host.ts";
import { Channel } from "../../lib/wire/channel.ts";
import { until } from "../support/until.ts";

/** Counts this process's descriptors, timers and listeners on signals that may yet abort. */
function watchResources() {
  const [timers, signals] = [new Set(), new Set()];
  const { setTimeout, clearTimeout } = globalThis;
  const { addEventListener } = AbortSignal.prototype;
  globalThis.setTimeout = (callback, ms) => {
    const timer = setTimeout(() => (timers.delete(timer), callback()), ms);
    timers.add(timer);
    return timer;
  };
  globalThis.clearTimeout = (timer) => (timers.delete(timer), clearTimeout(timer));
  AbortSignal.prototype.addEventListener = function (...args) {
    signals.add(this);
    addEventListener.apply(this, args);
  };
  return {
    count: () => ({
      descriptors: [...Deno.readDirSync("/dev/fd")].length,
      timers: timers.size,
      listeners:
        [...signals].flatMap((signal) => signal.aborted ? [] : getEventListeners(signal, "abort"))
          .length,
    }),
    [Symbol.dispose]() {
      Object.assign(globalThis, { setTimeout, clearTimeout });
      AbortSignal.prototype.addEventListener = addEventListener;
    },
  };
}

using resources = watchResources();
const [dataDir] = Deno.args;
const start = (n) => {
  const command = ["sh", "-c", `echo '<${n}>'; exec cat`];
  return startHost(
    { dir: `${dataDir}/sessions/work`, name: "work", command, cwd: "/" },
    console.error,
  );
};
let shown = "";
const stdout = new Channel({
  write: (bytes) => Promise.resolve((shown += decode(bytes), bytes.length)),
});
const policy = { mode: "drive", prefix: 0x1d, reconnectMs: 60_000, maxBackoffMs: 5 };
const display = new TerminalDisplay(stdout, "drive");
const attachment = new Attachment(
  new LocalRoute({ session: "work", dataDir }),
  policy,
  display,
  stdout,
);

let host = await start(0);
const finished = attachment.run(await attachment.connect(new AbortController().signal));
/** Until its first beat the client holds one listener more, for a timer that is not counted. */
const firstBeat = once(AbortSignal.timeout(FIRST_BEAT_MS), "abort");
/** At rest, the only timer is the client's heartbeat. */
const atRest = () => until(() => resources.count().timers === 1 && resources.count());
let before;
for (let n = 1; n <= 201; n++) {
  host.interrupt();
  await host.done;
  host = await start(n);
  await until(() => shown.includes(`<${n}>`));
  // The first restart loads what the runtime loads lazily.
  before ??= await firstBeat.then(atRest);
}
const after = await atRest();

host.stop();
await Promise.all([finished.then(() => attachment.leave()), host.done]);
display.close();
console.log(JSON.stringify({ before, after, detached: resources.count() }));
