/** The routes of `cao-server` that relaykit uses, with its errors as sentences. */
import { encode, parseJson } from "../bytes.ts";
import * as z from "../deps/zod.ts";
import { Failure, messageOf } from "../failure.ts";
import { type CaoAddress, TOKEN_VARIABLE } from "./address.ts";

/** A prompt goes in the query string, and the server refuses a request head of over 64 KiB. */
const MAX_ENCODED_PROMPT = 56_000;
/** The most that the server gives of a terminal's log at once. */
const RANGE_BYTES = 1 << 20;
/** A range of the log is at most six times its length as JSON. */
const MAX_ANSWER_BYTES = 32 << 20;
const ANSWER_MS = 15_000;
/** Starting an agent has several phases of up to 60 s. Reading some agents' replies retries. */
const SLOW_ANSWER_MS = 240_000;

const Terminal = z.object({
  id: z.string().check(z.regex(/^\w+$/)),
  session_name: z.string().check(z.regex(/^[\w-]+$/)),
  provider: z.string(),
  status: z.nullish(z.string()),
});
export type Terminal = z.infer<typeof Terminal>;

const Profiles = z.array(z.object({ name: z.string(), description: z.nullish(z.string()) }));
const Providers = z.array(z.object({ name: z.string(), installed: z.boolean() }));
const Detail = z.object({
  detail: z.union([z.string(), z.array(z.object({ msg: z.string() }))]),
});

/** What to start. Without a `provider`, the server takes the profile's or its own default. */
export interface Launch {
  readonly name: string;
  readonly cwd: string;
  readonly profile: string;
  readonly provider?: string;
  readonly model?: string;
}

/** The server answered with an error. */
export class CaoRefusal extends Failure {
  constructor(message: string, readonly status: number) {
    super(message, status === 401 || status === 403 ? "denied" : "failed");
  }
}

type Query = Readonly<Record<string, string | number | undefined>>;

/** Why the server could not take `text` as a prompt, if it could not. */
export function faultOfLength(text: string): string | undefined {
  const { length } = new URLSearchParams({ message: text }).toString();
  if (length <= MAX_ENCODED_PROMPT) return undefined;
  return `this prompt is too long for CAO, which takes it in a URL: it has ${length} bytes there, ` +
    `and may have ${MAX_ENCODED_PROMPT}; put the text in a file and name that`;
}

export class CaoApi {
  constructor(private readonly address: CaoAddress) {}

  profiles(): Promise<z.infer<typeof Profiles>> {
    return this.#call("GET", "agents/profiles", {}, Profiles);
  }

  providers(): Promise<z.infer<typeof Providers>> {
    return this.#call("GET", "agents/providers", {}, Providers);
  }

  /** Resolves once the server takes the agent to have started. */
  start({ name, cwd, profile, provider, model }: Launch): Promise<Terminal> {
    const query = { session_name: name, working_directory: cwd, agent_profile: profile };
    return this.#call("POST", "sessions", { ...query, provider, model }, Terminal, SLOW_ANSWER_MS);
  }

  terminal(id: string): Promise<Terminal> {
    return this.#call("GET", `terminals/${id}`, {}, Terminal);
  }

  /** Pastes `message`, and presses Enter. */
  async input(id: string, message: string): Promise<void> {
    await this.#call("POST", `terminals/${id}/input`, { message }, z.unknown(), SLOW_ANSWER_MS);
  }

  /** Presses one key, by tmux's name for it. */
  async key(id: string, key: string): Promise<void> {
    await this.#call("POST", `terminals/${id}/key`, { key }, z.unknown());
  }

