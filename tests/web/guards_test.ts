import { assert, assertEquals, assertMatch, assertNotMatch } from "@std/assert";
import { existsSync, readdirSync } from "node:fs";
import { MAX_CONNECTIONS, MAX_STRANGERS } from "../../lib/web/connections.ts";
import { MAX_BODY_BYTES } from "../../lib/web/guards.ts";
import { MAX_OPEN_CALLS } from "../../lib/web/streams.ts";
import { e2e } from "../support/sandbox.ts";
import { textOf, until } from "../support/until.ts";
import { statusOn, UPGRADE, Web } from "./server.ts";

const NO_TOKEN = { Authorization: undefined };
const TERMINAL = "/api/sessions/sh/terminal?mode=drive";

e2e("the guards of a server with no flags", async (box, t) => {
  // Should a guard ever let a start through, it must find no real agent to run.
  box.write(".config/relaykit/settings.jsonc", '{ "agent": "none" }');
  const web = await Web.start(box);
  assertMatch(web.process.stdout, /^http:\/\/127\.0\.0\.1:\d+\/#token=[0-9a-f]{64}\n$/);
  await web.ok("/sessions", { name: "sh", command: ["sh", "-c", "env >env; exec sh"] });

  await t.step("every route needs the token, and takes it from no query or cookie", async () => {
    const { paths } = await web.ok("/openapi.json");
    assert(Object.keys(paths).length > 15);
    for (const [path, methods] of Object.entries(paths)) {
      for (const method of Object.keys(methods).map((name) => name.toUpperCase())) {
        const target = path.replace(/{\w+}/g, "sh");
        for (
          const [query, headers] of [
            ["", NO_TOKEN],
            ["", { Authorization: `Bearer ${web.token.slice(0, -1)}` }],
            ["", { Authorization: "Bearer " }],
            ["", { ...NO_TOKEN, ...UPGRADE }],
            ["", { ...NO_TOKEN, ...UPGRADE, "Sec-WebSocket-Protocol": "relaykit, bearer.wrong" }],
            [`?token=${web.token}`, { ...NO_TOKEN, Cookie: `token=${web.token}` }],
          ]
        ) assertEquals(await web.statusOf(target + query, headers, method), 401, target);
      }
    }
    assertEquals(await web.statusOf(TERMINAL, UPGRADE), 101);
  });

  await t.step("another host name is refused, even with the token", async () => {
    for (const Host of ["other.test", `other.test:${web.port}`, "localhost.other.test"]) {
      assertEquals(await web.statusOf("/", { Host }), 403, Host);
      assertEquals(await web.statusOf("/api/sessions", { Host }), 403, Host);
      assertEquals(await web.statusOf(TERMINAL, { Host, ...UPGRADE }), 403, Host);
    }
    const forwarded = { Host: "localhost:9000", Origin: "http://localhost:9000" };
    assertEquals(await web.statusOf("/api/sessions", forwarded), 200);
  });

  await t.step("another origin is refused, even with the token", async () => {
    for (const Origin of ["http://other.test", "null", "http://127.0.0.1:1", ""]) {
      assertEquals(await web.statusOf("/api/sessions/sh/stop", { Origin }, "POST"), 403, Origin);
      assertEquals(await web.statusOf("/api/events", { Origin }), 403, Origin);
      assertEquals(await web.statusOf(TERMINAL, { Origin, ...UPGRADE }), 403, Origin);
    }
    assertEquals((await web.ok("/sessions/sh")).state, "running");
  });

  await t.step("every answer has a strict policy, a refusal too", async () => {
    for (const path of ["/", "/page.js", "/api/sessions"]) {
      const { headers, body } = await fetch(web.origin + path);
      await body.cancel();
      const policy = headers.get("Content-Security-Policy");
      assertMatch(policy, /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
      assertNotMatch(policy, /unsafe|\*|data:|http/);
      assertEquals(headers.get("X-Content-Type-Options"), "nosniff");
      assertEquals(headers.get("Cache-Control"), "no-store");
    }
  });

  await t.step("a large body is refused, whether or not it says so first", async () => {
    const path = "/api/sessions/sh/cancel";
    assertEquals(await web.statusOf(path, { "Content-Length": MAX_BODY_BYTES + 1 }, "POST"), 413);
    using connection = await web.dial(path, { "Transfer-Encoding": "chunked" }, "POST");
    const size = MAX_BODY_BYTES + 1;
    const chunk = new TextEncoder().encode(
      `${size.toString(16)}\r\n${" ".repeat(size)}\r\n0\r\n\r\n`,
    );
    const writing = connection.writable.getWriter().write(chunk).catch(() => {});
    assertEquals(await statusOn(connection), 413);
    await writing;
  });

  await t.step("streams are limited, and one that is dropped frees its place", async () => {
    for (const headers of [{}, UPGRADE]) {
      using held = new DisposableStack();
      for (let count = 0; count < MAX_OPEN_CALLS; count++) {
        await until(async () =>
          await statusOn(held.use(await web.dial("/api/sessions/sh/events", headers))) !== 429
        );
      }
      assertEquals(await web.statusOf("/api/events"), 429);
      assertEquals(await web.statusOf(TERMINAL, UPGRADE), 429);
      assertEquals(await web.statusOf("/api/sessions"), 200);
    }
  });

  await t.step("connections with no token are closed, and keep nobody out", async () => {
    using held = new DisposableStack();
    const answered = new Set(), closed = new Set();
    const watch = (connection, name) =>
      (async () => {
        while (await connection.read(new Uint8Array(1024))) answered.add(name);
      })().catch(() => {}).then(() => closed.add(name));
    watch(held.use(await web.dial("/icon.svg", NO_TOKEN)), "page");
    watch(held.use(await web.dial("/api/sessions", NO_TOKEN)), "refused");
    await until(() => answered.size === 2);
    for (let count = 0; count < MAX_CONNECTIONS; count++) {
      const address = { hostname: "127.0.0.1", port: Number(web.port) };
      watch(held.use(await Deno.connect(address)), count);
    }
    assertEquals(await web.statusOf("/api/sessions"), 200);
    await until(
      () => closed.size >= 2 + MAX_CONNECTIONS - MAX_STRANGERS,
      "the oldest to be closed",
    );
    await until(() => closed.size === 2 + MAX_CONNECTIONS, "the others to time out");
  });

  await t.step("connections with the token are limited too", async () => {
    using held = new DisposableStack();
    let count = 0;
    const isServed = async () => await statusOn(held.use(await web.dial("/api/requests"))) === 200;
    while (count <= MAX_CONNECTIONS && await isServed().catch(() => false)) count++;
    assert(count > MAX_STRANGERS && count <= MAX_CONNECTIONS, `${count} were served`);
  });

  await t.step("it listens on one loopback address", () => {
    // This port would be taken on every address if the server listened on them all.
    using other = Deno.listen({ hostname: "127.0.0.2", port: Number(web.port) });
    assertEquals(other.addr.port, Number(web.port));
  });

  await t.step("the token is in no command line, environment, file or message", async () => {
    const ps = box.program(["ps", "-ww", "-o", "args", "-p", `${web.process.pid}`]);
    await ps.exit();
    assertMatch(textOf(box.path("env")), /RELAYKIT_SESSION=sh/);
    const files = readdirSync(box.dir, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile()).map((entry) =>
        textOf(`${entry.parentPath}/${entry.name}`)
      );
    for (const text of [ps.stdout, ...files]) assert(!text.includes(web.token));
    assertEquals(web.process.stderr, "");
  });
});

e2e("a client that stops reading slows no program, even while it drives", async (box) => {
  const web = await Web.start(box);
  const flood = "read -r _; head -c 40000000 /dev/zero | tr '\\0' x | fold; touch done; exec cat";
  await web.ok("/sessions", { name: "sh", command: ["sh", "-c", flood] });
  using driver = await web.dial(TERMINAL, UPGRADE);
  using _events = await web.dial("/api/events");
  assertEquals(await statusOn(driver), 101);
  await web.ok("/sessions/sh/turns", { text: "go" });
  await until(() => existsSync(box.path("done")), "the end of the flood", 120_000);

  // What the driver did not take was not kept for it.
  await web.ok("/sessions/sh/turns", { text: "the-very-end" });
  let length = 0, tail = "";
  for (const buffer = new Uint8Array(1 << 20); !tail.includes("the-very-end");) {
    const count = await driver.read(buffer);
    length += count;
    tail = tail.slice(-20) + new TextDecoder().decode(buffer.subarray(0, count));
  }
  assert(length < 30_000_000, `${length} bytes came`);
});

e2e("a wait that its caller has left frees its place, and the turn goes on", async (box) => {
  const web = await Web.start(box);
  const command = ["sh", "-c", "printf 'ready> '; exec sleep 600"];
  await web.ok("/sessions", { name: "a", command, promptPattern: "ready> $" });
  await web.ok("/sessions", { name: "quiet", command: ["sleep", "600"] });
  const leave = new AbortController();
  const init = { method: "POST", body: '{"text": "go", "id": "x"}', signal: leave.signal };
  using streams = new DisposableStack();
  for (let count = 1; count < MAX_OPEN_CALLS; count++) {
    assertEquals(await statusOn(streams.use(await web.dial("/api/sessions/quiet/events"))), 200);
  }
  const waits = [1, 2].map(() => web.fetch("/sessions/a/turns?wait=true", init).catch(() => {}));
  assertEquals((await Promise.all(waits)).map(({ status }) => status).sort(), [200, 429]);
  leave.abort();
  await until(async () => await web.statusOf("/api/events") === 200);
  await until(async () => (await web.ok("/sessions/a")).agent.turn === "x");
});

e2e("flags widen it, and a token file outlasts a restart", async (box) => {
  const file = box.path("token");
  const flags = ["--port", "0", "--token-file", file];
  const web = await Web.start(box, [...flags, "--allow-host", "Agents.Test"]);
  assertEquals(Deno.statSync(file).mode & 0o777, 0o600);
  assert(!web.process.stdout.includes(web.token));
  const Origin = "https://agents.test";
  assertEquals(await web.statusOf("/api/sessions", { Host: "agents.test", Origin }), 200);
  assertEquals(await web.statusOf("/api/sessions", { Origin }), 200);
  assertEquals(await web.statusOf("/api/sessions", { Host: "x.agents.test" }), 403);

  box.write("token", `\ufeff${web.token}\r\n`, 0o600);
  const other = await Web.start(box, [...flags, "--listen", "127.0.0.2"]);
  assertEquals(other.token, web.token);
  assertMatch(other.origin, /^http:\/\/127\.0\.0\.2:/);
  await other.ok("/sessions");

  for (
    const [args, code, reason] of [
      [["--port", web.port], 1, /is in use/],
      [["--port", "1.5"], 2, /--port takes/],
      [["--listen", "here"], 2, /IP address/],
      [["--allow-host", "https://a.test/"], 2, /takes a name/],
      [["--token-file", box.write("short", "secret\n", 0o600)], 1, /holds no token/],
      [["--token-file", box.write("open", web.token, 0o644)], 1, /open to other users/],
    ]
  ) {
    const result = await box.run(["web", ...args]);
    assertEquals(result.code, code, result.stderr);
    assertMatch(result.stderr, reason);
  }
});
