/** `reported/`, in a worker's directory: an empty file for each task that its lead has heard of. */
import { existsSync } from "node:fs";
import { join } from "../path.ts";
import { makePrivateDir } from "./layout.ts";

function markOf(dir: string, task: string): string {
  return join(dir, "reported", encodeURIComponent(task));
}

export function isReported(dir: string, task: string): boolean {
  return existsSync(markOf(dir, task));
}

export function markReported(dir: string, task: string): void {
  makePrivateDir(join(dir, "reported"));
  Deno.writeFileSync(markOf(dir, task), new Uint8Array(), { mode: 0o600 });
}
