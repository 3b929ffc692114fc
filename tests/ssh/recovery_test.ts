import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { textOf, until } from "../support/until.ts";
import { overSsh } from "./machines.ts";

overSsh("twenty cuts during numbered output lose no line and repeat none", async (t) => {
  const { box, near, proxy } = t;
  await box.serve(
    "count",
    `i=0; while [ ! -e enough ]; do i=$((i + 1)); printf '\\033[3%dmline %d é\\033[0m\\n' $((i % 8)) $i
     sleep 0.01; done; echo "last $i"; cat`,
  );
  proxy.roundTripMs = 10;
  const terminal = await near.attach("count");
  const newest = () => +(terminal.text.match(/line \d+/g)?.at(-1).slice(5) ?? 0);
  for (let cut = 1; cut <= 20; cut++) {
    proxy.cut();
    await terminal.waitFor("reconnecting");
    const before = newest();
    await terminal.until(() => newest() > before + 5 && terminal.lastRow.includes("recovered"));
  }
  box.write("enough", "");
  const last = +(await terminal.waitFor(/last (\d+)/))[1];
  assert(proxy.accepted > 20);
  assertEquals(terminal.lines({ scrollback: true }).slice(0, -1).filter(Boolean), [
    ...Array.from({ length: last }, (_, i) => `line ${i + 1} é`),
    `last ${last}`,
  ]);
  const screen = await box.ok("screen", "count");
  assertEquals(terminal.lines().slice(0, -1).join("\n").trimEnd(), screen.trimEnd());
  assertEquals(await terminal.detach(), 0);
  await until(() => proxy.open === 0);
});

overSsh("a stalled link is replaced, and its keys do not arrive late", async (t) => {
  const { box, near, proxy } = t;
  await box.serve("work", "cat > received");
  const terminal = await near.attach("work", "drive", ["--predict", "never"]);
  proxy.stall();
  terminal.type("stale\r");
  await terminal.waitFor("recovered | last keys may be lost");
  proxy.resume();
  await until(() => proxy.open === 1);
  terminal.type("fresh\r");
  await until(() => textOf(box.path("received")).includes("fresh"));
  assertEquals(textOf(box.path("received")), "fresh\n");
});

overSsh("a shared connection that has stalled is passed by", async (t) => {
  const { box, near, sshd, proxy } = t;
  await box.serve("work", "cat");
  sshd.configure(`ControlMaster auto\nControlPath ${sshd.file("shared")}`);
  await box.program([sshd.file("bin/ssh"), "far", "echo up; cat"]).waitFor("up");
  const terminal = await near.attach("work");
  assertEquals(proxy.accepted, 1);
  proxy.stall();
  await terminal.waitFor("recovered");
  terminal.type("hello\r");
  await terminal.waitFor("hello\nhello");
});

overSsh("an attach outlives a restart of the far machine, and ends with the session", async (t) => {
  const { box, near, sshd, proxy } = t;
  await box.serve("work", "echo first; cat", ["--require-key"]);
  const terminal = await near.attach("work");
  await sshd.halt();
  await box.killHost("work");
  await terminal.waitFor("attempt 2");
  await sshd.listen();
  const accepted = proxy.accepted;
  await until(() => proxy.accepted > accepted + 1, "an attempt that finds the host down");
  await box.serve("work", "echo second; read line; echo got $line; exit 3", ["--require-key"]);
  await terminal.waitFor("second");
  terminal.type("it\r");
  assertEquals(await terminal.exit(), 1);
  assertStringIncludes(terminal.text, "got it");
  assertStringIncludes(terminal.text, "exited with status 3");
});

overSsh("a session that ends in an outage is reported when the link returns", async (t) => {
  const { box, near, proxy } = t;
  await box.serve("work", "cat");
  const [patient, hasty] = await Promise.all([
    near.attach("work", "view"),
    near.attach("work", "view", ["--reconnect-timeout", "0.5"]),
  ]);
  proxy.down = true;
  proxy.cut();
  assertEquals(await hasty.exit(), 75);
  await box.ok("stop", "work");
  proxy.down = false;
  assertEquals(await patient.exit(), 0);
  assertStringIncludes(patient.text, '"work" was stopped');
});

overSsh("a driver that detaches while the far host is down gives the hold back", async (t) => {
  const { box, near } = t;
  await box.serve("work", "cat");
  await box.ok("inbox", "work", "hold");
  const held = async () => (await box.json("ls"))[0].inbox.hold;
  const terminal = await near.attach("work");
  assertEquals(await held(), false);
  await box.killHost("work");
  await terminal.waitFor("reconnecting");
  assertEquals(await terminal.detach(), 0);
  await until(held);
});
