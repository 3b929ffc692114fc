/**
 * Node's path functions, for the code that `attach` starts with. Importing `node:path` loads much of
 * Deno's Node layer, which would delay the first paint by half of Deno's own start.
 */
import type nodePath from "node:path";
import port from "./deps/path.ts";

const path: typeof nodePath = port;

export const { basename, dirname, join } = path;

export function resolve(...parts: string[]): string {
  return path.resolve(parts.some(path.isAbsolute) ? "/" : Deno.cwd(), ...parts);
}
