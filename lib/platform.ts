/**
 * All that relaykit does differently on Linux and on macOS, as data. Code that follows a difference
 * takes a {@linkcode Platform}, so that the macOS branch can be tested on Linux.
 */

/** The facts of one operating system. */
export interface Platform {
  /** The name by which its C library is loaded. */
  readonly libc: string;
  /** The function that gives the address of `errno`. */
  readonly errnoFunction: string;
  /** `EAGAIN`: a read or a write would have had to wait. */
  readonly wouldBlock: number;
  /** `ECONNREFUSED`. */
  readonly connectionRefused: number;
  /** `O_NONBLOCK`. */
  readonly nonBlocking: number;
  /** `O_NOCTTY`, for opening a terminal without adopting it. */
  readonly notControlling: number;
  /** `O_NOFOLLOW`. */
  readonly notFollowing: number;
  /** The number of `SIGUSR2`. */
  readonly secondUserSignal: number;
  /** Whether a socket's address starts with its own length, and has one byte for its family. */
  readonly addressHasLength: boolean;
  /** `FIOCLEX`, the `ioctl` request that sets close-on-exec. */
  readonly closeOnExec: bigint;
  /** `struct termios`, as indexes of 32-bit words, with `ICANON` and the longest line it keeps. */
  readonly termios: {
    readonly outputFlags: number;
    readonly localFlags: number;
    readonly canonical: number;
    readonly lineLimit: number;
  };
  /** The socket option that names a peer, and the 32-bit word of its value that holds the uid. */
  readonly peerCredentials: {
    readonly level: number;
    readonly option: number;
    readonly uidWord: number;
    /** The word that holds the pid, if one does. */
    readonly pidWord?: number;
  };
  /** The bytes in one unit of `ulimit -f` in its /bin/sh. */
  readonly fileLimitUnit: number;
  /** Whether /proc lists processes and descriptors. Without it, `ps` lists processes. */
  readonly hasProc: boolean;
  /** Whether a program's file cannot be opened for writing while it runs (`ETXTBSY`). */
  readonly locksRunningPrograms: boolean;
  /** Whether `poll` works on every terminal. On macOS it fails on /dev/tty. */
  readonly pollsTerminals: boolean;
  /** Whether a terminal's unread input is discarded when its session's leader exits. */
  readonly flushesInputAtExit: boolean;
  /** Whether node-pty starts a child through its `spawn-helper` program. */
  readonly spawnsThroughHelper: boolean;
}

/** Linux with glibc. */
export const LINUX: Platform = {
  libc: "libc.so.6",
  errnoFunction: "__errno_location",
  wouldBlock: 11,
  connectionRefused: 111,
  nonBlocking: 0x800,
  notControlling: 0x100,
  notFollowing: Deno.build.arch === "aarch64" ? 0x8000 : 0x20000,
  secondUserSignal: 12,
  addressHasLength: false,
  closeOnExec: 0x5451n,
  termios: { outputFlags: 1, localFlags: 3, canonical: 0x2, lineLimit: 4095 },
  // SOL_SOCKET and SO_PEERCRED give a `struct ucred`: pid, uid, gid.
  peerCredentials: { level: 1, option: 17, uidWord: 1, pidWord: 0 },
  fileLimitUnit: 512,
  hasProc: true,
  locksRunningPrograms: true,
  pollsTerminals: true,
  flushesInputAtExit: false,
  spawnsThroughHelper: false,
};

/** macOS, whose /bin/sh is bash 3.2. The numbers are from the headers of xnu. */
export const MACOS: Platform = {
  libc: "libSystem.B.dylib",
  errnoFunction: "__error",
  wouldBlock: 35,
  connectionRefused: 61,
  nonBlocking: 0x4,
  notControlling: 0x20000,
  notFollowing: 0x100,
  secondUserSignal: 31,
  addressHasLength: true,
  closeOnExec: 0x20006601n,
  termios: { outputFlags: 2, localFlags: 6, canonical: 0x100, lineLimit: 1023 },
  // SOL_LOCAL and LOCAL_PEERCRED give a `struct xucred`: version, uid, groups.
  peerCredentials: { level: 0, option: 1, uidWord: 1 },
  fileLimitUnit: 1024,
  hasProc: false,
  locksRunningPrograms: false,
  pollsTerminals: false,
  flushesInputAtExit: true,
  spawnsThroughHelper: true,
};

/** The system that this process runs on. */
export const platform: Platform = Deno.build.os === "darwin" ? MACOS : LINUX;
