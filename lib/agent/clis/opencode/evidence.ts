/**
 * OpenCode: the event stream of its own server, on loopback and behind a password made for this
 * launch. A plugin would need no port, but offline it keeps OpenCode from starting.
 */
import { parseJson } from "../../../bytes.ts";
import * as z from "../../../deps/zod.ts";
import { linesOf } from "../../../lines.ts";
import { messageOf } from "../../../failure.ts";
import { pause } from "../../../wait.ts";
import type { Evidence, PollContext, Signal } from "../../evidence/evidence.ts";
import type { LaunchContext } from "../cli.ts";
import { OpenCodeEvents } from "./events.ts";
import { contextSizesIn } from "./models.ts";

const HOSTNAME = "127.0.0.1";
const ATTEMPTS = 20;
const RETRY_MS = 250;
/** Prompts wait this long for the stream. After that they go ahead, and the screen is read. */
const CONNECT_MS = 45_000;

const Paths = z.object({ directory: z.string() });

class OpenCodeServer implements Evidence {
  readonly launch: Evidence["launch"];
  origin: string;
  connecting = true;
  readonly #port: number;
  readonly #password = crypto.randomUUID();
  readonly #context: LaunchContext;
  readonly #events = new OpenCodeEvents();
  readonly #signals: Signal[] = [];
  readonly #closed = new AbortController();
  #following: Promise<void> | undefined;

  constructor(context: LaunchContext, name: string) {
    using probe = Deno.listen({ hostname: HOSTNAME, port: 0 });
    const prefix = name.toUpperCase();
    this.#port = probe.addr.port;
    this.#context = context;
    this.origin = `its event stream on ${HOSTNAME}:${this.#port}`;
    this.launch = {
      args: [`--port=${this.#port}`, `--hostname=${HOSTNAME}`],
      env: {
        [`${prefix}_SERVER_USERNAME`]: "opencode",
        [`${prefix}_SERVER_PASSWORD`]: this.#password,
      },
    };
  }

  /** Once OpenCode is up the port is its own, so the password goes to nobody else. */
  poll({ up }: PollContext): Signal[] {
    if (up) this.#following ??= this.#follow();
    return this.#signals.splice(0);
  }

  close(): void {
    this.#closed.abort();
  }

  async #follow(): Promise<void> {
    const { signal } = this.#closed;
    // Dialling the port itself keeps the password from any HTTP proxy in the environment.
    using client = Deno.createHttpClient({
      proxy: { transport: "tcp", hostname: HOSTNAME, port: this.#port },
    });
    pause(CONNECT_MS, signal).then(() => this.#stopWaiting());
    let fault = "it ended";
    for (let attempt = 0; attempt < ATTEMPTS && !signal.aborted; attempt++) {
      await this.#stream(client).catch((error) => fault = messageOf(error));
      await pause(RETRY_MS, signal);
    }
    this.origin += `, lost: ${fault}`;
    this.#stopWaiting();
  }

  #stopWaiting(): void {
    this.connecting = false;
    this.#context.wake();
  }

  async #get(client: Deno.HttpClient, path: string): Promise<Response> {
    const response = await fetch(`http://${HOSTNAME}:${this.#port}${path}`, {
      client,
      headers: { authorization: `Basic ${btoa(`opencode:${this.#password}`)}` },
      signal: this.#closed.signal,
    });
    if (!response.ok) throw new Error(`HTTP ${response.status}: ${await response.text()}`);
    return response;
  }

  async #readContextSizes(client: Deno.HttpClient): Promise<void> {
    const response = await this.#get(client, "/config/providers");
    this.#events.contextSizes = contextSizesIn(await response.json());
  }

  async #readDirectory(client: Deno.HttpClient): Promise<void> {
    const { directory } = Paths.parse(await (await this.#get(client, "/path")).json());
    this.#signals.push({ type: "directory", path: directory });
    this.#context.wake();
  }

  async #stream(client: Deno.HttpClient): Promise<void> {
    const response = await this.#get(client, "/event");
    // Turns are followed without these, if need be.
    Promise.allSettled([this.#readContextSizes(client), this.#readDirectory(client)]);
    const text = response.body!.pipeThrough(new TextDecoderStream());
    for await (const line of linesOf(text)) {
      this.#signals.push(...this.#events.take(parseJson(line.replace(/^data:/, ""))));
      if (this.connecting || this.#signals.length > 0) this.#context.wake();
      this.connecting = false;
    }
  }
}

/** With a port of the user's own, the server is theirs, and replies are read from the screen. */
export function openOpenCode(context: LaunchContext, name = "opencode"): Evidence | undefined {
  const own = context.args.some((arg) => /^(--port|--hostname|--mdns|attach)(=|$)/.test(arg));
  return own ? undefined : new OpenCodeServer(context, name);
}
