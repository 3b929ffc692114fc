/** This process's own standard streams, which may be a person's terminal. */
import { libc, POLLOUT, pollSet } from "./libc.ts";
import { DEFAULT_SIZE, type Size } from "./size.ts";

/** A terminal that `poll` calls writable takes this much at once. */
const SMALL_WRITE_BYTES = 256;
const STDOUT_WRITABLE = pollSet([1, POLLOUT]);

/** Stdin and stdout as one link. An echo skips the trip to another thread that a write takes. */
export const STDIO = {
  read: (buffer: Uint8Array): Promise<number | null> => Deno.stdin.read(buffer),
  // deno-lint-ignore require-await
  write: async (bytes: Uint8Array): Promise<number> =>
    bytes.length <= SMALL_WRITE_BYTES && libc.poll(STDOUT_WRITABLE, 1, 0) > 0
      ? Deno.stdout.writeSync(bytes)
      : Deno.stdout.write(bytes),
  close: (): void => {},
};

/** The size of the terminal. One that has none, such as a serial line, is taken to be 80x24. */
export function terminalSize(): Size {
  try {
    const { columns, rows } = Deno.consoleSize();
    return columns > 0 && rows > 0 ? { cols: columns, rows } : DEFAULT_SIZE;
  } catch {
    return DEFAULT_SIZE;
  }
}
