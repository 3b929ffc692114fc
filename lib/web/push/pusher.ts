/** Pushes the fleet's news to the browsers that have asked for it. They are kept in `push.json`. */
import { createHash } from "node:crypto";
import { generateVAPIDKeys } from "web-push-neo";
import * as z from "zod";
import { LocalSessions } from "../../client/local/local_sessions.ts";
import { messageOf } from "../../failure.ts";
import { LocalRuns } from "../../flows/local_runs.ts";
import { join } from "../../path.ts";
import { makePrivateDir } from "../../store/layout.ts";
import { createStored, readStored, writeStored } from "../../store/stored.ts";
import { pause } from "../../wait.ts";
import { postToService, pushMessage } from "./message.ts";
import { type News, watchNews } from "./news.ts";
import { Subscription } from "./subscription.ts";

/** Past this many, the one that asked longest ago is forgotten. */
const MAX_SUBSCRIPTIONS = 32;
/** A service that is busy, or cannot be reached, is tried again after each of these waits. */
const RETRY_MS = [2000, 20_000, 120_000];

const Stored = z.object({
  key: z.object({ publicKey: z.string(), privateKey: z.string() }),
  /** Each has a hash of the token that it was made with, and hears nothing under another. */
  subscriptions: z.array(Subscription.extend({ token: z.string() })),
});
type Stored = z.infer<typeof Stored>;
const FORMAT = { what: "list of push subscriptions", version: 1, schema: Stored };

export interface PusherOptions {
  readonly dataDir: string;
  readonly token: string;
  warn(message: string): void;
  readonly post?: typeof postToService;
}

export class Pusher implements Disposable {
  readonly #path: string;
  readonly #token: string;
  /** The fleet is watched only while someone is subscribed. */
  #watching: AbortController | undefined;
  /** The last news of each name that is still on its way. What came before it is not tried again. */
  readonly #latest = new Map<string, News>();

  constructor(private readonly options: PusherOptions) {
    this.#path = join(options.dataDir, "push.json");
    this.#token = createHash("sha256").update(options.token).digest("hex");
    try {
      if (this.#subscribers().length > 0) this.#watch();
    } catch (error) {
      options.warn(`nothing is pushed: ${messageOf(error)}`);
    }
  }

  async publicKey(): Promise<string> {
    return (await this.#stored()).key.publicKey;
  }

  async subscribe(subscription: Subscription): Promise<void> {
    await this.#stored();
    this.#replace(subscription.endpoint, [{ ...subscription, token: this.#token }]);
    if (!this.#watching) this.#watch();
  }

  unsubscribe(endpoint: string): void {
    this.#replace(endpoint, []);
    if (this.#subscribers().length === 0) this[Symbol.dispose]();
  }

  [Symbol.dispose](): void {
    this.#watching?.abort();
    this.#watching = undefined;
  }

  #read(): Stored | undefined {
    return readStored(this.#path, FORMAT);
  }

  async #stored(): Promise<Stored> {
    if (!this.#read()) {
      makePrivateDir(this.options.dataDir);
      createStored(this.#path, FORMAT, { key: await generateVAPIDKeys(), subscriptions: [] });
    }
    return this.#read()!;
  }

  #subscribers(): Subscription[] {
    return this.#read()?.subscriptions.filter(({ token }) => token === this.#token) ?? [];
  }

  #replace(endpoint: string, by: Stored["subscriptions"]): void {
    const stored = this.#read();
    if (!stored) return;
    const others = stored.subscriptions.filter((each) => each.endpoint !== endpoint);
    const subscriptions = [...others, ...by].slice(-MAX_SUBSCRIPTIONS);
    writeStored(this.#path, FORMAT, { ...stored, subscriptions });
  }

  async #watch(): Promise<void> {
    const { dataDir, warn } = this.options;
    const { signal } = this.#watching = new AbortController();
    const [sessions, runs] = [new LocalSessions(dataDir), new LocalRuns({ dataDir })];
    for (; !signal.aborted; await pause(RETRY_MS[1], signal)) {
      try {
        for await (const news of watchNews(sessions, runs, signal)) {
          this.#latest.set(news.name, news);
          Promise.all(this.#subscribers().map((each) => this.#push(each, news, signal)))
            .finally(() => this.#latest.get(news.name) === news && this.#latest.delete(news.name));
        }
      } catch (error) {
        if (!signal.aborted) warn(`news may not have been pushed: ${messageOf(error)}`);
      }
    }
  }

  async #push(to: Subscription, news: News, signal: AbortSignal): Promise<void> {
    let fault = await this.#tryPush(to, news);
    for (const waitMs of RETRY_MS) {
      if (!fault?.mayPass) break;
      await pause(waitMs, signal);
      if (signal.aborted || this.#latest.get(news.name) !== news) return;
      fault = await this.#tryPush(to, news);
    }
    if (fault) this.options.warn(`${new URL(to.endpoint).host} took no push: ${fault.why}`);
  }

  async #tryPush(to: Subscription, news: News): Promise<{ why: string; mayPass: boolean } | void> {
    const { post = postToService } = this.options;
    try {
      const message = await pushMessage(to, this.#read()!.key, news);
      const { ok, status, body } = await post(to.endpoint, message);
      await body?.cancel();
      if (status === 404 || status === 410) this.unsubscribe(to.endpoint);
      else if (!ok) return { why: `status ${status}`, mayPass: status === 429 || status >= 500 };
    } catch (error) {
      return { why: messageOf(error), mayPass: true };
    }
  }
}
