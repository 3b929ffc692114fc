/** This process's own standard streams, which may be a person's terminal. */
import { Descriptor } from "./descriptor.ts";
import { libc, openTerminal, POLLOUT, pollSet } from "./libc.ts";
import { platform } from "../platform.ts";
import { allowBlocking } from "./poller.ts";
import { DEFAULT_SIZE, type Size } from "./size.ts";

/** A write that blocks says nothing until it is done, so a slow reader is given this much a time. */
const BLOCKING_WRITE_BYTES = 32 << 10;
/** How long one write may hold the main thread while the terminal keeps taking bytes. */
const WRITE_MS = 3;

/** Stdin and stdout as one link. */
export interface Stdio {
  read(buffer: Uint8Array): Promise<number | null>;
  readThen?(buffer: Uint8Array, done: (count: number | null) => void): void;
  write(bytes: Uint8Array): Promise<number>;
  writeNow?(bytes: Uint8Array): number;
  close(): void;
}

/** Stdin and stdout, whatever they are. Each read and write waits on another thread. */
export const STDIO: Stdio = {
  read: (buffer) => Deno.stdin.read(buffer),
  write: (bytes) => Deno.stdout.write(bytes.subarray(0, BLOCKING_WRITE_BYTES)),
  close: () => {},
};

/**
 * {@linkcode STDIO}, but quicker if both are terminals. Stdout is opened a second time for that,
 * because making it non-blocking would change it for the shell too.
 */
export function quickStdio(): Stdio {
  const terminals = Deno.stdin.isTerminal() && Deno.stdout.isTerminal();
  const fd = terminals && platform.pollsTerminals ? openTerminal("/proc/self/fd/1", "write") : -1;
  // After `su`, the terminal belongs to another user, and cannot be opened.
  if (fd < 0) return STDIO;
  allowBlocking();
  const [input, output] = [new Descriptor(0), new Descriptor(fd)];
  return {
    read: (buffer) => input.read(buffer),
    readThen: (buffer, done) => input.readThen(buffer, done),
    write: (bytes) => output.write(bytes),
    writeNow: (bytes) => writeWhileTaken(output, bytes),
    close: () => output.close(),
  };
}

/** A terminal takes a few KiB at a time. Going round the poller for each would slow a flood. */
function writeWhileTaken(terminal: Descriptor, bytes: Uint8Array): number {
  let taken = terminal.writeNow(bytes);
  if (taken === bytes.length) return taken;
  const [writable, deadline] = [pollSet([terminal.fd, POLLOUT]), performance.now() + WRITE_MS];
  while (taken < bytes.length && performance.now() < deadline && libc.poll(writable, 1, 1) > 0) {
    taken += terminal.writeNow(bytes.subarray(taken));
  }
  return taken;
}

/** The size of the terminal. One that has none, such as a serial line, is taken to be 80x24. */
export function terminalSize(): Size {
  try {
    const { columns, rows } = Deno.consoleSize();
    return columns > 0 && rows > 0 ? { cols: columns, rows } : DEFAULT_SIZE;
  } catch {
    return DEFAULT_SIZE;
  }
}
