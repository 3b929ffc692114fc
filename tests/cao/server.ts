/**
 * Stands in for `cao-server`, with the habits that make the real one hard to trust:
 *
 * - Parameters are in the query string, and a request of over 64 KiB gets a plain-text 400.
 * - A name gains `cao-`. Deleting says 200 for any name, may say 409, and may not delete.
 * - `last` is the previous reply until another appears, or the screen under a heading.
 * - The status of Claude Code is never `processing`: it is the last turn's `completed` while it
 *   streams, and `idle` at a dialog, in a hung request and after a provider's error.
 * - An agent that has died stays `processing`, and the shell beneath it runs the next input.
 * - The log lags the terminal, and may be cut inside a character.
 *
 * Each terminal is a real shell in a PTY. `claude_code` starts the scripted TUI in it, drawn as
 * Claude Code is, and any other provider a program that reads lines.
 */
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { concat, decode, encode } from "../../lib/bytes.ts";
import { shellQuote } from "../../lib/terminal/printable.ts";
import { Pty } from "../../lib/terminal/pty.ts";
import { Screen } from "../../lib/terminal/screen.ts";
import { pause } from "../../lib/wait.ts";
import { until } from "../support/until.ts";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const SIZE = { cols: 220, rows: 50 };
const LOG_LAG_MS = 50;
const KEYS = {
  Enter: "\r",
  Escape: "\x1b",
  Up: "\x1b[A",
  Down: "\x1b[B",
  "C-u": "\x15",
  "C-c": "\x03",
};
const PROFILES = ["developer", "code_supervisor"];
const PROVIDERS = { kiro_cli: false, lines: true, claude_code: true, broken: true };
const COMMANDS = {
  lines: ["bash", here("line_agent.sh")],
  claude_code: [
    Deno.execPath(),
    "run",
    "-Aq",
    "--no-config",
    here("../fixtures/scripted_tui.ts"),
    "--sign=❯",
  ],
  broken: ["false"],
};

class Terminal {
  id = crypto.randomUUID().slice(0, 8);
  screen = new Screen(SIZE);
  #chunks = [];

  constructor(query, env) {
    this.query = Object.fromEntries(query);
    this.provider = query.get("provider");
    this.pty = new Pty({
      command: ["/bin/sh", "-i"],
      env,
      cwd: query.get("working_directory"),
      size: SIZE,
      onOutput: (bytes) => {
        this.screen.write(bytes);
        this.#chunks.push({ bytes: bytes.slice(), at: performance.now() });
      },
    });
  }

  get text() {
    return this.screen.lines().join("\n").trimEnd();
  }

  async start() {
    await until(() => this.text);
    await this.type(`${COMMANDS[this.provider].map(shellQuote).join(" ")}\r`);
    await until(() => /\? for help$|agent>$/.test(this.text) || this.provider === "broken");
  }

  type(text) {
    return this.pty.write(encode(text));
  }

  async input(message) {
    await this.type(this.screen.modes.isOn("?2004") ? `\x1b[200~${message}\x1b[201~` : message);
    if (this.provider === "claude_code") await until(() => !/\n❯\n─/.test(this.text));
    await pause(200);
    await this.type("\r");
  }

  get status() {
    if (this.provider === "claude_code") {
      return /● The word|● streamed/.test(this.text) && !/proceed\?/.test(this.text)
        ? "completed"
        : "idle";
    }
    if (/fatal.*\nagent>$/.test(this.text)) return "error";
    if (this.text.endsWith("[y/n]")) return "waiting_user_answer";
    return !this.text.endsWith("agent>") ? "processing" : this.last ? "completed" : "idle";
  }

  get last() {
    const reply = this.provider === "claude_code" ? /^● (?!API Error)(.*)$/gm : /says: (.*)$/gm;
    return [...this.text.matchAll(reply)].at(-1)?.[1];
  }

  range(offset, length) {
    const written = this.#chunks.filter(({ at }) => performance.now() - at > LOG_LAG_MS);
    const bytes = concat(written.map((chunk) => chunk.bytes)).subarray(offset, offset + length);
    const inCharacter = bytes.findLastIndex((byte) => byte >= 0xc0) + 1;
    return decode(inCharacter > 1 ? bytes.subarray(0, inCharacter) : bytes);
  }