  /** The newest reply on the screen, whichever prompt it belongs to. */
  async lastReply(id: string): Promise<string | undefined> {
    const Output = z.object({ output: z.string() });
    const path = `terminals/${id}/output`;
    const { output } = await this.#call("GET", path, { mode: "last" }, Output, SLOW_ANSWER_MS);
    // With no reply to give, the server gives the screen under one of these headings.
    return /^\[(NO|PARTIAL) RESPONSE\b/.test(output) ? undefined : output;
  }

  /** What the terminal has printed from the byte `offset`, and whether more may be waiting. */
  async output(id: string, offset: number): Promise<{ bytes: Uint8Array; more: boolean }> {
    const query = { offset, length: RANGE_BYTES };
    const Range = z.object({ data: z.string() });
    const { data } = await this.#call("GET", `terminals/${id}/output/range`, query, Range);
    // A character that the range cuts comes as U+FFFD. It is read again, whole, with the next range.
    const isCut = data.endsWith("\ufffd");
    const bytes = encode(isCut ? data.slice(0, -1) : data);
    return { bytes, more: bytes.length > (isCut ? 0 : RANGE_BYTES / 2) };
  }

  /** The server says 200 for any name, so only `hasSession` shows that it worked. */
  async deleteSession(name: string): Promise<void> {
    await this.#call("DELETE", `sessions/${name}`, {}, z.unknown(), SLOW_ANSWER_MS);
  }

  async hasSession(name: string): Promise<boolean> {
    try {
      await this.#call("GET", `sessions/${name}`, {}, z.unknown());
      return true;
    } catch (error) {
      if (error instanceof CaoRefusal && error.status === 404) return false;
      throw error;
    }
  }

  async #call<Answer>(
    method: string,
    path: string,
    query: Query,
    schema: z.ZodMiniType<Answer>,
    ms = ANSWER_MS,
  ): Promise<Answer> {
    const { url: base, token } = this.address;
    const url = new URL(`${base}/${path}`);
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined) url.searchParams.set(name, `${value}`);
    }
    const headers = new Headers(token ? { authorization: `Bearer ${token}` } : {});
    let status: number, body: string;
    try {
      // A redirect would take the prompt, and perhaps the token, to another address.
      const signal = AbortSignal.timeout(ms);
      const response = await fetch(url, { method, headers, redirect: "manual", signal });
      status = response.status;
      body = await textOf(response);
    } catch (error) {
      throw new Failure(
        `cannot reach the CAO server at ${base} (${causeOf(error)}); ` +
          "start 'cao-server', or give --cao its URL",
        "unreachable",
      );
    }
    if (status >= 300) throw this.#refusal(status, body);
    const answer = schema.safeParse(parseJson(body));
    if (answer.success) return answer.data;
    throw new Failure(`${base} does not answer ${method} /${path} as a CAO server does`);
  }

  #refusal(status: number, body: string): CaoRefusal {
    const detail = Detail.safeParse(parseJson(body)).data?.detail ?? body;
    const said = typeof detail === "string" ? detail : detail.map(({ msg }) => msg).join("; ");
    const advice = status === 401 || status === 403
      ? `; set ${TOKEN_VARIABLE} to a token with the scopes cao:read, cao:write and cao:admin`
      : /invalid host/i.test(said)
      ? "; reach it as localhost or 127.0.0.1"
      : "";
    const cause = said.replace(/\s+/g, " ").trim().slice(0, 500);
    const { url } = this.address;
    return new CaoRefusal(`the CAO server at ${url} answered ${status}: ${cause}${advice}`, status);
  }
}

function textOf({ body }: Response): Promise<string> {
  let length = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(bytes, next): void {
      if ((length += bytes.length) > MAX_ANSWER_BYTES) throw new Error("it sent over 32 MiB");
      next.enqueue(bytes);
    },
  });
  return new Response(body?.pipeThrough(limit)).text();
}

/** The innermost cause. The rest of the message quotes the URL, and so the whole prompt. */
function causeOf(error: unknown): string {
  if (error instanceof Error && error.name === "TimeoutError") return "it did not answer in time";
  const cause = error instanceof Error && error.cause ? error.cause : error;
  return messageOf(cause).split(": ").at(-1)!.slice(0, 200);
}
