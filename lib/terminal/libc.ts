/** The few libc calls that Deno has no API for. */

const DARWIN = Deno.build.os === "darwin";

/** `ioctl` request that sets close-on-exec. */
export const FIOCLEX = DARWIN ? 0x20006601n : 0x5451n;
export const POLLIN = 0x1;
export const POLLOUT = 0x4;

const SYMBOLS = {
  read: { parameters: ["i32", "buffer", "usize"], result: "i32" },
  write: { parameters: ["i32", "buffer", "usize"], result: "i32" },
  open: { parameters: ["buffer", "i32"], result: "i32" },
  close: { parameters: ["i32"], result: "i32" },
  mkfifo: { parameters: ["buffer", "u32"], result: "i32" },
  pipe: { parameters: ["buffer"], result: "i32" },
  ioctl: { parameters: ["i32", "u64"], result: "i32" },
  flock: { parameters: ["i32", "i32"], result: "i32" },
  tcgetattr: { parameters: ["i32", "buffer"], result: "i32" },
  tcsetattr: { parameters: ["i32", "i32", "buffer"], result: "i32" },
  cfmakeraw: { parameters: ["buffer"], result: "void" },
  tcgetpgrp: { parameters: ["i32"], result: "i32" },
  kill: { parameters: ["i32", "i32"], result: "i32" },
  getsid: { parameters: ["i32"], result: "i32" },
  poll: { parameters: ["buffer", "u32", "i32"], result: "i32" },
  pollInThread: {
    name: "poll",
    parameters: ["buffer", "u32", "i32"],
    result: "i32",
    nonblocking: true,
  },
} as const;

/** Each function is bound at its first use: binding one takes 0.25 ms, and `attach` needs few. */
export const libc = {} as Deno.DynamicLibrary<typeof SYMBOLS>["symbols"];
for (const [name, symbol] of Object.entries(SYMBOLS)) {
  const get = (): unknown => {
    const { symbols } = Deno.dlopen(DARWIN ? "libSystem.B.dylib" : "libc.so.6", { [name]: symbol });
    Object.defineProperty(libc, name, { value: symbols[name] });
    return symbols[name];
  };
  Object.defineProperty(libc, name, { get, configurable: true });
}

/** An array of `struct pollfd`, from pairs of a descriptor and the events to wait for. */
export function pollSet(...entries: [fd: number, events: number][]): Int32Array<ArrayBuffer> {
  return Int32Array.from(entries.flat());
}

/** The events that `poll` reported for the first entry of `set`. */
export function polledEvents(set: Int32Array): number {
  return set[1] >>> 16;
}

/** The longest line that the terminal `fd` keeps whole, if it is gathering input by lines. */
export function lineLimit(fd: number): number | undefined {
  const [localFlags, canonical, limit] = DARWIN ? [6, 0x100, 1023] : [3, 0x2, 4095];
  const termios = new Uint32Array(32);
  return libc.tcgetattr(fd, termios) === 0 && termios[localFlags] & canonical ? limit : undefined;
}

/** Whether input waits to be read from the terminal at `path`. */
export function hasUnreadInput(path: string): boolean {
  const NOT_CONTROLLING_OR_BLOCKING = DARWIN ? 0x20004 : 0x900;
  const fd = libc.open(new TextEncoder().encode(`${path}\0`), NOT_CONTROLLING_OR_BLOCKING);
  const set = pollSet([fd, POLLIN]);
  libc.poll(set, 1, 0);
  libc.close(fd);
  return (polledEvents(set) & POLLIN) !== 0;
}

/**
 * Makes the terminal `fd` raw until disposed; with `outputOnly`, its keys work as before. Deno's
 * own raw mode still turns each line feed into CR LF, which garbles full-screen programs.
 */
export function makeRaw(fd: number, outputOnly: boolean): Disposable {
  const [NOW, OUTPUT_FLAGS, POSTPROCESS] = [0, DARWIN ? 2 : 1, 0x1];
  const before = new Uint32Array(32);
  const isTerminal = libc.tcgetattr(fd, before) === 0;
  const raw = before.slice();
  if (outputOnly) raw[OUTPUT_FLAGS] &= ~POSTPROCESS;
  else libc.cfmakeraw(raw);
  if (isTerminal) libc.tcsetattr(fd, NOW, raw);
  return { [Symbol.dispose]: () => void (isTerminal && libc.tcsetattr(fd, NOW, before)) };
}
