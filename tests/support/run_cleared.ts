import { decode } from "../../lib/bytes.ts";

/**
 * Runs a command with no variables but those of `options.env`, and gives its output. Deno's
 * `execFileSync` cannot do this: it adds the caller's variables to those that it is given.
 */
export function runCleared([program, ...args]: string[], options: Deno.CommandOptions): string {
  const ran = new Deno.Command(program, { ...options, args, clearEnv: true }).outputSync();
  const output = decode(ran.stdout);
  if (ran.success) return output;
  throw new Error(`${program} ${args.join(" ")} failed:\n${output}${decode(ran.stderr)}`);
}
