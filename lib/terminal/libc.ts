/** The few libc calls that Deno has no API for. */
import { LINUX, platform } from "../platform.ts";

export const POLLIN = 0x1;
export const POLLOUT = 0x4;
/** `O_WRONLY`. */
export const WRITE_ONLY = 1;

const SYMBOLS = {
  read: { parameters: ["i32", "buffer", "usize"], result: "i32" },
  write: { parameters: ["i32", "buffer", "usize"], result: "i32" },
  open: { parameters: ["buffer", "i32"], result: "i32" },
  socket: { parameters: ["i32", "i32", "i32"], result: "i32" },
  connect: { parameters: ["i32", "buffer", "u32"], result: "i32" },
  bind: { parameters: ["i32", "buffer", "u32"], result: "i32" },
  listen: { parameters: ["i32", "i32"], result: "i32" },
  accept: { parameters: ["i32", "pointer", "pointer"], result: "i32" },
  fcntl: {
    parameters: ["i32", "i32", "u64", "i32", "i32", "i32", "i32", "i32", "u64"],
    result: "i32",
  },
  strerror: { parameters: ["i32"], result: "pointer" },
  getsockopt: { parameters: ["i32", "i32", "i32", "buffer", "buffer"], result: "i32" },
  errnoAddress: { name: platform.errnoFunction, parameters: [], result: "pointer" },
  close: { parameters: ["i32"], result: "i32" },
  execv: { parameters: ["buffer", "buffer"], result: "i32" },
  mkfifo: { parameters: ["buffer", "u32"], result: "i32" },
  pipe: { parameters: ["buffer"], result: "i32" },
  ioctl: { parameters: ["i32", "u64"], result: "i32" },
  ioctlInto: { name: "ioctl", parameters: ["i32", "u64", "buffer"], result: "i32" },
  flock: { parameters: ["i32", "i32"], result: "i32" },
  tcgetattr: { parameters: ["i32", "buffer"], result: "i32" },
  tcsetattr: { parameters: ["i32", "i32", "buffer"], result: "i32" },
  cfmakeraw: { parameters: ["buffer"], result: "void" },
  tcgetpgrp: { parameters: ["i32"], result: "i32" },
  kill: { parameters: ["i32", "i32"], result: "i32" },
  getsid: { parameters: ["i32"], result: "i32" },
  select: { parameters: ["i32", "buffer", "pointer", "pointer", "buffer"], result: "i32" },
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
    const { symbols } = Deno.dlopen(platform.libc, { [name]: symbol });
    Object.defineProperty(libc, name, { value: symbols[name] });
    return symbols[name];
  };
  Object.defineProperty(libc, name, { get, configurable: true });
}

const errno = new Deno.UnsafePointerView(libc.errnoAddress()!);

/** Why the last call on this thread failed. */
export function lastError(): number {
  return errno.getInt32();
}

/** {@linkcode lastError} as the error that Deno would throw for it. */
export function systemError(): Error {
  const number = lastError();
  const text = Deno.UnsafePointerView.getCString(libc.strerror(number)!);
  const { NotFound, PermissionDenied, ConnectionRefused } = Deno.errors;
  const kinds = {
    2: NotFound,
    13: PermissionDenied,
    [platform.connectionRefused]: ConnectionRefused,
  };
  return new (kinds[number] ?? Error)(`${text} (os error ${number})`);
}

/** Makes reads and writes of `fd` fail where they would have waited. */
export function makeNonBlocking(fd: number): void {
  const SET_FLAGS = 4;
  const flags = BigInt(platform.nonBlocking);
  // `fcntl` is variadic. Apple's processors look for such an argument on the stack, where a ninth
  // goes, and all others in the third register. So it is passed as both.
  libc.fcntl(fd, SET_FLAGS, flags, 0, 0, 0, 0, 0, flags);
}

/** An array of `struct pollfd`, from pairs of a descriptor and the events to wait for. */
export function pollSet(...entries: [fd: number, events: number][]): Int32Array<ArrayBuffer> {
  return Int32Array.from(entries.flat());
}

/** The events that `poll` reported for the first entry of `set`. */
export function polledEvents(set: Int32Array): number {
  return set[1] >>> 16;
}

const termios = new Uint32Array(32);

/** The longest line that the terminal `fd` keeps whole, if it is gathering input by lines. */
export function lineLimit(fd: number): number | undefined {
  const { localFlags, canonical, lineLimit: limit } = platform.termios;
  return libc.tcgetattr(fd, termios) === 0 && termios[localFlags] & canonical ? limit : undefined;
}

/** Opens the terminal at `path` without adopting it, so that it never blocks. -1 if that fails. */
export function openTerminal(path: string, access: "read" | "write"): number {
  const flags = platform.nonBlocking | platform.notControlling |
    (access === "write" ? WRITE_ONLY : 0);
  return libc.open(new TextEncoder().encode(`${path}\0`), flags);
}

/**
 * Whether a process is waiting in a `read` of the terminal at `path`. Such a reader holds a lock in
 * Linux, which makes even a read of no bytes fail. On macOS this is never true.
 */
export function hasWaitingReader(path: string): boolean {
  const fd = openTerminal(path, "read");
  const waiting = libc.read(fd, new Uint8Array(1), 0n) < 0 && lastError() === platform.wouldBlock;
  libc.close(fd);
  return waiting;
}

/** The size in pixels that the kernel has for the terminal `fd`; 0 where it is not known. */
export function windowPixels(fd: number): { width: number; height: number } {
  const GET_WINDOW_SIZE = 0x5413n;
  const size = new Uint16Array(4);
  // `ioctl` is variadic, and on Apple's processors an argument cannot be passed to it this way.
  if (platform === LINUX) libc.ioctlInto(fd, GET_WINDOW_SIZE, size);
  return { width: size[2], height: size[3] };
}

/** Whether stdin can be read within `ms`. Unlike `poll`, `select` works on any terminal of macOS. */
export function stdinHasInput(ms: number): boolean {
  const onlyStdin = new Uint32Array(32).fill(1, 0, 1);
  const microseconds = Math.max(Math.round(1000 * ms), 0);
  const timeout = BigInt64Array.from([Math.floor(microseconds / 1e6), microseconds % 1e6], BigInt);
  return libc.select(1, onlyStdin, null, null, timeout) > 0;
}

/** Whether input waits to be read from the terminal at `path`. */
export function hasUnreadInput(path: string): boolean {
  const fd = openTerminal(path, "read");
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
  const [NOW, OUTPUT_FLAGS, POSTPROCESS] = [0, platform.termios.outputFlags, 0x1];
  const before = new Uint32Array(32);
  const isTerminal = libc.tcgetattr(fd, before) === 0;
  const raw = before.slice();
  if (outputOnly) raw[OUTPUT_FLAGS] &= ~POSTPROCESS;
  else libc.cfmakeraw(raw);
  if (isTerminal) libc.tcsetattr(fd, NOW, raw);
  return { [Symbol.dispose]: () => void (isTerminal && libc.tcsetattr(fd, NOW, before)) };
}
