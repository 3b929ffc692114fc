/** Continue's verbose log. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { parseJson } from "../../../bytes.ts";
import { Tail } from "../../evidence/tail.ts";

export interface LogLine {
  readonly at: number;
  /** Tells this process from another Continue that one of its commands has started. */
  readonly process: string;
  readonly message: string;
  readonly data: unknown;
}

const LINE = /^(\S+) (\S+) \[(\w+)\] \[\w+\]: ([^{\n]*)(.*)/s;

export function parseLine(text: string): LogLine | undefined {
  const [, day, time, process, message, json] = LINE.exec(text) ?? [];
  if (!process) return undefined;
  const at = Date.parse(`${day}T${time}`);
  return { at, process, message: message.trim(), data: json ? parseJson(json) : undefined };
}

/** Follows `cn.log`, and then `cn1.log` and so on, which Continue starts at every 10 MB. */
export class Log {
  #number = 0;
  #tail: Tail<LogLine>;

  constructor(private readonly dir: string) {
    this.#tail = new Tail(this.path, Infinity, parseLine);
  }

  get path(): string {
    return this.#pathOf(this.#number);
  }

  *read(): Generator<LogLine> {
    while (existsSync(this.#pathOf(this.#number + 1))) {
      yield* this.#tail.read();
      this.#number++;
      this.#tail = new Tail(this.path, Infinity, parseLine);
    }
    yield* this.#tail.read();
  }

  #pathOf(number: number): string {
    return join(this.dir, `cn${number || ""}.log`);
  }
}
