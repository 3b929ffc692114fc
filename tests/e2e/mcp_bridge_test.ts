/** The bridge from a CLI's stdio to an MCP server on HTTP keeps to that transport's rules. */
import { assertEquals, assertMatch } from "@std/assert";
import { e2e } from "../support/sandbox.ts";
import { until } from "../support/until.ts";

e2e("the bridge answers a cut stream, renews a lost session, and ends its own", async (box) => {
  const seen = [];
  let [sessions, current] = [0];
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    async (request) => {
      const session = request.headers.get("mcp-session-id");
      if (request.method === "GET") return new Response(null, { status: 405 });
      const { id, method = "DELETE" } = request.method === "POST" ? await request.json() : {};
      if (method !== "initialize" && session !== current) return new Response("", { status: 404 });
      if (method === "initialize") current = `s${++sessions}`;
      seen.push(`${method} ${current}`);
      if (id === undefined) return new Response(null, { status: 202 });
      if (method === "cut") {
        return new Response(": working\n\n", { headers: { "content-type": "text/event-stream" } });
      }
      const result = method === "initialize" ? { protocolVersion: "2025-06-18" } : { current };
      return Response.json({ jsonrpc: "2.0", id, result }, {
        headers: { "mcp-session-id": current },
      });
    },
  );
  const address = { url: `http://127.0.0.1:${server.addr.port}/`, headers: {} };
  const bridge = box.spawn(["sidechannel", "bridge"], {
    env: { RELAYKIT_BRIDGE: JSON.stringify(address) },
  });
  const answers = () => bridge.stdout.split("\n").slice(0, -1).map((line) => JSON.parse(line));
  const ask = async (id, method, params) => {
    await bridge.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
    return await until(() => answers().find((answer) => answer.id === id), method);
  };
  const clientInfo = { name: "cli", version: "1" };
  await ask(1, "initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
  assertMatch((await ask(2, "cut")).error.message, /its answer was cut off/);

  current = undefined;
  for (const { result } of await Promise.all([ask(3, "call"), ask(4, "call")])) {
    assertEquals(result, { current: "s2" });
  }
  await bridge.closeStdin();
  assertEquals(await bridge.exit(), 0);
  assertEquals(answers().map(({ id }) => id).sort(), [1, 2, 3, 4]);
  assertEquals(seen, [
    "initialize s1",
    "cut s1",
    "initialize s2",
    "notifications/initialized s2",
    "call s2",
    "call s2",
    "DELETE s2",
  ]);
});
