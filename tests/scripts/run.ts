import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** Runs a program to its end. */
export async function run([program, ...args]: string[], options: Deno.CommandOptions = {}) {
  const piped = { stdin: "null", stdout: "piped", stderr: "piped" } as const;
  const child = new Deno.Command(program, { args, ...piped, ...options }).spawn();
  const { code, stdout, stderr } = await child.output();
  const decoder = new TextDecoder();
  return { code, pid: child.pid, stdout: decoder.decode(stdout), stderr: decoder.decode(stderr) };
}

/** A temporary directory whose name has what shell scripts trip over. */
export function awkwardDirectory() {
  const path = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "é a'b $c #%20 " }));
  return { path, [Symbol.dispose]: () => Deno.removeSync(path, { recursive: true }) };
}
