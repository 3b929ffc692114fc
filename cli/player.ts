/** Plays recordings on stdout, for `play` and `flows replay --play`. */
import { encode } from "../lib/bytes.ts";
import { Failure, messageOf } from "../lib/failure.ts";
import { readCast } from "../lib/terminal/cast_reader.ts";
import { makeRaw } from "../lib/terminal/libc.ts";
import { OutputFilter } from "../lib/terminal/output_filter.ts";
import { STDIO, terminalSize } from "../lib/terminal/own_terminal.ts";
import { formatSize } from "../lib/terminal/size.ts";
import { pause } from "../lib/wait.ts";
import { Channel } from "../lib/wire/channel.ts";
import { numberFlag } from "./command.ts";
import { signalCode } from "./exit_codes.ts";
import { warn } from "./print.ts";
import { EndingSignals } from "../lib/signals.ts";

const LONGEST_PAUSE_S = 86_400;

export const PLAY_FLAGS = {
  speed: { value: "FACTOR", help: "Play this many times as fast (default: 1)" },
  "idle-limit": {
    value: "SECONDS",
    help: "Shorten any longer pause to this (default: the file's)",
  },
} as const;

export interface Pace {
  readonly speed: number;
  /** By default, the recording's own. */
  readonly idleLimit?: number;
}

export function paceFrom(flags: { speed?: string; "idle-limit"?: string }): Pace {
  const { speed = "1", "idle-limit": idleLimit } = flags;
  return {
    speed: numberFlag("speed", speed, 0.1, 1_000_000),
    idleLimit: idleLimit === undefined
      ? undefined
      : numberFlag("idle-limit", idleLimit, 0, LONGEST_PAUSE_S),
  };
}

/** Plays the recording at `path`. Gives 0, or the exit code if a signal cut it short. */
export async function play(path: string, { speed, idleLimit }: Pace): Promise<number> {
  using signals = new EndingSignals();
  const stdout = new Channel(STDIO);
  const filter = new OutputFilter();
  const onTerminal = Deno.stdout.isTerminal();
  using cleanUp = new DisposableStack();
  let [due, last, started] = [performance.now(), 0, false];
  try {
    for await (const event of readCast(path)) {
      if (!started && onTerminal && event.type === "resize") {
        const { cols, rows } = terminalSize();
        if (cols < event.size.cols || rows < event.size.rows) {
          warn(`this terminal is smaller than the recording's ${formatSize(event.size)}`);
        }
        cleanUp.use(makeRaw(1, true));
      }
      started = true;
      if (event.type === "resize") idleLimit ??= event.idleLimit;
      const gap = Math.min(Math.max(event.time - last, 0), idleLimit ?? Infinity, LONGEST_PAUSE_S);
      due += 1000 * gap / speed;
      last = event.time;
      if (due - performance.now() >= 1) await pause(due - performance.now(), signals.signal);
      if (signals.exitCode) return signals.exitCode;
      if (event.type === "output") await stdout.write(filter.push(encode(event.text)));
      if (stdout.writeError instanceof Deno.errors.BrokenPipe) return signalCode("SIGPIPE");
      if (stdout.writeError) {
        throw new Failure(`cannot write the output: ${messageOf(stdout.writeError)}`);
      }
    }
    return 0;
  } finally {
    if (started && onTerminal) await stdout.write(encode(`${filter.undo()}\r\n`));
  }
}
