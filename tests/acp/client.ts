/** An editor for tests. Each line that relaykit writes is checked against the schema. */
import { assert, assertEquals } from "@std/assert";
import { BUILT_IN } from "../../lib/agent/clis/built_in.ts";
import { installScripted } from "../fixtures/scripted_tui_profiles.ts";
import { e2e, RELAYKIT } from "../support/sandbox.ts";
import { until } from "../support/until.ts";
import { checkMessage } from "./schema.ts";

export const text = (text) => ({ type: "text", text });

/** The text of those `updates` that are of one `kind`. */
export function textOf(updates, kind = "agent_message_chunk") {
  return updates.filter(({ sessionUpdate }) => sessionUpdate === kind)
    .map(({ content }) => content.text).join("");
}

const isTitle = ({ sessionUpdate }) => sessionUpdate === "session_info_update";

export class AcpClient {
  #messages = [];
  #unanswered = new Map();
  #asked = new Set();
  #ids = 0;

  /** With `command`, that program is the agent in relaykit's place, and its lines are not checked. */
  constructor(box, args, { cwd = box.dir, ms, command, ...options } = {}) {
    const process = box.program([...command ?? [...RELAYKIT, "acp"], ...args], options);
    Object.assign(this, { cwd, ms, process, isChecked: !command });
  }

  /** Starts `relaykit acp ARGS` and initializes it. */
  static async start(box, args, { capabilities = {}, ...options } = {}) {
    const client = new AcpClient(box, args, options);
    await client.call("initialize", { protocolVersion: 1, clientCapabilities: capabilities });
    return client;
  }

  /** Everything that relaykit has written. A request may be answered only once. */
  get messages() {
    for (const line of this.process.stdout.split("\n").slice(this.#messages.length, -1)) {
      const message = JSON.parse(line);
      const answers = !message.method && message.id !== null;
      assert(!answers || this.#unanswered.has(message.id), `an answer to nothing: ${line}`);
      if (this.isChecked) checkMessage(message, this.#unanswered.get(message.id));
      if (answers) this.#unanswered.delete(message.id);
      this.#messages.push(message);
    }
    return this.#messages;
  }

  until(what, check) {
    const { process } = this;
    const report = () => `${what} after:\n${process.stdout.slice(-3000)}${process.stderr}`;
    return until(check, report, this.ms);
  }

  write(message) {
    return this.process.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  /** Gives the response, with the updates that came while it was awaited. */
  request(method, params) {
    const id = `request-${++this.#ids}`, from = this.messages.length;
    this.#unanswered.set(id, method);
    this.write({ id, method, params });
    const answer = this.until(`the answer to ${method}`, () => {
      const at = this.messages.findIndex((message) => message.id === id);
      return at >= 0 &&
        { ...this.messages[at], updates: this.updates(params?.sessionId, from, at) };
    });
    return Object.assign(answer, { id });
  }

  /** Sends a request whose answer is never to come. */
  abandon(method, params) {
    this.#unanswered.set("abandoned", method);
    return this.write({ id: "abandoned", method, params });
  }

  async call(method, params) {
    const { result, error } = await this.request(method, params);
    assertEquals(error, undefined);
    return result;
  }

  async open(params) {
    return (await this.call("session/new", { cwd: this.cwd, mcpServers: [], ...params })).sessionId;
  }

  /** `how` is `load` or `resume`. */
  reopen(how, sessionId, params) {
    return this.request(`session/${how}`, { sessionId, cwd: this.cwd, mcpServers: [], ...params });
  }

  prompt(sessionId, prompt) {
    const blocks = typeof prompt === "string" ? [text(prompt)] : prompt;
    return this.request("session/prompt", { sessionId, prompt: blocks });
  }

  /** Runs a turn that must end well, and gives its reply. */
  async reply(sessionId, prompt) {
    const { result, error, updates } = await this.prompt(sessionId, prompt);
    assertEquals([error, result?.stopReason], [undefined, "end_turn"]);
    return textOf(updates);
  }

  cancel(sessionId) {
    this.write({ method: "session/cancel", params: { sessionId } });
  }

  /** A session's updates, but for its title, which is no part of the conversation. */
  updates(sessionId, from = 0, to = undefined) {
    return this.#allUpdates(sessionId, from, to).filter((update) => !isTitle(update));
  }

  titles(sessionId) {
    return this.#allUpdates(sessionId).filter(isTitle).map(({ title }) => title);
  }

  #allUpdates(sessionId, from = 0, to = undefined) {
    return this.messages.slice(from, to)
      .filter(({ method, params }) => method === "session/update" && params.sessionId === sessionId)
      .map(({ params }) => params.update);
  }

  /** Waits until the agent's messages in a session hold `expected`. */
  says(sessionId, expected) {
    return this.until(expected, () => textOf(this.updates(sessionId)).includes(expected));
  }

  /** The session's config option of this category, as it was last told. */
  option(sessionId, category) {
    const told = this.messages.filter(({ params }) =>
      (params?.sessionId ?? sessionId) === sessionId
    )
      .map(({ result, params }) => result?.configOptions ?? params?.update?.configOptions);
    return told.findLast(Boolean)?.find((option) => option.category === category);
  }

  /** Whether a permission request has come that has not been taken. */
  get isAsking() {
    return this.messages.some((m) =>
      m.method === "session/request_permission" && !this.#asked.has(m.id)
    );
  }

  /** Waits for the next permission request. */
  async permission() {
    const { id, params } = await this.until(
      "a permission request",
      () =>
        this.messages.find((m) =>
          m.method === "session/request_permission" && !this.#asked.has(m.id)
        ),
    );
    this.#asked.add(id);
    const answer = (outcome) => this.write({ id, result: { outcome } });
    const withdrawn = ({ method, params }) =>
      method === "$/cancel_request" && params.requestId === id;
    return {
      ...params,
      id,
      answer,
      choose: (kind) => {
        const { optionId } = params.options.find((o) => o.kind === kind || o.name === kind);
        return answer({ outcome: "selected", optionId });
      },
      withdrawn: () => this.until("its withdrawal", () => this.messages.some(withdrawn)),
    };
  }

  /** Hangs up, and checks that relaykit leaves without complaint. */
  async quit() {
    await this.process.closeStdin();
    assertEquals([await this.process.exit(), this.process.stderr], [0, ""]);
    assert(this.messages.length > 0 && this.process.stdout.endsWith("\n"));
  }
}

/** Writes a profile in the sandbox's home. */
export function writeProfile(box, name, profile) {
  box.write(`.config/relaykit/profiles/${name}.jsonc`, JSON.stringify(profile));
}

/**
 * Declares a test with the scripted TUI as the only agent: whatever CLIs this machine has are out
 * of reach. `start(...args)` gives an editor, and `seen(field)` lists what the TUI has logged.
 */
export function acpTest(name, body) {
  e2e(name, async (box, t) => {
    const log = installScripted(box.path(".config"));
    for (const cli of BUILT_IN.keys()) {
      writeProfile(box, cli, { command: [box.path("not-installed")] });
    }
    const clients = [];
    const start = async (...args) => {
      clients.push(await AcpClient.start(box, args));
      return clients.at(-1);
    };
    const seen = (field) => log().flatMap((entry) => entry[field] ?? []);
    await body({ box, start, seen, step: (name, test) => t.step(name, test) });
    for (const client of clients) assert(client.messages.length > 0);
  });
}
