/**
 * node-pty's native half, which forks and resizes. Its streams are not used: they cannot write
 * under Deno, drop the last output of a child that exits, and decode bytes as text.
 */
import { prebuilt } from "../deps/node_pty.ts";
import { platform } from "../platform.ts";

interface NativePty {
  fork(
    file: string,
    args: string[],
    env: string[],
    cwd: string,
    cols: number,
    rows: number,
    uid: number,
    gid: number,
    utf8: boolean,
    helper: string,
    onExit: (code: number, signal: number) => void,
  ): { fd: number; pid: number; pty: string };
  resize(fd: number, cols: number, rows: number, width: number, height: number): void;
}

const addon = { exports: {} as NativePty };
// deno-lint-ignore no-process-global
process.dlopen(addon, prebuilt("pty.node"));
export const native: NativePty = addon.exports;

/** The `helper` argument of `fork`. */
export const SPAWN_HELPER: string = platform.spawnsThroughHelper ? prebuilt("spawn-helper") : "";
