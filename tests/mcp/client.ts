/** An agent's side of `relaykit mcp`, and leads to test it with. */
import { assert, assertEquals } from "@std/assert";
import { writeProfile } from "../acp/client.ts";
import { installScripted } from "../fixtures/scripted_tui_profiles.ts";
import { BUILT_IN } from "../../lib/agent/clis/built_in.ts";
import { e2e } from "../support/sandbox.ts";
import { until } from "../support/until.ts";

export class McpClient {
  #ids = 0;

  constructor(process) {
    this.process = process;
  }

  static async start(process) {
    const client = new McpClient(process);
    const clientInfo = { name: "test", version: "1" };
    const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo };
    client.serverInfo = (await client.request("initialize", hello)).serverInfo;
    client.write({ method: "notifications/initialized" });
    return client;
  }

  get messages() {
    return this.process.stdout.split("\n").slice(0, -1).map((line) => JSON.parse(line));
  }

  write(message) {
    return this.process.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  /** Sends a request, and gives its id. */
  send(method, params) {
    const id = ++this.#ids;
    this.write({ id, method, params });
    return id;
  }

  async request(method, params) {
    const id = this.send(method, params);
    const { result, error } = await until(
      () => this.messages.find((message) => message.id === id),
      () => `the answer to ${JSON.stringify(params).slice(0, 200)}: ${this.process.stderr}`,
      90_000,
    );
    assertEquals(error, undefined);
    return result;
  }

  /** Calls a tool that must succeed, and gives the texts of its result. */
  async texts(name, input = {}) {
    const { content, isError } = await this.request("tools/call", { name, arguments: input });
    assert(!isError, content[0].text);
    return content.map(({ text }) => text);
  }

  async call(name, input) {
    return (await this.texts(name, input)).join("\n");
  }

  /** Calls a tool that must fail, and gives what the model is told. */
  async refusal(name, input = {}) {
    const { content, isError } = await this.request("tools/call", { name, arguments: input });
    assert(isError, `${name} succeeded: ${content[0].text}`);
    return content[0].text;
  }
}

/**
 * Declares a test whose only agents are the scripted TUIs, as `exact` and `screen`. Those do not
 * start their MCP servers, so `serverOf(name)` starts the one that the session's agent was given.
 */
export function teamTest(name, body) {
  e2e(name, async (box, t) => {
    const log = installScripted(box.path(".config"));
    const profiles = box.path(".config/relaykit/profiles");
    Deno.renameSync(`${profiles}/scripted.jsonc`, `${profiles}/screen.jsonc`);
    Deno.renameSync(`${profiles}/scripted-exact.jsonc`, `${profiles}/exact.jsonc`);
    for (const cli of BUILT_IN.keys()) writeProfile(box, cli, { command: [box.path("absent")] });

    const serverOf = async (session) => {
      const { id } = await row(session);
      const { command, args, env } = await until(() =>
        log().map(({ mcp }) => mcp?.mcpServers.relaykit)
          .findLast((server) => server?.env.RELAYKIT_SESSION_ID === id)
      );
      return await McpClient.start(box.program([command, ...args], { env }));
    };
    const row = async (session) => (await box.json("ls")).find((each) => each.name === session);
    const reaches = (session, what, check) =>
      until(async () => check(await row(session) ?? {}), `${session} to ${what}`);
    await body({
      box,
      row,
      reaches,
      serverOf,
      step: (title, test) => t.step(title, test),
      /** Every prompt that any agent has been given. */
      prompts: () => log().flatMap((entry) => entry.prompt ?? []),
      log,
      ends: (session) => reaches(session, "end", ({ state }) => state === "ended"),
      async lead(...flags) {
        await box.serve("lead", [], ["--agent", "exact", "--delegate", ...flags]);
        return await serverOf("lead");
      },
    });
  });
}
