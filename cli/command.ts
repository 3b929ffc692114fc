/** How a command declares its flags, and how its arguments are checked against them. */
import { parseArgs } from "@std/cli/parse-args";
import { Failure } from "../lib/failure.ts";
import { resolveDataDir } from "../lib/store/layout.ts";
import { didYouMean } from "../lib/suggest.ts";

/** One `--flag`. It is a switch unless it names a `value`. */
export interface Flag {
  readonly help: string;
  /** A letter that stands for it, as in `-m`. */
  readonly short?: string;
  /** The placeholder shown in help, such as `PATH`. */
  readonly value?: string;
  /** The value that it has when it is given without one. */
  readonly bare?: string;
  readonly choices?: readonly string[];
  readonly repeat?: true;
}

type Flags = Readonly<Record<string, Flag>>;

type FlagValue<F extends Flag> = F extends { repeat: true } ? string[]
  : F extends { choices: readonly (infer Choice)[] } ? Choice | undefined
  : F extends { value: string } ? string | undefined
  : boolean;

/** A command line, checked. */
export interface Invocation<F extends Flags = Flags> {
  readonly flags: { readonly [Name in keyof F]: FlagValue<F[Name]> } & {
    readonly "data-dir"?: string;
  };
  readonly operands: string[];
  /** What follows `--`, for a command that takes it. */
  readonly rest: string[];
  readonly dataDir: string;
}

/** Everything about one command but its name and summary, which are in `commands.ts`. */
export interface Command<F extends Flags = Flags> {
  /** The operands, as help shows them. An optional one is in brackets: `["SESSION", "[ID]"]`. */
  readonly operands?: readonly string[];
  /** What follows `--`, such as `CMD...`. Without it, those words are operands. */
  readonly rest?: string;
  readonly details?: string;
  readonly flags: F;
  /** Whole command lines. */
  readonly examples: readonly string[];
  /** Does the work and returns the exit code. */
  run(invocation: Invocation<F>): number | Promise<number>;
}

/** Declares a command, typing `run` by its flags. */
export function defineCommand<const F extends Flags>(command: Command<F>): Command {
  return command as unknown as Command;
}

/** The `--json` flag of commands that print data. */
export const JSON_FLAG = { json: { help: "Print JSON" } } as const;

/** The `--ssh` flag of commands that work on another machine's sessions. */
export const SSH_FLAG = { ssh: { value: "HOST", help: "Do it on HOST, through ssh" } } as const;

/** A command's own flags, and those that every command takes. */
export function flagsOf(command: Command): Flags {
  return {
    ...command.flags,
    "data-dir": { value: "DIR", help: "Where sessions and runs are kept" },
    help: { short: "h", help: "Show this help" },
  };
}

/** Checks `args` against `command`. Returns `"help"` if they ask for it. */
export function parseInvocation(command: Command, args: string[]): Invocation | "help" {
  const declared = Object.entries(flagsOf(command));
  const names = (test: (flag: Flag) => unknown): string[] =>
    declared.filter(([, flag]) => test(flag)).map(([name]) => name);
  const parsed: Record<string, unknown> = parseArgs(args, {
    string: ["_", ...names((flag) => flag.value)],
    boolean: names((flag) => !flag.value),
    collect: names((flag) => flag.repeat),
    alias: Object.fromEntries(
      declared.flatMap(([name, { short }]) => short ? [[short, name]] : []),
    ),
    "--": true,
    unknown: (arg: string): boolean => {
      if (!arg.startsWith("-") || arg === "-") return true;
      throw new Failure(`unknown option ${arg}${hintFor(arg, declared)}`, "usage");
    },
  });
  if (parsed.help) return "help";

  const flags = Object.fromEntries(
    declared.map(([name, flag]) => [name, checkFlag(name, flag, parsed[name])]),
  );
  const afterDashes = parsed["--"] as string[];
  const operands = [...parsed._ as string[], ...command.rest ? [] : afterDashes];
  checkOperands(command, operands);
  return {
    flags: flags as Invocation["flags"],
    operands,
    rest: command.rest ? afterDashes : [],
    dataDir: resolveDataDir(flags["data-dir"] as string | undefined),
  };
}

function hintFor(option: string, declared: [string, Flag][]): string {
  const word = option.replace(/^-+|=.*/g, "");
  const [owner] = declared.find(([, { choices }]) => choices?.includes(word)) ?? [];
  if (owner) return `; did you mean "--${owner} ${word}"?`;
  return didYouMean(`--${word}`, declared.map(([name]) => `--${name}`)) ||
    " (text that starts with - goes after --)";
}

function checkFlag(name: string, flag: Flag, given: unknown): unknown {
  if (!flag.value) return given === true;
  if (given === "" && flag.bare) return flag.bare;
  for (const value of [given ?? []].flat() as string[]) {
    if (value === "") throw new Failure(`--${name} needs a value: ${flag.value}`, "usage");
    if (flag.choices && !flag.choices.includes(value)) {
      throw new Failure(`--${name} is one of ${flag.choices.join(", ")}, not "${value}"`, "usage");
    }
  }
  return flag.repeat ? given ?? [] : given;
}

function checkOperands(command: Command, given: string[]): void {
  const expected = command.operands ?? [];
  const missing = expected[given.length];
  if (missing && !missing.startsWith("[")) {
    throw new Failure(`${missing.replace("...", "")} is missing`, "usage");
  }
  if (given.length > expected.length && !expected.at(-1)?.includes("...")) {
    const hint = command.rest ? `put ${command.rest} after --` : "quote text that has spaces";
    throw new Failure(`unexpected argument "${given[expected.length]}" (${hint})`, "usage");
  }
}

/** Reads the value of `--name` as a number from `min` to `max`. */
export function numberFlag(name: string, text: string, min: number, max: number): number {
  const value = /^\d*\.?\d+$/.test(text) ? Number(text) : NaN;
  if (value >= min && value <= max) return value;
  throw new Failure(`--${name} takes a number from ${min} to ${max}, not "${text}"`, "usage");
}

/** Reads `--timeout`, in seconds. The most is three weeks, about the longest that a timer runs. */
export function timeoutFlag(text: string | undefined): number | undefined {
  return text === undefined ? undefined : numberFlag("timeout", text, 0, 2_000_000);
}