  async close() {
    this.pty.end();
    await this.pty.closed;
    this.screen[Symbol.dispose]();
  }
}

const refuse = (status, detail) => Response.json({ detail }, { status });

export class CaoServer {
  /** By session name. */
  sessions = new Map();
  inputs = [];
  keys = [];
  /** If set, the token that every request needs. */
  token;
  /** What the next deletions do in place of deleting: `busy` or `nothing`. */
  deletions = [];
  /** While set, every request gets 503. */
  down = false;
  #env;
  #server;

  constructor(env) {
    this.#env = env;
    const options = { hostname: "127.0.0.1", port: 0, onListen() {} };
    this.#server = Deno.serve(options, (request) => this.#respond(request));
    this.url = `http://127.0.0.1:${this.#server.addr.port}`;
  }

  /** The terminal of the newest session. */
  get terminal() {
    return [...this.sessions.values()].at(-1);
  }

  async remove(name) {
    const terminal = this.sessions.get(name);
    this.sessions.delete(name);
    await terminal?.close();
  }

  async [Symbol.asyncDispose]() {
    await this.#server.shutdown();
    await Promise.all([...this.sessions.keys()].map((name) => this.remove(name)));
  }

  #respond({ url, method, headers }) {
    if (url.length > 65_536) return new Response("Invalid HTTP request received.", { status: 400 });
    if (this.down) return new Response("Service Unavailable", { status: 503 });
    const { hostname, pathname, searchParams: query } = new URL(url);
    if (!["localhost", "127.0.0.1"].includes(hostname)) {
      return new Response("Invalid host header", { status: 400 });
    }
    if (method !== "GET" && headers.has("origin")) return refuse(403, "Cross-origin request");
    if (this.token && headers.get("authorization") !== `Bearer ${this.token}`) {
      return refuse(401, "Missing or invalid token");
    }
    const [, kind, name, ...rest] = pathname.split("/");
    if (pathname === "/agents/profiles") {
      return Response.json(PROFILES.map((name) => ({ name, description: `The ${name}` })));
    }
    if (pathname === "/agents/providers") {
      return Response.json(
        Object.entries(PROVIDERS).map(([name, installed]) => ({ name, installed })),
      );
    }
    if (kind === "sessions") return name ? this.#session(method, name) : this.#create(query);
    if (kind === "terminals") return this.#terminal(name, `${method} ${rest.join("/")}`, query);
    return refuse(404, "Not Found");
  }

  async #create(query) {
    if (!query.has("agent_profile")) return refuse(422, [{ msg: "Field required" }]);
    if (!COMMANDS[query.get("provider")]) return refuse(400, "Unknown provider type");
    if (!existsSync(query.get("working_directory"))) {
      return refuse(400, "Working directory does not exist");
    }
    const session_name = `cao-${query.get("session_name")}`;
    const terminal = new Terminal(query, this.#env);
    this.sessions.set(session_name, terminal);
    await terminal.start();
    const { id, provider } = terminal;
    return Response.json({ id, session_name, provider, status: "idle" }, { status: 201 });
  }

  async #session(method, name) {
    if (method === "GET") {
      return this.sessions.has(name)
        ? Response.json({ session: { name } })
        : refuse(404, "Not found");
    }
    const habit = this.deletions.shift();
    if (habit === "busy") return refuse(409, "cleanup deferred");
    if (!habit) await this.remove(name);
    return Response.json({ success: true });
  }

  async #terminal(id, route, query) {
    const [session_name, terminal] = [...this.sessions].find(([, each]) => each.id === id) ?? [];
    if (!terminal) return refuse(404, `Terminal '${id}' not found`);
    const { provider, status } = terminal;
    switch (route) {
      case "GET ":
        return Response.json({ id, session_name, provider, status });
      case "GET output":
        return Response.json({ output: terminal.last ?? `[NO RESPONSE - none]\n${terminal.text}` });
      case "GET output/range":
        return Response.json({ data: terminal.range(+query.get("offset"), +query.get("length")) });
      case "POST input":
        if (status === "error") return refuse(409, "provider is in ERROR state");
        this.inputs.push(query.get("message"));
        await terminal.input(query.get("message"));
        return Response.json({ success: true });
      case "POST key":
        this.keys.push(query.get("key"));
        await terminal.type(KEYS[query.get("key")]);
        return Response.json({ success: true });
    }
  }
}
