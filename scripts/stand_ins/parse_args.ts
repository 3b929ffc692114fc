/** Stands in for `@std/cli/parse-args`, over `minimist`, from which std's parser descends. */
import minimist from "minimist";

export interface ParseOptions {
  string?: string | readonly string[];
  boolean?: string | readonly string[];
  collect?: string | readonly string[];
  alias?: Record<string, string | readonly string[]>;
  "--"?: boolean;
  stopEarly?: boolean;
  unknown?: (arg: string, key?: string, value?: unknown) => unknown;
}

// deno-lint-ignore no-explicit-any
export type Args = { [flag: string]: any; _: (string | number)[]; "--"?: string[] };

export function parseArgs(args: readonly string[], options: ParseOptions = {}): Args {
  const { unknown, alias = {} } = options;
  // minimist reads `--no-x` as x = false; in std it is a flag named no-x, as `--no-x=true` is to both.
  const flagsEnd = args.includes("--") ? args.indexOf("--") : args.length;
  const spelled = args.map((arg, i) =>
    i < flagsEnd && /^--no-[^=]+$/.test(arg) ? `${arg}=true` : arg
  );
  const parsed: Args = minimist(spelled, {
    ...options,
    unknown: unknown &&
      ((arg: string) => unknown(args[spelled.indexOf(arg)], /^--?([^=]+)/.exec(arg)?.[1])),
  });
  const groups = Object.entries(alias).map((group) => group.flat());
  const collected = [options.collect ?? []].flat()
    .flatMap((name) => groups.find((group) => group.includes(name)) ?? name);
  // minimist gathers every repeated flag; std gathers those in `collect` and else keeps the last.
  for (const [name, value] of Object.entries(parsed)) {
    const gathers = name === "_" || name === "--" || collected.includes(name);
    if (Array.isArray(value) && !gathers) parsed[name] = value.at(-1);
  }
  for (const name of collected) parsed[name] = [parsed[name] ?? []].flat();
  return parsed;
}
