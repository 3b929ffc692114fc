/** `relaykit web` in a sandbox, and a client of its API. */
import { assertEquals } from "@std/assert";
import { TextLineStream } from "@std/streams/text-line-stream";
import { installScripted } from "../fixtures/scripted_tui_profiles.ts";
import { until } from "../support/until.ts";

export class Web {
  static async start(box, flags = ["--port", "0"]) {
    const process = box.spawn(["web", ...flags]);
    // The sandbox would kill it, and it would then leave its private socket behind.
    box.use({ [Symbol.asyncDispose]: () => (process.kill("SIGTERM"), process.exit()) });
    await until(() => process.stdout.endsWith("\n") || process.status, "its address", 120_000);
    assertEquals(process.status, undefined, process.stderr);
    const [, origin, printed] = /^(http:\S+?)\/(?:#token=(\S+))?\n/.exec(process.stdout);
    const token = printed ?? Deno.readTextFileSync(flags[flags.indexOf("--token-file") + 1]).trim();
    return Object.assign(new Web(), { box, process, origin, token, port: new URL(origin).port });
  }

  fetch(path, { headers, ...init } = {}) {
    const authorised = { Authorization: `Bearer ${this.token}`, ...headers };
    return fetch(`${this.origin}/api${path}`, { ...init, headers: authorised });
  }

  /** Gets `path` or, with a body, posts to it. */
  async call(path, body) {
    const response = await this.fetch(path, body && { method: "POST", body: JSON.stringify(body) });
    return { status: response.status, body: await response.json() };
  }

  async ok(path, sent) {
    const { status, body } = await this.call(path, sent);
    assertEquals(status >> 1, 100, `${path}: ${status} ${body.error}`);
    return body;
  }

  /** Gathers a stream's events as `{ id, data }`, until it ends or is closed. */
  async events(path, headers) {
    const leave = new AbortController();
    const response = await this.fetch(path, { headers, signal: leave.signal });
    assertEquals(response.headers.get("Content-Type"), "text/event-stream");
    const seen = [];
    const done = (async () => {
      let id;
      const text = response.body.pipeThrough(new TextDecoderStream());
      for await (const line of text.pipeThrough(new TextLineStream())) {
        if (line.startsWith("id: ")) id = line.slice(4);
        if (line.startsWith("data: ")) seen.push({ id, data: JSON.parse(line.slice(6)) });
      }
    })().catch(() => {});
    const close = () => (leave.abort(), done);
    const find = (test) => until(() => seen.map(({ data }) => data).find(test), `${test}`);
    return this.box.use({ seen, done, close, find, [Symbol.asyncDispose]: close });
  }

  /** Opens a WebSocket as a browser would. Its bytes are gathered in `text`, its JSON in `news`. */
  socket(path, token = this.token) {
    const url = `${this.origin.replace("http", "ws")}/api${path}`;
    const socket = new WebSocket(url, ["relaykit", `bearer.${token}`]);
    const decoder = new TextDecoder();
    socket.binaryType = "arraybuffer";
    const closed = new Promise((resolve) => socket.onclose = resolve);
    const close = () => (socket.close(), closed);
    const client = { socket, text: "", news: [], closed, [Symbol.asyncDispose]: close };
    socket.onmessage = ({ data }) => {
      if (typeof data === "string") client.news.push(JSON.parse(data));
      else client.text += decoder.decode(data, { stream: true });
    };
    return this.box.use(client);
  }

  /** Sends a request's head as it is, and gives the connection without reading from it. */
  async dial(target, headers = {}, method = "GET") {
    const connection = await Deno.connect({ hostname: "127.0.0.1", port: Number(this.port) });
    const all = {
      Host: `127.0.0.1:${this.port}`,
      Authorization: `Bearer ${this.token}`,
      ...headers,
    };
    const lines = Object.entries(all).filter(([, value]) => value !== undefined)
      .map(([name, value]) => `${name}: ${value}\r\n`);
    await connection.write(
      new TextEncoder().encode(`${method} ${target} HTTP/1.1\r\n${lines.join("")}\r\n`),
    );
    return connection;
  }

  /** The status with which such a request is answered. */
  async statusOf(...request) {
    using connection = await this.dial(...request);
    return await statusOn(connection);
  }
}

export async function statusOn(connection) {
  const start = new Uint8Array(12);
  await connection.read(start);
  return Number(new TextDecoder().decode(start).split(" ")[1]);
}

export const UPGRADE = {
  Upgrade: "websocket",
  Connection: "Upgrade",
  "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
  "Sec-WebSocket-Version": "13",
};

/** A server, with the scripted agent's profiles and a Git repository at `repo`. */
export async function withAgents(box, flags) {
  const log = installScripted(box.path(".config"));
  box.write(".config/relaykit/settings.jsonc", '{ "agent": "scripted-exact" }');
  box.write("repo/notes.txt", "one\ntwo\n");
  const script =
    "git init -qb main && git add . && git -c user.name=t -c user.email=t@t commit -qm1";
  assertEquals(await box.program(["sh", "-c", script], { cwd: box.path("repo") }).exit(), 0);
  const web = await Web.start(box, flags);
  const start = (name, more) => web.ok("/sessions", { name, cwd: box.path("repo"), ...more });
  const logged = (key) => log().flatMap((entry) => key in entry ? [entry[key]] : []);
  return { web, start, logged };
}

/** A flow with a gate, a human step and an agent step that waits for a line of typing. */
export function startFlow(box) {
  const program = box.write(
    "ask.sh",
    '#!/bin/sh\necho "Name?"; read -r name; echo "Hi $name"\n',
    0o755,
  );
  const command = (id, command, more) => ({ id, type: "deterministic", command, ...more });
  const steps = [
    command("build", "echo '<b>built</b>'", {
      verification: { type: "output_contains", value: "built" },
    }),
    command("test", "true", { dependsOn: ["build"], forEach: ["unit", "e2e"] }),
    { id: "ask", type: "agent", cli: program, instruction: "Ask.", dependsOn: ["build"] },
    { id: "approve", type: "human", question: "Ship it?", dependsOn: ["test"] },
    command("ship", "echo shipped", { dependsOn: ["approve", "ask"] }),
  ];
  const file = box.write("flow.json", JSON.stringify({ version: "0.1.0", name: "release", steps }));
  return box.spawn(["flows", "run", file, "--run-id", "demo"]);
}
