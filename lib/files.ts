/**
 * Looks for files that are often absent, quickly enough to do so for every session in a listing.
 * Catching Deno's `NotFound` takes 40 µs, and importing `node:fs` takes 45 ms.
 */
import { encode } from "./bytes.ts";
import { platform } from "./platform.ts";

let access: ((path: Uint8Array<ArrayBuffer>, mode: number) => number) | undefined;

/** Whether there is something at `path`. It is false too if a directory on the way is closed to us. */
export function exists(path: string): boolean {
  access ??= Deno.dlopen(platform.libc, {
    access: { parameters: ["buffer", "i32"], result: "i32" },
  }).symbols.access;
  return access(encode(`${path}\0`) as Uint8Array<ArrayBuffer>, 0) === 0;
}

/** What is at `path`, if anything is. */
export function statIfThere(path: string): Deno.FileInfo | undefined {
  try {
    return exists(path) ? Deno.statSync(path) : undefined;
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw error;
  }
}
