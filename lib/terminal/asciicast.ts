/** Writes recordings in asciicast version 2: output and resizes, never keystrokes. */
import { Failure, messageOf } from "../failure.ts";
import { formatSize, type Size } from "./size.ts";

export { type CastEvent, readCast } from "./cast_reader.ts";

const VERSION = 2;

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
