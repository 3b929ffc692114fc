/** All that relaykit does differently on Linux and on macOS. */

/** The facts of one operating system. */
export interface Platform {
  /** The name by which its C library is loaded. */
  libc: string;
  /** The bytes in one unit of `ulimit -f` in its /bin/sh. */
  fileLimitUnit: number;
}

/** Linux with glibc. */
export const LINUX: Platform = {
  libc: "libc.so.6",
  fileLimitUnit: 512,
};

/** macOS, whose /bin/sh is bash 3.2. */
export const MACOS: Platform = {
  libc: "libSystem.B.dylib",
  fileLimitUnit: 1024,
};

/** The system that this process runs on. */
export const platform: Platform = Deno.build.os === "darwin" ? MACOS : LINUX;
