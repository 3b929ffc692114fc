/** News reaches the devices that asked for it, encrypted, and goes nowhere else. */
import { assert, assertEquals, assertMatch, assertRejects } from "@std/assert";
import { postToService } from "../../lib/web/push/message.ts";
import { Pusher } from "../../lib/web/push/pusher.ts";
import { Endpoint, isPublicAddress } from "../../lib/web/push/subscription.ts";
import { fleetTest } from "../support/fleet.ts";
import { e2e } from "../support/sandbox.ts";
import { until } from "../support/until.ts";
import { pushService } from "./push_service.ts";

fleetTest("requests, failures and finished turns are pushed, each once", async ({ box }) => {
  await using service = await pushService({ expired: [410], busy: [503] });
  const warnings = [];
  const options = { dataDir: box.dataDir, post: service.post, warn: (text) => warnings.push(text) };
  const on = (device) => service.taken.filter((news) => news.device === device);
  const hears = (count) => until(() => on("phone").length >= count, `${count} pushes`);
  await box.ok("new", "a", "--detach", "--allow-run", "touch ruled");
  await box.ok("send", "a", "mock-say before", "--wait");
  {
    using revoked = new Pusher({ ...options, token: "old" });
    await revoked.subscribe(service.subscription("stolen"));
    using first = new Pusher({ ...options, token: "new" });
    for (const device of ["phone", "expired", "busy"]) {
      await first.subscribe(service.subscription(device));
    }
  }
  // The subscriptions outlast the server.
  using pusher = new Pusher({ ...options, token: "new" });

  await box.ok("send", "a", "mock-run café");
  await hears(1);
  await until(() => on("busy").length === 1, "a second try");
  await box.ok("answer", "a", "allow");
  await hears(2);
  await box.ok("send", "a", "mock-run ruled", "--wait");
  await hears(3);
  await box.ok("send", "a", "mock-fail credit");
  await hears(4);
  await box.killHost("a");
  await hears(5);
  const steps = [{ id: "gate", type: "human", question: "Ship it?" }];
  const flow = box.write("f.json", JSON.stringify({ version: "0.1.0", steps }));
  box.spawn(["flows", "run", flow, "--run-id", "r"]);
  await hears(6);
  await box.ok("answer", "r/gate", "yes");
  await hears(7);

  assertEquals(on("phone").map(({ title, place }) => `${title} -> ${place.join("/")}`), [
    "a needs you -> sessions/a",
    "a finished -> sessions/a",
    "a finished -> sessions/a",
    "a failed -> sessions/a",
    "a interrupted -> sessions/a",
    "r/gate needs you -> runs/r",
    "run r: succeeded -> runs/r",
  ]);
  assertMatch(on("phone")[0].body, /^asks: run: touch caf/);
  assertEquals(on("phone")[1].body, "The tool has answered.");
  assertEquals(on("phone")[3].body, "mock refuses credit");
  assertEquals(on("phone")[0].signer, await pusher.publicKey());
  assertEquals(service.tried.filter((device) => /expired|stolen/.test(device)), ["expired"]);
  assertEquals(warnings, []);
  assertEquals(Deno.statSync(box.path("data/push.json")).mode & 0o777, 0o600);
});

Deno.test("only a public https name counts as a push service", async () => {
  assert(Endpoint.safeParse("https://push.invalid/a?b").success);
  for (
    const endpoint of [
      "http://push.invalid/a",
      "https://localhost/a",
      "https://app.localhost./a",
      "https://printer.local/a",
      "https://127.0.0.1/a",
      "https://2130706433/a",
      "https://[::1]/a",
      "https://user@push.invalid/a",
      "push",
    ]
  ) assert(!Endpoint.safeParse(endpoint).success, endpoint);
  const local = ["127.0.0.2", "10.1.2.3", "192.168.0.9", "::1", "::ffff:127.0.0.1", "fd00::1"];
  assertEquals(local.filter(isPublicAddress), []);
  assert(["203.0.113.7", "2001:db8::1"].every(isPublicAddress));

  await using own = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => new Response(),
  );
  const refused = await assertRejects(() =>
    postToService(`http://localhost:${own.addr.port}/`, {})
  );
  assertEquals(refused.message, "localhost is a local address");
});

e2e("--qr draws the address for a phone, and only on a terminal", async (box) => {
  assertEquals((await box.run(["web", "--port", "0", "--qr"])).code, 2);
  const flags = ["--port", "0", "--qr", "--allow-host", "agents.example.test"];
  const terminal = box.terminal(["web", ...flags], { cols: 120, rows: 40 });
  await terminal.waitFor("https://agents.example.test/#token=", 120_000);
  assertMatch(terminal.text, /^██ ▄▄▄▄▄ █.*█ ▄▄▄▄▄ ██$/m);
  terminal.type("\x03");
  await terminal.exit();
});
