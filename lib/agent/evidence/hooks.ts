/** Receives a CLI's hook calls, at the cost of one `cat` each. */
import { dirname, join } from "node:path";
import { parseJson } from "../../bytes.ts";
import { listenToBell } from "../../store/bell.ts";
import { makePrivateDir } from "../../store/layout.ts";
import { discard } from "../../store/stored.ts";
import { shellQuote } from "../../terminal/printable.ts";
import { writeLaunchFile } from "../launch/files.ts";
import { Tail } from "./tail.ts";

/** A larger payload, such as a tool's output that holds a video, is passed over. */
const MAX_PAYLOAD_BYTES = 64 << 20;

/**
 * Hooks run side by side, and long appends to one file would interleave. So each saves its payload
 * under its process id and then appends only that id. Last it rings the directory's bell, which it
 * opens for reading too, since that never waits for a listener.
 */
export class HookSpool {
  /** The hook, for a POSIX shell. It prints nothing and never fails, so it decides nothing. */
  readonly command: string;
  readonly #dir: string;
  readonly #index: Tail;

  constructor(dir: string) {
    this.#dir = dir;
    this.#index = new Tail(join(dir, "calls"));
    // The CLI waits for each hook, and `cat` starts sooner with no locale to load.
    const steps = [
      `cd ${shellQuote(dir)}`,
      "LC_ALL=C cat >$$.json",
      "echo $$ >>calls",
      "echo 1<>bell",
    ];
    this.command = `{ ${steps.join(" && ")}; } 2>/dev/null; :`;
  }

  /** Calls `wake` when a payload has arrived. Gives `undefined` on a file system with no pipes. */
  listen(wake: () => void): AsyncDisposable | undefined {
    return listenToBell(this.#dir, wake);
  }

  /** The payloads that have arrived, in the order in which they were complete. */
  *read(): Generator<unknown> {
    for (const id of [...this.#index.read()]) {
      const path = join(this.#dir, `${Number(id)}.json`);
      const fits = Deno.statSync(path).size <= MAX_PAYLOAD_BYTES;
      const payload = fits ? parseJson(Deno.readTextFileSync(path)) : undefined;
      discard(path);
      yield payload;
    }
  }
}

/** Writes a plugin's JSON `files` under `dir`, and returns the argument that loads it. */
export function writePlugin(dir: string, files: Record<string, object>): string {
  const plugin = join(dir, "plugin");
  for (const [name, value] of Object.entries(files)) {
    makePrivateDir(dirname(join(plugin, name)));
    writeLaunchFile(plugin, name, JSON.stringify(value));
  }
  return `--plugin-dir=${plugin}`;
}
