/** Recordings in asciicast version 2: output and resizes, never keystrokes. */
import { LineStream } from "../lines.ts";
import * as z from "../deps/zod.ts";
import { Failure, messageOf } from "../failure.ts";
import { formatSize, parseSize, type Size } from "./size.ts";

const VERSION = 2;
/** A line holds one chunk of output; the host's are at most 64 KiB before escaping. */
const MAX_LINE_BYTES = 16 << 20;

const Header = z.object({ version: z.literal(VERSION), width: z.int(), height: z.int() });
const Versioned = z.object({ version: z.number() });
const EventLine = z.tuple([z.number().check(z.gte(0)), z.string(), z.string()]);

/** One moment of a recording, `time` seconds in. The first is always its size. */
export type CastEvent =
  | { readonly type: "output"; readonly time: number; readonly text: string }
  | { readonly type: "resize"; readonly time: number; readonly size: Size };

function fileSize(path: string): number | undefined {
  try {
    const { isFile, size } = Deno.statSync(path);
    return isFile ? size : 0;
  } catch {
    return undefined;
  }
}

/** Moves aside what is at `path`: a supervisor restarts a host with the same `--record`. */
function keepEarlier(path: string, onWarning: (message: string) => void): void {
  if (!fileSize(path)) return;
  let number = 1;
  while (fileSize(`${path}.${number}`) !== undefined) number++;
  Deno.renameSync(path, `${path}.${number}`);
  onWarning(`the earlier ${path} is now ${path}.${number}`);
}

/** Writes a recording as it happens. If a write fails it stops, and says so once. */
export class Recorder implements Disposable {
  readonly #file: Deno.FsFile;
  readonly #decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  readonly #encoder = new TextEncoder();
  readonly #start = performance.now();
  readonly #onWarning: (message: string) => void;
  #wholeBytes = 0;
  #error: string | undefined;

  constructor(readonly path: string, size: Size, onWarning: (message: string) => void) {
    try {
      keepEarlier(path, onWarning);
      this.#file = Deno.openSync(path, { write: true, create: true, truncate: true, mode: 0o600 });
    } catch (error) {
      throw new Failure(`cannot record to ${path}: ${messageOf(error)}`);
    }
    this.#onWarning = onWarning;
    this.#append({
      version: VERSION,
      width: size.cols,
      height: size.rows,
      timestamp: Math.floor(Date.now() / 1000),
      env: { TERM: "xterm-256color" },
    });
  }

  /** Why the recording stopped, if it did. */
  get error(): string | undefined {
    return this.#error;
  }

  output(bytes: Uint8Array): void {
    if (!this.#error) this.#event("o", this.#decoder.decode(bytes, { stream: true }));
  }

  resize(size: Size): void {
    this.#event("r", formatSize(size));
  }

  [Symbol.dispose](): void {
    this.#event("o", this.#decoder.decode());
    this.#file.close();
  }

  #event(code: string, data: string): void {
    if (data) this.#append([+((performance.now() - this.#start) / 1000).toFixed(6), code, data]);
  }

  #append(value: unknown): void {
    if (this.#error) return;
    const line = this.#encoder.encode(`${JSON.stringify(value)}\n`);
    try {
      for (let done = 0; done < line.length;) done += this.#file.writeSync(line.subarray(done));
      this.#wholeBytes += line.length;
    } catch (error) {
      this.#error = `the recording ${this.path} has stopped: ${messageOf(error)}`;
      this.#onWarning(this.#error);
      this.#dropHalfLine();
    }
  }

  #dropHalfLine(): void {
    try {
      this.#file.truncateSync(this.#wholeBytes);
    } catch {
      // Not a regular file. A reader reports the half line.
    }
  }
}

/** Streams the events of the recording at `path`. Damage throws after the events before it. */
export async function* readCast(path: string): AsyncGenerator<CastEvent> {
  let number = 0;
  let started = false;
  for await (const line of await linesOf(path)) {
    number++;
    if (line.trim() === "" || line.startsWith("#")) continue;
    if (!started) {
      started = true;
      yield { type: "resize", time: 0, size: headerSize(path, parseJson(line)) };
      continue;
    }
    const event = EventLine.safeParse(parseJson(line)).data;
    if (!event) {
      throw new Failure(`the recording ${path} is cut short or damaged at line ${number}`);
    }
    const [time, code, data] = event;
    const size = code === "r" && parseSize(data);
    if (code === "o") yield { type: "output", time, text: data };
    else if (size) yield { type: "resize", time, size };
  }
  if (!started) throw new Failure(`the recording ${path} is empty`);
}

async function linesOf(path: string): Promise<ReadableStream<string>> {
  let file: Deno.FsFile;
  try {
    if ((await Deno.stat(path)).isDirectory) throw new Error("it is a directory");
    file = await Deno.open(path);
  } catch (error) {
    throw new Failure(`cannot read the recording ${path}: ${messageOf(error)}`);
  }
  let sinceNewline = 0;
  const bounded = new TransformStream<string, string>({
    transform(text, controller): void {
      const newline = text.lastIndexOf("\n");
      sinceNewline = newline < 0 ? sinceNewline + text.length : text.length - newline;
      if (sinceNewline <= MAX_LINE_BYTES) return controller.enqueue(text);
      throw new Failure(
        `${path} is not a recording: it has a line over ${MAX_LINE_BYTES >> 20} MiB`,
      );
    },
  });
  return file.readable.pipeThrough(new TextDecoderStream()).pipeThrough(bounded)
    .pipeThrough(new LineStream());
}

function parseJson(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

function headerSize(path: string, json: unknown): Size {
  const header = Header.safeParse(json).data;
  if (header) return { cols: header.width, rows: header.height };
  const version = Versioned.safeParse(json).data?.version ?? VERSION;
  throw new Failure(
    version === VERSION
      ? `${path} is not a recording: its first line is not an asciicast header`
      : `${path} is asciicast version ${version}, and this relaykit reads version ${VERSION}`,
  );
}
